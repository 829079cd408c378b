package references

import (
	"iter"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/check"
	"shadowlens/internal/config"
	"shadowlens/internal/project"
)

// maxTextBytes bounds the files that are searched apart from Python's. A larger one is data, or was generated.
const maxTextBytes = 256 << 10

// textKind says what a file that is not Python can do with a name. Mentions are listed in this order.
type textKind int

const (
	unsearched textKind = iota
	template
	// settings are those of tools, and the commands that start the project.
	settings
	prose
)

func kindOfText(path fspath.Rel) textKind {
	name, extension := path.Base(), path.Ext()
	stem := strings.ToLower(strings.TrimSuffix(name, extension))
	switch {
	case isListed(" changelog changes history news releases release-notes release_notes package-lock ", stem):
		return unsearched // these tell of the past, or of other projects
	case isListed(" .html .htm .jinja .jinja2 .j2 .mako .tmpl .tpl ", extension):
		return template
	case strings.Contains("/"+string(path), "/templates/") && isListed(" .txt .xml .json .js .md .tex .sql .yaml .yml ", extension):
		return template
	case isListed(" .toml .cfg .ini .conf .yaml .yml .json .sh .service ", extension):
		return settings
	case isListed(" dockerfile containerfile procfile makefile justfile ", stem):
		return settings
	case isListed(" .md .rst .txt ", extension):
		return prose
	}
	return unsearched
}

// files chooses the files of the patched workspace that are searched.
type files struct {
	job *check.Job
	git *project.GitIgnore
}

func newFiles(job *check.Job) *files {
	return &files{job: job, git: project.NewGitIgnore(job.Root, func(path fspath.Abs) string {
		file, _ := job.After.File(path) // most directories have none
		return sourceOf(file)
	})}
}

// isSearched reports whether findings in a file are wanted, and the file is the project's own.
func (f *files) isSearched(path fspath.Abs) bool {
	if !f.job.Wants(path) || !f.job.After.Owns(path) {
		return false
	}
	return f.job.Changes(path) || f.job.Mode != config.Quick && !f.git.Ignores(path, false)
}

// textFile is a file that is not Python.
type textFile struct {
	path   fspath.Abs
	kind   textKind
	source string
}

// texts yields the files of some kinds, as the patch leaves them. It reads nothing that is excluded, secret, ignored or linked.
func (f *files) texts(kinds ...textKind) iter.Seq[textFile] {
	return func(yield func(textFile) bool) {
		for queue := []fspath.Abs{f.job.Root}; len(queue) > 0; queue = queue[1:] {
			for _, entry := range f.job.After.List(queue[0]) {
				path := entry.Path
				if entry.IsDir && f.isEntered(path) {
					queue = append(queue, path)
				}
				kind := kindOfText(f.job.After.Rel(path))
				if entry.IsDir || entry.IsLink || !slices.Contains(kinds, kind) || f.job.Hides(f.job.Root, path) || !f.isSearched(path) {
					continue
				}
				if source := f.read(path); source != "" && !yield(textFile{path, kind, source}) {
					return
				}
			}
		}
	}
}

// isEntered passes over translations, which can be most of a project's directories, and over notes on past releases.
func (f *files) isEntered(dir fspath.Abs) bool {
	const unsearchedDirs = " locale locales releases changelog changelog.d changes newsfragments "
	return f.job.After.Tree().HasDir(dir) && !isListed(unsearchedDirs, dir.Base()) && !f.git.Ignores(dir, true)
}

// read returns "" for a file that is too large, or cannot be read.
func (f *files) read(path fspath.Abs) string {
	if f.job.Changes(path) {
		file, _ := f.job.After.File(path)
		return sourceOf(file)
	}
	content, _, err := osutil.ReadNoFollow(path, maxTextBytes)
	if err != nil || len(content) > maxTextBytes {
		return ""
	}
	return decode(string(content))
}
