package ruff

import (
	"path"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/check"
	"shadowlens/internal/config"
	"shadowlens/internal/project"
	"shadowlens/internal/python"
	"shadowlens/internal/vfs"
)

const notebookExtension = ".ipynb"

// fileTypes are the files that ruff reads beyond Python's own. It lints .pyw files in preview.
func fileTypes() project.FileTypes {
	return project.FileTypes{
		Documents: []string{notebookExtension, ".pyw"},
		Settings:  []string{ruffTOML, dotRuffTOML},
		Ignores:   []string{gitignore, dotIgnore},
	}
}

// inclusion is the literal start and end of the real paths that one of the project's globs can add to what ruff lints.
// It only picks the files that the mirror needs. Ruff applies the glob itself.
type inclusion struct{ prefix, suffix string }

func (i inclusion) matches(path fspath.Abs) bool {
	return strings.HasPrefix(string(path), i.prefix) && strings.HasSuffix(string(path), i.suffix)
}

// reaches reports whether a file in the directory can match.
func (i inclusion) reaches(dir fspath.Abs) bool {
	return strings.HasPrefix(string(dir)+"/", i.prefix) || fspath.Abs(path.Dir(i.prefix)) == dir
}

// inclusions returns what the document's settings add to the kinds of file that a scan knows.
func (d *document) inclusions() (found []inclusion) {
	var patterns []any
	for _, key := range []string{"include", "extend-include"} {
		list, _ := d.settings[key].([]any)
		patterns = append(patterns, list...)
	}
	for extension := range subtable(d.settings, "extension") {
		patterns = append(patterns, "*."+extension)
	}
	for _, item := range patterns {
		pattern, _ := item.(string)
		start, end := pattern, ""
		if first := strings.IndexAny(pattern, `*?[{\`); first >= 0 {
			start = pattern[:first]
			end = pattern[strings.LastIndexAny(pattern, `*?]}\`)+1:]
		}
		// Ruff's walk takes in Markdown and TOML for the formatter and for its own settings, and lints no others of them.
		if slices.Contains([]string{".py", ".pyi", ".md", ".toml"}, path.Ext(end)) {
			continue
		}
		prefix := string(d.path.Dir().Resolve(start))
		if start == "" && !strings.Contains(pattern, "/") {
			prefix = "" // such a glob also holds where the document is extended
		}
		found = append(found, inclusion{prefix: prefix, suffix: end})
	}
	return found
}

// mayLint reports whether ruff may lint a file whose content no scan keeps.
func (part *side) mayLint(path fspath.Abs) bool {
	if python.IsSource(path) || IsConfig(path) {
		return false
	}
	return fileTypes().IsDocument(path.Base()) ||
		part.config != nil && slices.ContainsFunc(part.config.inclusions, func(i inclusion) bool { return i.matches(path) })
}

// unscanned returns the files on disk of which mayLint holds.
func (part *side) unscanned(p project.Project) []fspath.Abs {
	paths := slices.Clone(part.snapshot.Documents())
	if part.config == nil || len(part.config.inclusions) == 0 {
		return paths
	}
	tree := part.snapshot.Tree()
	for dir := range tree.Dirs() {
		if !slices.ContainsFunc(part.config.inclusions, func(i inclusion) bool { return i.reaches(dir) }) || !tree.HasDir(dir) {
			continue
		}
		for _, entry := range part.snapshot.List(dir) {
			if !entry.IsDir && !entry.IsLink && part.mayLint(entry.Path) && !p.Hides(p.Root, entry.Path) {
				paths = append(paths, entry.Path)
			}
		}
	}
	return paths
}

// addUnscanned reads those of the paths that the side has, and that its scan did not keep, into a tree.
func (part *side) addUnscanned(job *check.Job, tree vfs.Tree, paths []fspath.Abs) (vfs.Tree, error) {
	limit := int64(job.Config.MaxWorkspaceCopyBytes)
	var size int64
	for _, path := range paths {
		if python.IsSource(path) || tree.Has(path) || isSettings(path) {
			continue
		}
		file, err := part.snapshot.File(path)
		if err != nil {
			if !osutil.IsMissing(err) {
				part.unreadable = append(part.unreadable, path)
			}
			continue
		}
		size += int64(len(file.Content))
		if size > limit {
			return tree, &config.LimitError{Subject: "the workspace's notebooks and scripts", Key: "max_workspace_copy_bytes", Limit: limit}
		}
		tree = tree.Put(path, file)
	}
	return tree, nil
}
