package references

import (
	"iter"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"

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
	// top is the directory from which git's rules apply.
	top   fspath.Abs
	rules map[fspath.Abs]ignoreRules
}

// ignoreRules is what git's rules say in one directory.
type ignoreRules struct {
	patterns []gitignore.Pattern
	// ignoresAll says that the directory itself is ignored.
	ignoresAll bool
}

func newFiles(job *check.Job) *files {
	top, inRepository := project.GitTop(job.Root)
	if !inRepository {
		top = job.Root
	}
	return &files{job: job, top: top, rules: map[fspath.Abs]ignoreRules{}}
}

// isSearched reports whether findings in a file are wanted, and the file is the project's own.
func (f *files) isSearched(path fspath.Abs) bool {
	if !f.job.Wants(path) || !f.job.After.Owns(path) {
		return false
	}
	return slices.Contains(f.job.Changed, path) || f.job.Mode != config.Quick && !f.isIgnored(path, false)
}

func (f *files) isIgnored(path fspath.Abs, isDir bool) bool {
	rules := f.rulesIn(path.Dir())
	return rules.ignoresAll || gitignore.NewMatcher(rules.patterns).Match(f.components(path), isDir)
}

func (f *files) rulesIn(dir fspath.Abs) ignoreRules {
	rules, isKnown := f.rules[dir]
	if isKnown {
		return rules
	}
	// A workspace that its repository ignores as a whole is a project of its own.
	switch isIgnored := dir != f.top && f.isIgnored(dir, true); {
	case dir == f.top:
		rules.patterns = f.readPatterns(dir.Join(".git/info/exclude"), dir)
	case isIgnored:
		rules.ignoresAll = !dir.Contains(f.job.Root)
	default:
		rules.patterns = f.rulesIn(dir.Dir()).patterns
	}
	rules.patterns = append(slices.Clip(rules.patterns), f.readPatterns(dir.Child(".gitignore"), dir)...)
	f.rules[dir] = rules
	return rules
}

func (f *files) readPatterns(path, dir fspath.Abs) (patterns []gitignore.Pattern) {
	file, _ := f.job.After.File(path) // most directories have none
	for line := range strings.Lines(sourceOf(file)) {
		if line = strings.TrimRight(line, "\r\n"); strings.TrimSpace(line) != "" && line[0] != '#' {
			patterns = append(patterns, gitignore.ParsePattern(line, f.components(dir)))
		}
	}
	return patterns
}

func (f *files) components(path fspath.Abs) []string {
	if path == f.top {
		return nil
	}
	return strings.Split(f.top.Display(path), "/")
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
	return f.job.After.Tree().HasDir(dir) && !isListed(unsearchedDirs, dir.Base()) && !f.isIgnored(dir, true)
}

// read returns "" for a file that is too large, or cannot be read.
func (f *files) read(path fspath.Abs) string {
	if slices.Contains(f.job.Changed, path) {
		file, _ := f.job.After.File(path)
		return sourceOf(file)
	}
	content, _, err := osutil.ReadNoFollow(path, maxTextBytes)
	if err != nil || len(content) > maxTextBytes {
		return ""
	}
	return decode(string(content))
}
