package turn

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/project"
)

// state is one directory tree as the turn first saw it.
type state struct {
	Root fspath.Abs
	Made time.Time
	// Project is the root's pyproject.toml. Its exclusions hold for the whole turn, or a change to them would look like new files.
	Project []byte
	// Nested lists the projects and checkouts under the root.
	Nested []fspath.Abs
	// Checkouts lists the checkouts alone.
	Checkouts []fspath.Abs
	// Worktrees lists those of them that are a second copy of the checkout around them.
	Worktrees []fspath.Abs
	// LastSwitch identifies the latest change of branch, or pull, in the root's checkout.
	LastSwitch string
	// Fallback is nil for a root that a prompt or a stop has recorded.
	Fallback *Fallback
	Packs    [packCount]string
	// Named lists the files that only settings made worth recording. They are compared even if the turn takes their names out.
	Named []fspath.Abs
	// Executables holds the files that had the executable bit.
	Executables map[fspath.Rel]bool
	// Installs lists the records of the packages that are installed under the root.
	Installs []fspath.Abs
	// Oversized lists the notebooks that were too large to check.
	Oversized []fspath.Abs
}

// covers reports whether a workspace needs no state of its own beside this one.
func (s state) covers(root fspath.Abs) bool { return s.Root == root || slices.Contains(s.Nested, root) }

// scanned is a state whose files are not in packs yet.
type scanned struct {
	state
	files map[fspath.Rel]string
}

// undo puts earlier versions in the place of those of its files that they name.
func (s *scanned) undo(earlier map[fspath.Abs]Version) {
	for path, version := range earlier {
		rel, inside := s.Root.Rel(path)
		switch {
		case !inside:
		case version.Exists:
			s.files[rel] = string(version.Content)
			s.Executables[rel] = version.Executable
		default:
			delete(s.files, rel)
			delete(s.Executables, rel)
		}
	}
}

// RecordRoot notes that the agent is at work in a root. If the turn has no start for it, that is taken from git,
// since the agent may have changed it already. earlier overrides the disk, for files that have just been edited.
func (t *Turn) RecordRoot(ctx context.Context, root fspath.Abs, earlier map[fspath.Abs]Version) error {
	if err := t.withLock(ctx, func() error { return errors.Join(t.resume(), t.noteRoot(root), t.activate(root)) }); err != nil {
		return err
	}
	older, _ := readStates(t.dir, startKind) // Compare reports a damaged one
	if anyCovers(older, root) {
		return nil
	}
	s, err := t.scanRoot(ctx, root)
	if err != nil {
		return err
	}
	s.undo(earlier)
	t.rewind(ctx, &s, older)
	return t.save(ctx, startKind, s)
}

// activate makes a state that stands by part of the turn's start, if a root needs it.
func (t *Turn) activate(root fspath.Abs) error {
	standby, _ := readStates(t.dir, standbyKind) // a damaged one is as good as none
	i := slices.IndexFunc(standby, func(s state) bool { return s.covers(root) })
	if i < 0 {
		return nil
	}
	if active, _ := readStates(t.dir, startKind); anyCovers(active, root) {
		return nil
	}
	key := standby[i].Root.OS()
	if err := os.Rename(t.path(standbyKind, key).OS(), t.path(startKind, key).OS()); !osutil.IsMissing(err) {
		return err
	}
	return nil // another hook was first
}

// record stores a root as it is, apart from some earlier versions, unless the turn's start has it already.
func (t *Turn) record(ctx context.Context, kind string, root fspath.Abs, earlier map[fspath.Abs]Version) error {
	if older, _ := readStates(t.dir, startKind); anyCovers(older, root) {
		return nil
	}
	s, err := t.scanRoot(ctx, root)
	if err != nil {
		return err
	}
	s.undo(earlier)
	return t.save(ctx, kind, s)
}

func anyCovers(states []state, root fspath.Abs) bool {
	return slices.ContainsFunc(states, func(s state) bool { return s.covers(root) })
}

func (t *Turn) scanRoot(ctx context.Context, root fspath.Abs) (scanned, error) {
	s := state{Root: root, Made: time.Now()}
	s.Project, _ = osutil.ReadFile(root.Child(project.SettingsFile)) // there need not be one
	now, err := t.scan(ctx, s)
	if err != nil {
		return scanned{}, err
	}
	return s.with(now), nil
}

// with returns the state that the same root has in a later scan.
func (s state) with(now tree) scanned {
	return scanned{files: now.files, state: state{
		Root:        s.Root,
		Made:        s.Made,
		Project:     s.Project,
		Nested:      slices.Concat(now.projects, now.checkouts),
		Checkouts:   now.checkouts,
		Worktrees:   lists.Filter(now.checkouts, isNestedWorktree),
		LastSwitch:  lastSwitch(s.Root),
		Named:       lists.Union(s.Named, slices.Collect(maps.Keys(now.named.files))),
		Executables: now.executables,
		Installs:    now.installs,
		Oversized:   now.oversized,
	}}
}

// save stores a state. Of two hooks that record a root at once, the first to finish has seen it before any edit.
func (t *Turn) save(ctx context.Context, kind string, s scanned) error {
	return t.withLock(ctx, func() error {
		stored, err := t.pack(ctx, s)
		if err != nil {
			return err
		}
		encoded, err := encodeGob(stored)
		if err != nil {
			return err
		}
		return createUnlessThere(t.path(kind, s.Root.OS()), encoded)
	})
}

// pack stores a state's files, and returns the state that names their packs. The caller holds the shared lock.
func (t *Turn) pack(ctx context.Context, s scanned) (_ state, err error) {
	for i, p := range split(s.files) {
		if err := context.Cause(ctx); err != nil {
			return state{}, err
		}
		if s.Packs[i], err = p.save(t.packs); err != nil {
			return state{}, err
		}
	}
	return s.state, nil
}

func (t *Turn) packAll(ctx context.Context, all []scanned) (states []state, err error) {
	for _, s := range all {
		stored, err := t.pack(ctx, s)
		if err != nil {
			return nil, err
		}
		states = append(states, stored)
	}
	return states, nil
}

// readStates returns a session's readable states of some kinds, oldest first.
func readStates(dir fspath.Abs, kinds ...string) (states []state, faults error) {
	for _, file := range list(dir, kinds...) {
		var s state
		if err := readGob(file, &s); err != nil {
			faults = errors.Join(faults, fmt.Errorf("the turn's starting state is damaged in %s: %w", dir, err))
			continue
		}
		states = append(states, s)
	}
	slices.SortFunc(states, func(a, b state) int { return a.Made.Compare(b.Made) })
	return states, faults
}
