package typecheck

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/rs/zerolog"

	"shadowlens/internal/check"
	"shadowlens/internal/finding"
	"shadowlens/internal/proc"
	"shadowlens/internal/pyenv"
	"shadowlens/internal/pyright"
	"shadowlens/internal/shadow"
	"shadowlens/internal/toolchain"
)

// reloadAbove is the number of files beyond which a reload is cheaper than showing each one again:
// pyright walks a file's importers whenever it is shown.
const reloadAbove = 500

// byFile holds findings by absolute path. A file that was checked and is clean has an entry too.
type byFile map[string][]finding.Finding

func (b byFile) of(paths []string) []finding.Finding {
	var all []finding.Finding
	for _, path := range paths {
		all = append(all, b[path]...)
	}
	return all
}

// backend is a mirror and the pyright that reads it. Callers name the view that they want; it works out how to get there.
type backend struct {
	runtimeDir string
	log        zerolog.Logger
	mirror     *shadow.Mirror
	// server is read by other goroutines, for its status.
	server atomic.Pointer[pyright.Server]
	// shown is the view that the running server has. pristine says that it has checked nothing since it last started over.
	shown    *view
	pristine bool
}

// prepare makes sure that there is a sound mirror.
func (b *backend) prepare() error {
	if b.mirror != nil && b.mirror.Intact() {
		return nil
	}
	b.close()
	mirror, err := shadow.NewMirror(b.runtimeDir)
	b.mirror = mirror
	return err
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

// pull checks files of a view, in order and from a clean slate, and hands each file's findings to done.
func (b *backend) pull(ctx context.Context, setting check.Setting, v *view, paths []string, done func(string, []finding.Finding)) error {
	if len(paths) == 0 {
		return nil
	}
	server, err := b.show(ctx, setting, v)
	if err != nil {
		return err
	}
	if err := b.refresh(ctx, server, paths); err != nil {
		return err
	}
	b.pristine = false
	for _, path := range paths {
		diagnostics, err := server.Diagnose(ctx, b.mirror.Path(path))
		if err != nil {
			return err
		}
		done(path, b.findings(v, path, diagnostics))
	}
	return nil
}

// refresh drops what the server has collected about these files. Checking one file can leave errors
// in another's buffer, and they would be reported even after a patch had fixed them.
func (b *backend) refresh(ctx context.Context, server *pyright.Server, paths []string) error {
	if b.pristine {
		return nil
	}
	if len(paths) > reloadAbove {
		if err := server.Reload(); err != nil {
			return err
		}
		_, err := server.Await(ctx)
		return err
	}
	for _, path := range paths {
		if err := server.Show(b.mirror.Path(path), b.shown.source(path)); err != nil {
			return err
		}
	}
	return nil
}

// show brings the mirror and the server to a view. It leaves them consistent even if ctx ends.
func (b *backend) show(ctx context.Context, setting check.Setting, v *view) (*pyright.Server, error) {
	server := b.server.Load()
	var differing []string
	if server != nil {
		differing = shadow.Diff(b.shown.files, v.files)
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

func (b *backend) start(ctx context.Context, setting check.Setting, v *view) (*pyright.Server, error) {
	b.stop()
	command, err := setting.Tools.Command(ctx, toolchain.PyrightLangserver)
	if err != nil {
		return nil, err
	}
	project, err := b.lay(ctx, v)
	if err != nil {
		return nil, err
	}
	server, err := pyright.Start(command, project, setting.Config.SubprocessTimeout(), b.log)
	if err != nil {
		return nil, err
	}
	b.server.Store(server)
	b.shown, b.pristine = v, true
	return server, nil
}

func (b *backend) update(ctx context.Context, server *pyright.Server, v *view, differing []string) error {
	if _, err := server.Await(ctx); err != nil { // a search must not see the mirror change
		return err
	}
	if err := b.mirror.Set(v.files); err != nil {
		return err
	}
	reload := len(differing) > reloadAbove ||
		slices.ContainsFunc(differing, func(path string) bool { return b.shown.files.Has(path) != v.files.Has(path) })
	b.shown = v
	for _, path := range differing {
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
		b.pristine = true
		return server.Reload()
	}
	return nil
}

// lay writes out all that a new pyright process needs for a view.
func (b *backend) lay(ctx context.Context, v *view) (pyright.Project, error) {
	project := pyright.Project{
		Root: b.mirror.Path(v.config.ProjectRoot), Interpreter: b.mirror.Beside("python-stand-in"), TempDir: b.mirror.Beside("tmp"),
	}
	err := errors.Join(b.mirror.Set(v.files), os.MkdirAll(project.TempDir, 0o700), pyenv.WriteStandIn(ctx, project.Interpreter, v.standIn))
	return project, err
}

// run checks a whole view with the command line.
func (b *backend) run(ctx context.Context, setting check.Setting, v *view) (byFile, []proc.Record, error) {
	b.stop()
	command, err := setting.Tools.Command(ctx, toolchain.Pyright)
	if err != nil {
		return nil, nil, err
	}
	project, err := b.lay(ctx, v)
	if err != nil {
		return nil, nil, err
	}
	diagnostics, record, err := pyright.Run(ctx, command, project, setting.Config.SubprocessTimeout())
	found := byFile{}
	for mirrored, list := range diagnostics {
		path := b.mirror.Real(mirrored)
		found[path] = b.findings(v, path, list)
	}
	return found, []proc.Record{record}, err
}

func (b *backend) findings(v *view, path string, diagnostics []pyright.Diagnostic) []finding.Finding {
	if len(diagnostics) == 0 {
		return nil
	}
	return pyright.Findings(diagnostics, v.snapshot.Rel(path), v.source(path), b.mirror.Real)
}

// toolsKey changes when another pyright would answer.
func toolsKey(ctx context.Context, setting check.Setting) string {
	path, err := setting.Tools.Path(ctx, toolchain.PyrightLangserver)
	if err != nil {
		return ""
	}
	info, err := os.Stat(path)
	if err != nil {
		return path
	}
	return fmt.Sprint(path, info.Size(), info.ModTime().UnixNano())
}
