package pyright

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"shadowlens/internal/base/proc"
	"shadowlens/internal/check"
	"shadowlens/internal/finding"
	"shadowlens/internal/python/env"
	"shadowlens/internal/vfs"
)

// reloadAbove is the number of files beyond which a reload is cheaper than showing each one again:
// pyright walks a file's importers whenever it is shown.
const reloadAbove = 500

// deafAfter is how long the server may hold up work that has been cancelled, by not reading its input.
const deafAfter = 3 * time.Second

// byFile holds findings by absolute path. A file that was checked and is clean has an entry too.
type byFile map[string][]finding.Finding

// backend is a mirror and the pyright that reads it. Callers name the view that they want; it works out how to get there.
type backend struct {
	runtimeDir string
	log        zerolog.Logger
	mirror     *vfs.Mirror
	// server is read by other goroutines, for its status.
	server atomic.Pointer[Server]
	// shown is the view that the running server has. pristine says that it has checked nothing since it last started over.
	shown    *view
	pristine bool
	// parsed holds the files that it has checked since it was last given their text.
	parsed map[string]bool
}

func (b *backend) close() {
	b.stop()
	if b.mirror != nil {
		if err := b.mirror.Remove(); err != nil {
			b.log.Warn().Err(err).Msg("a mirror could not be removed")
		}
		b.mirror = nil
	}
}

// stop ends the server, if there is one, and returns its record.
func (b *backend) stop() []proc.Record {
	b.shown = nil
	if server := b.server.Swap(nil); server != nil {
		return []proc.Record{server.Stop()}
	}
	return nil
}

// stopIfDeaf stops the server unless release is called soon after ctx ends. Nothing else ends a write that it does not take.
func stopIfDeaf(ctx context.Context, server *Server) (release func()) {
	released := make(chan struct{})
	var watcher sync.WaitGroup
	watcher.Go(func() {
		select {
		case <-ctx.Done():
		case <-released:
			return
		}
		select {
		case <-time.After(deafAfter):
			server.Stop()
		case <-released:
		}
	})
	return func() {
		close(released)
		watcher.Wait()
	}
}

// pull checks a side, in order and from a clean slate, and hands each slice's findings to done.
func (b *backend) pull(ctx context.Context, setting check.Setting, s side, done func(slice, []finding.Finding)) error {
	if len(s.slices) == 0 {
		return nil
	}
	server, err := b.show(ctx, setting, s.view)
	if err != nil {
		return err
	}
	defer stopIfDeaf(ctx, server)()
	if err := b.refresh(ctx, server, s); err != nil {
		return err
	}
	b.pristine = false
	for _, cut := range s.slices {
		diagnostics, err := server.Diagnose(ctx, b.mirror.Path(cut.path))
		if err != nil {
			return err
		}
		b.parsed[cut.path] = true
		done(cut, b.findings(s.view, cut.path, diagnostics))
	}
	return nil
}

// refresh gives the server the slices' texts, and drops what it has collected about them. Checking one file can leave
// errors in another's buffer, and they would be reported even after a patch had fixed them.
//
// A slice stays in the server afterwards, since no other file can tell it from the whole.
func (b *backend) refresh(ctx context.Context, server *Server, s side) error {
	if len(s.slices) > reloadAbove && !b.pristine {
		if err := b.reload(server); err != nil {
			return err
		}
		if _, err := server.Await(ctx); err != nil {
			return err
		}
	}
	for _, cut := range s.slices {
		path := b.mirror.Path(cut.path)
		if b.pristine && len(cut.blanked) == 0 && !server.IsShown(path) {
			continue
		}
		delete(b.parsed, cut.path)
		if err := server.Show(path, s.text(cut)); err != nil {
			return err
		}
	}
	return nil
}

func (b *backend) reload(server *Server) error {
	b.pristine, b.parsed = true, map[string]bool{}
	return server.Reload()
}

// unparsed returns the modules that the server has not checked since it was last given their text.
func (b *backend) unparsed(v *view) (paths []string) {
	for path := range v.modules {
		if !b.parsed[path] {
			paths = append(paths, path)
		}
	}
	return paths
}

// show brings the mirror and the server to a view. It leaves them consistent even if ctx ends.
func (b *backend) show(ctx context.Context, setting check.Setting, v *view) (*Server, error) {
	server := b.server.Load()
	var differing []string
	if server != nil {
		differing = vfs.Diff(b.shown.files, v.files)
	}
	// Pyright remembers for good whether a file is in a typed package.
	typedMarker := func(path string) bool { return strings.HasSuffix(path, "/py.typed") }

	var err error
	if server == nil || !server.Alive() || b.shown.setup != v.setup || slices.ContainsFunc(differing, typedMarker) {
		server, err = b.start(ctx, setting, v)
	} else {
		err = b.update(ctx, server, v, differing)
	}
	if err != nil {
		return nil, err
	}
	found, err := server.Await(ctx)
	if err != nil {
		return nil, err
	}
	if b.pristine && found != v.tracked() {
		return nil, fmt.Errorf("pyright-langserver found %d source files where %d were expected", found, v.tracked())
	}
	return server, nil
}

func (b *backend) start(ctx context.Context, setting check.Setting, v *view) (*Server, error) {
	b.stop()
	command, err := setting.Tools.Command(ctx, Langserver)
	if err != nil {
		return nil, err
	}
	project, err := b.lay(ctx, v)
	if err != nil {
		return nil, err
	}
	server, err := Start(command, project, setting.Config.SubprocessTimeout(), b.log)
	if err != nil {
		return nil, err
	}
	b.server.Store(server)
	b.shown, b.pristine, b.parsed = v, true, map[string]bool{}
	return server, nil
}

func (b *backend) update(ctx context.Context, server *Server, v *view, differing []string) error {
	if _, err := server.Await(ctx); err != nil { // a search must not see the mirror change
		return err
	}
	if err := b.mirror.Set(v.files); err != nil {
		return err
	}
	defer stopIfDeaf(ctx, server)()
	reload := len(differing) > reloadAbove ||
		slices.ContainsFunc(differing, func(path string) bool { return b.shown.files.Has(path) != v.files.Has(path) })
	b.shown = v
	for _, path := range differing {
		delete(b.parsed, path)
		var err error
		if reload {
			err = server.Forget(b.mirror.Path(path))
		} else if v.isCode(path) {
			err = server.Show(b.mirror.Path(path), v.source(path))
		}
		if err != nil {
			return err
		}
	}
	if reload {
		return b.reload(server)
	}
	return nil
}

// lay writes out all that a new pyright process needs for a view.
func (b *backend) lay(ctx context.Context, v *view) (Project, error) {
	project := Project{
		Root: b.mirror.Path(v.config.ProjectRoot), Interpreter: b.mirror.Beside("python-stand-in"), TempDir: b.mirror.Beside("tmp"),
	}
	err := errors.Join(b.mirror.Set(v.files), os.MkdirAll(project.TempDir, 0o700), env.WriteStandIn(ctx, project.Interpreter, v.standIn))
	return project, err
}

// run checks a whole view with the command line.
func (b *backend) run(ctx context.Context, setting check.Setting, v *view) (byFile, []proc.Record, error) {
	b.stop()
	command, err := setting.Tools.Command(ctx, CommandLine)
	if err != nil {
		return nil, nil, err
	}
	project, err := b.lay(ctx, v)
	if err != nil {
		return nil, nil, err
	}
	diagnostics, record, err := Run(ctx, command, project, setting.Config.SubprocessTimeout())
	found := byFile{}
	for mirrored, list := range diagnostics {
		path := b.mirror.Real(mirrored)
		found[path] = b.findings(v, path, list)
	}
	return found, []proc.Record{record}, err
}

func (b *backend) findings(v *view, path string, diagnostics []Diagnostic) []finding.Finding {
	if len(diagnostics) == 0 {
		return nil
	}
	return Findings(diagnostics, v.snapshot.Rel(path), v.source(path), b.mirror.Real)
}

// toolsKey changes when another pyright would answer.
func toolsKey(ctx context.Context, setting check.Setting) string {
	path, err := setting.Tools.Path(ctx, Langserver)
	if err != nil {
		return ""
	}
	info, err := os.Stat(path)
	if err != nil {
		return path
	}
	return fmt.Sprint(path, info.Size(), info.ModTime().UnixNano())
}
