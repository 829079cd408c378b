package pyright

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync/atomic"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/proc"
	"shadowlens/internal/check"
	"shadowlens/internal/check/lspdriver"
	"shadowlens/internal/finding"
	"shadowlens/internal/python/env"
	"shadowlens/internal/python/owned"
	"shadowlens/internal/toolchain"
	"shadowlens/internal/vfs"
)

// reloadAbove is the number of files beyond which a reload is cheaper than syncing each one:
// pyright walks a file's importers whenever it is given the file's text.
const reloadAbove = 500

// backend is a mirror and the pyright that reads it. Callers name the view that they want, and it works out how to get there.
type backend struct {
	check.Host
	variant *Variant
	// server is read by other goroutines, for its status.
	server atomic.Pointer[server]

	// current is the view that the running server has.
	current *view
	// justReloaded says that the server has checked nothing since it last started over.
	justReloaded bool
	// tracked is how many source files the server's latest search should find.
	tracked int
	// parsed holds the files that the server has checked since it was last given their text.
	parsed map[fspath.Abs]bool

	// unlisted holds the modules that have come or gone since the server last searched for source files.
	unlisted []fspath.Abs
	// copies holds the copies that are open, by their paths in the mirror. copyCount counts all that were ever made.
	copies    []fspath.Abs
	copyCount int
}

// process returns nil unless the server runs. It may be called at any time.
func (b *backend) process() *proc.Child {
	if server := b.server.Load(); server != nil && server.Alive() {
		return server.Process()
	}
	return nil
}

// serves reports whether the server runs, and can be brought to a view without a new start.
func (b *backend) serves(v *view) bool { return b.process() != nil && b.current.setup == v.setup }

// stop ends the server, if there is one, and returns its record.
func (b *backend) stop() []proc.Record {
	b.current = nil
	b.copies = nil
	if server := b.server.Swap(nil); server != nil {
		return []proc.Record{server.Stop()}
	}
	return nil
}

// diagnose checks a side, in order and from a clean slate, and hands each slice's findings to done.
func (b *backend) diagnose(ctx context.Context, caller check.Env, part side, done func(slice, []finding.Finding)) error {
	if len(part.slices) == 0 {
		return nil
	}
	if part.shortcut == checkCopies {
		return b.diagnoseCopies(ctx, part, done)
	}
	server, err := b.sync(ctx, caller, part.view, part.shortcut)
	if err != nil {
		return err
	}
	defer server.KillIfBlocked(ctx)()
	if err := b.dropCopies(ctx, server); err != nil {
		return err
	}
	if err := b.syncSlices(ctx, server, part); err != nil {
		return err
	}
	b.justReloaded = false
	for _, cut := range part.slices {
		diagnostics, err := server.Diagnose(ctx, b.Mirror.Path(cut.path))
		if err != nil {
			return err
		}
		b.parsed[cut.path] = true
		done(cut, b.findings(part.view, cut.path, diagnostics))
	}
	return nil
}

// syncSlices gives the server the slices' texts, and drops what it has collected about them.
// Checking one file can leave errors in another's buffer, and they would be reported even after a patch had fixed them.
//
// A slice stays in the server afterwards, since no other file can tell it from the whole.
func (b *backend) syncSlices(ctx context.Context, server *server, part side) error {
	if len(part.slices) > reloadAbove && !b.justReloaded {
		b.startOver()
		if err := server.reload(); err != nil {
			return err
		}
		if err := b.awaitSearch(ctx, server); err != nil {
			return err
		}
	}
	for _, cut := range part.slices {
		path := b.Mirror.Path(cut.path)
		if b.justReloaded && len(cut.blanked) == 0 && !server.IsOpen(path) {
			continue
		}
		delete(b.parsed, cut.path)
		if err := server.Sync(path, part.text(cut)); err != nil {
			return err
		}
	}
	return nil
}

// startOver notes that the server searches for the source files of the current view, and has forgotten all else.
func (b *backend) startOver() {
	b.justReloaded = true
	b.tracked = b.current.countTracked()
	b.parsed = map[fspath.Abs]bool{}
	b.unlisted = nil
}

// sync brings the mirror and the server to a view. It leaves them consistent even if ctx ends.
func (b *backend) sync(ctx context.Context, caller check.Env, v *view, shortcut shortcut) (*server, error) {
	server := b.server.Load()
	var changes []vfs.Change
	if server != nil {
		changes = vfs.Diff(b.current.files, v.files)
	}
	// Pyright remembers for good whether a file is in a typed package.
	retyped := slices.ContainsFunc(changes, func(change vfs.Change) bool { return change.Path.Base() == "py.typed" })
	var err error
	if !b.serves(v) || retyped {
		server, err = b.start(ctx, caller, v)
	} else {
		err = b.update(ctx, server, v, changes, shortcut)
	}
	if err != nil {
		return nil, err
	}
	return server, b.awaitSearch(ctx, server)
}

// awaitSearch waits for the server's latest search for source files, and fails if that found too many or too few.
func (b *backend) awaitSearch(ctx context.Context, server *server) error {
	found, err := server.await(ctx)
	if err == nil && found != b.tracked {
		return fmt.Errorf("%s found %d source files where %d were expected", b.variant.languageServer(), found, b.tracked)
	}
	return err
}

func (b *backend) start(ctx context.Context, caller check.Env, v *view) (*server, error) {
	command, target, err := b.prepare(ctx, b.variant.languageServer(), v)
	if err != nil {
		return nil, err
	}
	server, err := startServer(command, target, caller.Config.SubprocessTimeout(), b.Log)
	if err != nil {
		return nil, err
	}
	b.server.Store(server)
	b.current = v
	b.startOver()
	return server, nil
}

func (b *backend) update(ctx context.Context, server *server, v *view, changes []vfs.Change, shortcut shortcut) error {
	if _, err := server.await(ctx); err != nil { // a search must not see the mirror change
		return err
	}
	if err := b.writeMirror(v); err != nil {
		return err
	}
	defer server.KillIfBlocked(ctx)()
	b.unlisted = lists.Union(b.unlisted, layoutChanges(changes))
	reload := len(changes) > reloadAbove
	if len(b.unlisted) > 0 {
		reload = reload || shortcut == noShortcut || !canSkipReload(b.current, v, b.unlisted)
		b.justReloaded = false
	}
	b.current = v
	for _, change := range changes {
		delete(b.parsed, change.Path)
		var err error
		if reload || change.Kind != vfs.Modified {
			err = server.CloseFile(b.Mirror.Path(change.Path))
		} else if v.isCode(change.Path) {
			err = server.Sync(b.Mirror.Path(change.Path), v.source(change.Path))
		}
		if err != nil {
			return err
		}
	}
	if reload {
		b.startOver()
		return server.reload()
	}
	return nil
}

// writeMirror writes a view's files, and its configuration with the mirror's paths in it.
func (b *backend) writeMirror(v *view) error {
	files, err := v.config.MirrorFiles(b.Mirror.Path)
	if err != nil {
		return err
	}
	tree := v.files
	for path, content := range files {
		tree = tree.Put(path, vfs.NewFile(string(content), false))
	}
	return b.Mirror.Set(tree)
}

// prepare stops the server, and writes out all that a new process of the tool needs for a view.
func (b *backend) prepare(ctx context.Context, tool toolchain.Tool, v *view) (proc.Command, target, error) {
	b.stop()
	command, err := v.installation.on(b.Host).command(ctx, tool)
	if err == nil {
		err = b.Mirror.Create()
	}
	if err != nil {
		return proc.Command{}, target{}, err
	}
	t := target{root: b.Mirror.Path(v.config.ProjectRoot), interpreter: b.Mirror.Beside("python-stand-in"), tempDir: owned.Scratch(b.Host)}
	standIn := v.standIn(b.Mirror.Path)
	err = errors.Join(b.writeMirror(v), b.writeSites(v), os.MkdirAll(t.tempDir.OS(), 0o700))
	return command, t, errors.Join(err, env.WriteStandIn(ctx, string(t.interpreter), standIn))
}

func (b *backend) findings(v *view, path fspath.Abs, diagnostics []lspdriver.Diagnostic) []finding.Finding {
	if len(diagnostics) == 0 {
		return nil
	}
	findings := lspdriver.Findings(diagnostics, b.variant.Spec.Name, v.snapshot.Rel(path), v.source(path))
	for i := range findings {
		findings[i].Message = b.Mirror.Real(findings[i].Message)
	}
	return findings
}
