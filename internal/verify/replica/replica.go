// Package replica makes a private, patched copy of a project in which its own commands can run.
//
// Like a mirror, a replica keeps every file under its whole absolute path. The directories above the copy hold links to
// their real entries, so a relative path that leaves the project means what it meant.
package replica

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/rundir"
	"shadowlens/internal/config"
	"shadowlens/internal/patch"
)

// Options say what to copy.
type Options struct {
	RuntimeDir fspath.Abs
	Root       string
	Config     config.Config
	// Changes have paths relative to Root.
	Changes []patch.Change
	// Environ is the caller's environment, as KEY=value.
	Environ []string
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

	scratch *rundir.Scratch
	toReal  *strings.Replacer
}

// builder holds what is known while one replica is made.
type builder struct {
	config config.Config
	// root is the project, and top is what is copied: root, or a workspace that has it as a member. Both are physical.
	root, top string
	// tree is the prefix that turns a real path into the replica's.
	runtimeDir, scratch, tree string

	workers     *errgroup.Group
	bytes       atomic.Int64
	cannotClone atomic.Bool

	// mu guards the lists while workers run.
	mu      sync.Mutex
	leftOut []string
	venvs   []venv
}

// Make copies the project and applies the changes. A file that is no longer as a change expects gives a *patch.Error, and
// a project that is too large a *shadow.LimitError.
func Make(ctx context.Context, o Options) (*Replica, error) {
	root, err := filepath.Abs(o.Root)
	if err == nil {
		root, err = filepath.EvalSymlinks(root)
	}
	if err == nil && !isDir(root) {
		err = errors.New("it is not a directory")
	}
	if err != nil {
		return nil, fmt.Errorf("copying %s: %w", o.Root, err)
	}
	// A front end that was killed left its copy, and the daemon sweeps only as it starts. A failure costs only space.
	_ = rundir.Sweep(o.RuntimeDir)
	scratch, err := rundir.NewScratch(o.RuntimeDir, "replica")
	if err != nil {
		return nil, err
	}
	b := &builder{
		config: o.Config, root: root, top: enclosingWorkspace(root, physical(config.Home(o.Environ))),
		runtimeDir: physical(o.RuntimeDir.OS()), scratch: scratch.Dir.OS(), tree: filepath.Join(scratch.Dir.OS(), "tree"),
	}
	environ, err := b.build(ctx, o)
	if err != nil {
		return nil, errors.Join(err, scratch.Remove())
	}
	var pairs []string
	for _, v := range slices.Backward(b.venvs) { // Backwards, so that number 10 is tried before number 1.
		if !strings.HasPrefix(v.layer, b.tree) {
			pairs = append(pairs, v.layer, v.real)
		}
	}
	slices.Sort(b.leftOut)
	return &Replica{
		Dir: b.place(root), Environ: environ, LeftOut: slices.Compact(b.leftOut), Doubts: b.doubts(o),
		scratch: scratch, toReal: strings.NewReplacer(append(pairs, b.tree+"/", "/", b.tree, "/")...),
	}, nil
}

func (b *builder) build(ctx context.Context, o Options) ([]string, error) {
	if err := errors.Join(os.MkdirAll(filepath.Dir(b.place(b.top)), 0o700), b.linkSurroundings()); err != nil {
		return nil, fmt.Errorf("linking the directories around %s: %w", b.top, err)
	}
	if err := b.copyTree(ctx, b.top, false); err != nil {
		return nil, fmt.Errorf("copying %s: %w", b.top, err)
	}
	if err := apply(b.place(b.root), o.Changes); err != nil {
		return nil, err
	}
	if err := b.preparePython(ctx, o.Environ); err != nil {
		return nil, fmt.Errorf("preparing Python for the copy of %s: %w", b.root, err)
	}
	return b.environ(o.Environ), nil
}

// Real rewrites the replica's paths in a text to the real ones.
func (r *Replica) Real(text string) string { return r.toReal.Replace(text) }

// Remove deletes the copy.
func (r *Replica) Remove() error { return r.scratch.Remove() }
