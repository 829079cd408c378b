package pyright

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/finding"
	"shadowlens/internal/python/pyright/narrow"
	"shadowlens/internal/vfs"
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

// maxCopies is how many copies the server may hold, with their syntax trees and types, after one more side. A check can pull several.
const maxCopies = 40

// mayBeImported reports whether a file of either view may import one of the sources, directly or not.
func mayBeImported(from, to *view, sources []fspath.Abs) bool {
	readers, all := narrow.Readers(from.program, to.program, fspath.Strings(sources))
	return all || len(readers) > 0 || len(from.scripts)+len(to.scripts) > 0 // a script's imports are not in the graph
}

// layoutChanges returns the paths that come or go.
func layoutChanges(changes []vfs.Change) (paths []fspath.Abs) {
	for _, change := range changes {
		if change.Kind != vfs.Modified {
			paths = append(paths, change.Path)
		}
	}
	return paths
}

// canSkipReload reports whether some paths, which come or go between two views, matter only to a check of themselves.
func canSkipReload(from, to *view, paths []fspath.Abs) bool {
	isOther := func(path fspath.Abs) bool {
		return !to.isPlainModule(path) || from.files.HasDir(path) || to.files.HasDir(path)
	}
	return len(paths) == 0 || !slices.ContainsFunc(paths, isOther) && !mayBeImported(from, to, paths)
}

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

// canCopy reports whether copies of a side's slices have the findings of the slices themselves.
// No slice may import, directly or not, itself, another slice, or a file that the server does not have as the side has it.
func (b *backend) canCopy(part side) bool {
	server := b.server.Load()
	if server == nil || !server.Alive() || b.current.setup != part.view.setup || len(b.copies)+len(part.slices) > maxCopies {
		return false
	}
	paths := part.paths()
	for _, path := range paths {
		if !part.view.isPlainModule(path) || !b.current.files.HasDir(path.Dir()) || !part.view.config.TreatsAlike(path, b.nextCopy(path)) {
			return false
		}
	}
	changed := slices.Concat(changedModules(b.current, part.view), fspath.Strings(b.unlisted), fspath.Strings(paths))
	readers, all := narrow.Readers(b.current.program, part.view.program, changed)
	return !all && !slices.ContainsFunc(paths, func(path fspath.Abs) bool { return slices.Contains(readers, string(path)) })
}

// nextCopy returns a new name, as pyright takes two classes of one qualified name for the same.
// It adds nothing that an identifier cannot hold, as pyright takes a module that no import can spell for part of a library.
func (b *backend) nextCopy(path fspath.Abs) fspath.Abs {
	return fspath.Abs(fmt.Sprintf("%s_shadowlens_copy_%d.py", strings.TrimSuffix(string(path), ".py"), b.copyCount))
}

// pullCopies is pull for a side of which canCopy holds.
func (b *backend) pullCopies(ctx context.Context, part side, done func(slice, []finding.Finding)) error {
	server := b.server.Load()
	if err := b.awaitSearch(ctx, server); err != nil {
		return err
	}
	defer server.KillIfBlocked(ctx)()
	b.justReloaded = false
	for _, cut := range part.slices {
		copied := b.Mirror.Path(b.nextCopy(cut.path))
		b.copyCount++
		b.copies = append(b.copies, copied)
		if err := server.Open(copied, part.text(cut)); err != nil {
			return err
		}
		diagnostics, err := server.Diagnose(ctx, copied)
		if err != nil {
			return err
		}
		findings := b.findings(part.view, cut.path, diagnostics)
		for i := range findings {
			findings[i].Message = strings.ReplaceAll(findings[i].Message, moduleName(copied), moduleName(cut.path))
		}
		done(cut, findings)
	}
	return nil
}

func moduleName(path fspath.Abs) string { return strings.TrimSuffix(path.Base(), ".py") }

// dropCopies frees the copies, which makes the server discard all types. It keeps a closed file's last syntax tree, so each is emptied first.
func (b *backend) dropCopies(ctx context.Context, server *server) error {
	for _, copied := range b.copies {
		if err := server.Sync(copied, ""); err != nil {
			return err
		}
	}
	for len(b.copies) > 0 {
		if _, err := server.Diagnose(ctx, b.copies[0]); err != nil {
			return err
		}
		if err := server.CloseFile(b.copies[0]); err != nil {
			return err
		}
		b.copies = b.copies[1:]
	}
	return nil
}
