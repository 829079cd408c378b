// Package replica makes a private, patched copy of a project in which its own commands can run.
//
// Like a mirror, a replica keeps every file under its whole absolute path. The directories above the replica hold links to
// their real entries, so a relative path that leaves the project means what it meant.
//
// A builder works out the layout, which is all that the replica is to hold, and a syncer makes the disk agree with it.
// A temporary replica starts from an empty directory, and a kept one from whatever its last run left.
package replica

import (
	"context"
	"errors"
	"fmt"
	"strings"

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
	// Environ is the caller's environment, as KEY=value. A virtual environment that it activates gets a layer, wherever it is.
	Environ []string
	// Keep asks for a replica in config.CacheDir, which stays there with its bytecode for the next run.
	Keep bool
	// Confined keeps the replica apart from those of other runs, which would execute the bytecode that its commands leave.
	Confined bool
	// Tracked has the files that git tracks copied even if they are named like secrets. It is for a trusted project.
	Tracked bool
}

// Replica is a copy of a project with a patch applied. It is not safe for concurrent use, apart from Real.
type Replica struct {
	// Dir stands for the root.
	Dir string
	// Adjust returns an environment as the commands that run in Dir need it.
	Adjust func(environ []string) []string
	// LeftOut names the secret files that were not copied, sorted and relative to the root.
	LeftOut []string
	// Doubts are the reasons why a command in Dir may miss the patch.
	Doubts []api.Doubt

	places
	// base is the project as it was copied, and laid is that with the current overlay. They share the nodes that are the same.
	base, laid layout
	syncer     *syncer
	files      map[fspath.Rel]suite.Hash
	// bulk has a hash of the stamps in each real file or directory that is linked as bulk data.
	bulk   map[fspath.Abs]suite.Hash
	toReal *strings.Replacer
	// release gives up the replica's directory.
	release func() error
}

var _ suite.Copy = (*Replica)(nil)

// Make copies the project and applies the changes. A file that is no longer as a change expects gives a *patch.Error, and
// a project that is too large a *config.LimitError. The caller must close the replica.
func Make(ctx context.Context, o Options) (*Replica, error) {
	root, err := osutil.EvalSymlinks(fspath.FromOS(o.Root))
	if err == nil && !osutil.IsDir(root) {
		err = errors.New("it is not a directory")
	}
	if err != nil {
		return nil, fmt.Errorf("copying %s: %w", o.Root, err)
	}
	r := &Replica{places: places{root: root, top: enclosingWorkspace(root, realPath(config.Home(o.Environ)))}}
	if o.Keep {
		err = r.claimSlot(ctx, o)
	} else {
		err = r.claimScratch(o)
	}
	if err != nil {
		return nil, err
	}
	if err := r.fill(ctx, o); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

func (r *Replica) claimScratch(o Options) error {
	// A front end that was killed left its replica, and the daemon sweeps only as it starts. A failure costs only space.
	_ = rundir.Sweep(o.RuntimeDir)
	scratch, err := rundir.NewScratch(o.RuntimeDir, "replica")
	if err != nil {
		return err
	}
	r.home = scratch.Dir
	r.syncer = &syncer{}
	r.release = scratch.Remove
	return nil
}

func (r *Replica) claimSlot(ctx context.Context, o Options) error {
	s, err := takeSlot(ctx, config.CacheDir(o.Environ), r.root, o.Confined)
	if err != nil {
		return err
	}
	r.home = s.files()
	r.syncer = &syncer{manifest: s.manifest, bytecode: bytecode{prefix: s.bytecode()}}
	r.release = s.release
	return nil
}

func (r *Replica) fill(ctx context.Context, o Options) error {
	b := newBuilder(r.places, r.syncer.bytecode.prefix, o)
	if err := b.build(ctx); err != nil {
		return err
	}
	r.base = b.layout
	r.laid = b.layout
	r.bulk = hashBulk(b.bulk)
	r.syncer.bytecode.aliases = b.aliases
	if err := r.syncer.start(ctx, r.base, b.allSites()); err != nil {
		return fmt.Errorf("copying %s: %w", r.top, err)
	}
	if o.Keep {
		r.files = r.listFiles(b.aliases)
	}
	if err := r.apply(ctx, o.Changes); err != nil {
		return err
	}
	r.Dir = r.toReplica(r.root).OS()
	r.Adjust = b.environ
	r.LeftOut = b.leftOut()
	r.Doubts = b.doubts()
	r.toReal = b.toReal()
	return nil
}

// Real rewrites the replica's paths in a text to the real ones.
func (r *Replica) Real(text string) string { return r.toReal.Replace(text) }

// Top returns the real directory that was copied, and its copy.
func (r *Replica) Top() (original, copied fspath.Abs) { return r.top, r.toReplica(r.top) }

// Dirs returns the directories in which commands are meant to write.
func (r *Replica) Dirs() []fspath.Abs {
	if prefix := r.syncer.bytecode.prefix; prefix != "" {
		return []fspath.Abs{r.home, prefix}
	}
	return []fspath.Abs{r.home}
}

// Close removes a temporary replica, and releases a kept one for the next run.
func (r *Replica) Close() error { return r.release() }
