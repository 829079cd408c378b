package ruff

import (
	"bytes"
	"os"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/osutil"
)

// loadIgnores supplies what decides which files ruff's walk passes over. An .ignore file counts anywhere at or above a
// file; a .gitignore counts only inside a repository, and only up to that repository's top.
func (l *loader) loadIgnores(configs []fspath.Abs) {
	dirs := slices.Collect(l.root.Ancestors())
	tops := lists.Filter(dirs, isRepository)
	tops = lists.Union(tops, l.tree.Repositories())
	for _, path := range configs {
		dirs = append(dirs, path.Dir())
	}
	dirs = lists.Union(dirs, tops)
	repositoryOf := func(dir fspath.Abs) (innermost fspath.Abs) {
		for _, top := range tops {
			if top.Contains(dir) {
				innermost = top
			}
		}
		return innermost
	}
	rootTop := repositoryOf(l.root)

	// A repository's top stops the .gitignore files above the mirror. Failing that, only a nearer .ignore can overrule
	// those up there; but it overrules every .gitignore too, so those are then restated as .ignore files.
	overrule := l.findAboveMirror(dotIgnore, "") != "" ||
		rootTop == "" && slices.ContainsFunc(slices.Collect(l.MirrorTop.Dir().Ancestors()), isRepository)

	for _, dir := range dirs {
		var restated []byte
		if overrule && dir == "/" {
			restated = []byte("!*\n")
		}
		if top := repositoryOf(dir); top != "" && rootTop.Contains(dir) {
			if top == dir {
				excludes := l.readRules(l.gitDirectory(dir).Join("info/exclude"))
				l.supply(dir.Join(".git/info/exclude"), excludes)
				restated = append(restated, excludes...)
			}
			restated = append(restated, l.copyRules(dir.Child(gitignore))...)
		}
		own := l.copyRules(dir.Child(dotIgnore))
		if overrule && len(restated) > 0 {
			l.supply(dir.Child(dotIgnore), append(restated, own...))
		}
	}
}

// copyRules gives the mirror an ignore file, if it has rules, and returns them.
func (l *loader) copyRules(path fspath.Abs) []byte {
	rules := l.readRules(path)
	if len(rules) > 0 {
		l.supply(path, rules)
	}
	return rules
}

// readRules returns an ignore file, ending in a newline. To ruff, one that is absent or unreadable is empty.
func (l *loader) readRules(path fspath.Abs) []byte {
	data, _, _ := l.read(path)
	if len(data) == 0 {
		return []byte{}
	}
	if bytes.HasSuffix(data, []byte("\n")) {
		return data
	}
	return append(slices.Clip(data), '\n')
}

// gitDirectory returns the directory that holds a repository's info/exclude; for a linked worktree, the main one's.
func (l *loader) gitDirectory(top fspath.Abs) fspath.Abs {
	dir := top.Child(".git")
	if info, err := os.Stat(dir.OS()); err != nil || info.IsDir() {
		return dir
	}
	dir = l.pointedAt(dir, "gitdir: ")
	return l.pointedAt(dir.Child("commondir"), "")
}

// pointedAt returns the directory that one of git's one-line files names, or the file's own if it names none.
func (l *loader) pointedAt(file fspath.Abs, prefix string) fspath.Abs {
	data, _, _ := l.read(file)
	path := strings.TrimPrefix(strings.TrimSpace(string(data)), prefix)
	return file.Dir().Resolve(path)
}

// isRepository goes by the markers that ruff knows, which leave out Mercurial's.
func isRepository(dir fspath.Abs) bool {
	return osutil.Exists(dir.Child(".git")) || osutil.Exists(dir.Child(".jj"))
}

// findAboveMirror returns the nearest file of that name above the mirror that contains text, or "".
func (l *loader) findAboveMirror(name, text string) fspath.Abs {
	for dir := range l.MirrorTop.Dir().Ancestors() {
		path := dir.Child(name)
		if data, err := osutil.ReadFile(path); err == nil && bytes.Contains(data, []byte(text)) {
			return path
		}
	}
	return ""
}
