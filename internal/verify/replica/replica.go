// Package replica makes a private, patched copy of a project in which its own commands can run.
//
// Like a mirror, a replica keeps every file under its whole absolute path. The directories above the replica hold links to
// their real entries, so a relative path that leaves the project means what it meant.
package replica

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/base/rundir"
	"shadowlens/internal/config"
	"shadowlens/internal/patch"
	"shadowlens/internal/suite"
)

// Options say what to copy.
type Options struct {
	RuntimeDir fspath.Abs
	// Root is the project's directory, as an absolute path.
	Root   string
	Config config.Config
	// Changes have paths relative to Root.
	Changes []patch.Change
	// Environ is the caller's environment, as KEY=value.
	// The virtual environment that it activates gets a layer, wherever that is.
	Environ []string
	// Keep asks for the workspace's kept replica, which is in config.CacheDir.
	Keep bool
	// Tracked has the files that git tracks copied even if they are named like secrets. It is for a trusted project.
	Tracked bool
}

// Replica is a copy of a project with a patch applied.
type Replica struct {
	// Dir stands for the root.
	Dir string
	// Environ is the caller's environment, adjusted for commands that run in Dir.
	Environ []string
	// LeftOut names the secret files that were not copied, sorted and relative to the root.
	LeftOut []string
	// Doubts are the reasons why a command in Dir may miss the patch.
	Doubts []api.Doubt

	*overlays
	scratch *rundir.Scratch
	toReal  *strings.Replacer
}

// builder holds what is known while one replica is made.
type builder struct {
	config config.Config
	// root is the project, and top is what is copied: root, or a workspace that has it as a member. Both are real paths.
	root, top           fspath.Abs
	runtimeDir, scratch fspath.Abs
	// tree is the prefix that turns a real path into the replica's.
	tree fspath.Abs

	overlays overlays

	workers *errgroup.Group
	copier  osutil.Copier
	bytes   atomic.Int64

	// mu guards the lists while workers run.
	mu      sync.Mutex
	leftOut []string
	venvs   []venv
}

// Make copies the project and applies the changes. A file that is no longer as a change expects gives a *patch.Error, and
// a project that is too large a *config.LimitError.
func Make(ctx context.Context, o Options) (*Replica, error) {
	root, err := osutil.EvalSymlinks(fspath.FromOS(o.Root))
	if err == nil && !osutil.IsDir(root) {
		err = errors.New("it is not a directory")
	}
	if err != nil {
		return nil, fmt.Errorf("copying %s: %w", o.Root, err)
	}
	// A front end that was killed left its replica, and the daemon sweeps only as it starts. A failure costs only space.
	_ = rundir.Sweep(o.RuntimeDir)
	scratch, err := rundir.NewScratch(o.RuntimeDir, "replica")
	if err != nil {
		return nil, err
	}
	b := &builder{
		config: o.Config, root: root, top: enclosingWorkspace(root, realPath(config.Home(o.Environ))),
		runtimeDir: osutil.RealPath(o.RuntimeDir), scratch: scratch.Dir, tree: scratch.Dir.Child("tree"),
	}
	environ, err := b.build(ctx, o)
	if err != nil {
		return nil, errors.Join(err, scratch.Remove())
	}
	var pairs []string
	for _, v := range slices.Backward(b.venvs) { // backwards, so that venv-10 is tried before venv-1
		if !b.tree.Contains(v.layer) {
			pairs = append(pairs, v.layer.OS(), v.real.OS())
		}
	}
	slices.Sort(b.leftOut)
	return &Replica{
		Dir: b.toReplica(root).OS(), Environ: environ, LeftOut: slices.Compact(b.leftOut), Doubts: b.doubts(o),
		overlays: &b.overlays, scratch: scratch, toReal: strings.NewReplacer(append(pairs, b.tree.OS()+"/", "/", b.tree.OS(), "/")...),
	}, nil
}

func (b *builder) build(ctx context.Context, o Options) ([]string, error) {
	if err := errors.Join(os.MkdirAll(b.toReplica(b.top).Dir().OS(), 0o700), b.linkSurroundings()); err != nil {
		return nil, fmt.Errorf("linking the directories around %s: %w", b.top, err)
	}
	if err := b.copyTree(ctx, b.top, false); err != nil {
		return nil, fmt.Errorf("copying %s: %w", b.top, err)
	}
	b.overlays = overlays{root: b.root, top: b.top, copied: b.toReplica(b.top), originals: suite.Overlay{}}
	if err := b.overlays.start(o); err != nil {
		return nil, err
	}
	if err := b.preparePython(ctx, o.Environ); err != nil {
		return nil, fmt.Errorf("preparing Python for the copy of %s: %w", b.root, err)
	}
	return b.environ(o.Environ), nil
}

// Real rewrites the replica's paths in a text to the real ones.
func (r *Replica) Real(text string) string { return r.toReal.Replace(text) }

// Close removes a temporary replica, and releases a kept one.
func (r *Replica) Close() error { return r.scratch.Remove() }
