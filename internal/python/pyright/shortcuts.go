package pyright

import (
	"regexp"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
)

// shortcut is what a pull may leave undone. Only a narrowed check takes one, since a later check from a clean slate confirms it.
type shortcut int

const (
	noShortcut shortcut = iota
	// skipReload does not tell the server of modules that come or go while nothing imports them.
	skipReload
	// checkCopies leaves the server's files as they are, and opens each slice as a new module beside its file.
	// An edit makes pyright discard all types, those of the libraries too. A new module does not.
	checkCopies
)

// isPlainModule reports whether a file is source that pyright treats alike whatever its name, and however it learns of it.
func (v *view) isPlainModule(path fspath.Abs) bool {
	return strings.HasSuffix(path.Base(), ".py") && !strings.HasPrefix(path.Base(), "__") && !v.mayBeInTypedLibrary(path)
}

// identifierPath matches a relative path that is surely a module's name.
var identifierPath = regexp.MustCompile(`^(?:[A-Za-z_]\w*/)*[A-Za-z_]\w*\.py$`)

// mayBeInTypedLibrary reports whether pyright may take a file for part of an installed package with a py.typed, where it infers less.
// Older versions do so only for a file that is opened before a search has found it, and then for good.
func (v *view) mayBeInTypedLibrary(path fspath.Abs) bool {
	isTyped := func(dir fspath.Abs) bool { return v.files.Has(dir.Child("py.typed")) }
	if !slices.ContainsFunc(slices.Collect(path.Dir().Ancestors()), isTyped) {
		return false
	}
	installs := func(searchPath string) bool {
		dir := fspath.FromOS(searchPath)
		return dir.Contains(path) && !v.config.IsLocalRoot(dir, v.files)
	}
	rel, inside := v.config.ProjectRoot.Rel(path)
	return !inside || !identifierPath.MatchString(string(rel)) || slices.ContainsFunc(v.environment.SearchPaths, installs)
}

// shortcutFor chooses one shortcut for both sides, so that they are checked alike.
func (s *session) shortcutFor(c *comparison) shortcut {
	switch {
	case !s.variant.Narrows:
		return noShortcut
	case s.backend.canCopy(c.before) && s.backend.canCopy(c.after):
		return checkCopies
	}
	return skipReload
}

func (c *comparison) useShortcut(chosen shortcut) {
	c.before.shortcut = chosen
	c.after.shortcut = chosen
}
