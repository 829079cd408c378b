package ruff

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
)

// loadIgnores supplies what decides which files ruff's walk passes over. An .ignore file counts anywhere at or above a
// file; a .gitignore counts only inside a repository, and only up to that repository's top.
func (l *loader) loadIgnores(configs []string) {
	dirs := ancestors(l.root)
	// A nested repository is looked for only beside configuration: to probe every directory would cost more than ruff.
	for _, path := range configs {
		dirs = append(dirs, filepath.Dir(path))
	}
	dirs = sortedSet(dirs)
	tops := slices.DeleteFunc(slices.Clone(dirs), func(dir string) bool { return !isRepository(dir) })
	repositoryOf := func(dir string) (innermost string) {
		for _, top := range tops {
			if fspath.Abs(top).Contains(fspath.Abs(dir)) {
				innermost = top
			}
		}
		return innermost
	}
	rootTop := repositoryOf(l.root)

	// A repository's top stops the .gitignore files above the mirror. Failing that, only a nearer .ignore can overrule
	// strays; but it overrules every .gitignore too, so those are then restated as .ignore files.
	overrule := l.strayWith(dotIgnore, "") != "" ||
		rootTop == "" && slices.ContainsFunc(ancestors(filepath.Dir(l.top)), isRepository)

	for _, dir := range dirs {
		var restated []byte
		if overrule && dir == "/" {
			restated = []byte("!*\n")
		}
		if top := repositoryOf(dir); top != "" && fspath.Abs(rootTop).Contains(fspath.Abs(dir)) {
			if top == dir {
				excludes := l.readRules(filepath.Join(l.gitDirectory(dir), "info", "exclude"))
				l.supply(filepath.Join(dir, ".git", "info", "exclude"), excludes)
				restated = append(restated, excludes...)
			}
			restated = append(restated, l.copyRules(filepath.Join(dir, gitignore))...)
		}
		own := l.copyRules(filepath.Join(dir, dotIgnore))
		if overrule && len(restated) > 0 {
			l.supply(filepath.Join(dir, dotIgnore), append(restated, own...))
		}
	}
}

// copyRules gives the mirror an ignore file, if it has rules, and returns them.
func (l *loader) copyRules(path string) []byte {
	rules := l.readRules(path)
	if len(rules) > 0 {
		l.supply(path, rules)
	}
	return rules
}

// readRules returns an ignore file, ending in a newline. To ruff, one that is absent or unreadable is empty.
func (l *loader) readRules(path string) []byte {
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
func (l *loader) gitDirectory(top string) string {
	dir := filepath.Join(top, ".git")
	if info, err := os.Stat(dir); err != nil || info.IsDir() {
		return dir
	}
	dir = l.pointedAt(dir, "gitdir: ")
	return l.pointedAt(filepath.Join(dir, "commondir"), "")
}

// pointedAt returns the directory that one of git's one-line files names, or the file's own if it names none.
func (l *loader) pointedAt(file, prefix string) string {
	data, _, _ := l.read(file)
	path := strings.TrimPrefix(strings.TrimSpace(string(data)), prefix)
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(file), path)
}

func isRepository(dir string) bool {
	return slices.ContainsFunc([]string{".git", ".jj"}, func(name string) bool {
		_, err := os.Stat(filepath.Join(dir, name))
		return err == nil
	})
}

// strayWith returns the nearest file of that name above the mirror that contains text, or "".
func (l *loader) strayWith(name, text string) string {
	for _, dir := range ancestors(filepath.Dir(l.top)) {
		path := filepath.Join(dir, name)
		if data, err := os.ReadFile(path); err == nil && bytes.Contains(data, []byte(text)) {
			return path
		}
	}
	return ""
}
