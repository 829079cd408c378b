// Package mirror writes a tree of files to a private directory, where a checker can read it.
package mirror

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/base/rundir"
	"shadowlens/internal/vfs"
)

// markerName is a file that only Create writes. It tells a mirror from what later writes make of a deleted one.
const markerName = "seal"

// ErrDeleted says that somebody else has removed a mirror, or part of it.
var ErrDeleted = errors.New("files were deleted from the private copy")

// Mirror holds a tree under its whole absolute paths, so that relative paths keep their meaning, also above the root.
// It is not safe for concurrent use.
type Mirror struct {
	runtimeDir fspath.Abs
	// scratch is nil until Create.
	scratch *rundir.Scratch
	held    vfs.Tree
	// links holds the target of each symlink.
	links map[fspath.Abs]fspath.Abs
	// verified holds, by real path, a settled stamp under which each directory was found complete.
	verified map[fspath.Abs]osutil.Stamp
	// damage says why the mirror does not hold what it was given.
	damage error
}

// New returns a mirror that is not on disk yet.
func New(runtimeDir fspath.Abs) *Mirror { return &Mirror{runtimeDir: runtimeDir} }

// Create makes the mirror's directory, unless it has one. Path, Real, Beside and Set need it.
func (m *Mirror) Create() error {
	if m.scratch != nil {
		return nil
	}
	scratch, err := rundir.NewScratch(m.runtimeDir, "mirror")
	if err != nil {
		return err
	}
	m.scratch = scratch
	if err := errors.Join(os.Mkdir(m.top().OS(), 0o700), os.WriteFile(m.Beside(markerName).OS(), nil, 0o600)); err != nil {
		return errors.Join(err, m.Remove())
	}
	return nil
}

// Remove deletes the mirror. It may be created again, in another directory.
func (m *Mirror) Remove() error {
	scratch := m.scratch
	*m = Mirror{runtimeDir: m.runtimeDir}
	if scratch == nil {
		return nil
	}
	return scratch.Remove()
}

func (m *Mirror) top() fspath.Abs { return m.Beside("fs") }

// Path returns the place in the mirror of a real path.
func (m *Mirror) Path(path fspath.Abs) fspath.Abs { return m.top().Join(fspath.Rel(path)) }

// Real takes the mirror's directory out of a path, or out of a message that quotes paths.
func (m *Mirror) Real(mirrored string) string { return strings.ReplaceAll(mirrored, m.top().OS(), "") }

// Beside returns a path for a file of the caller's that lives as long as the mirror, and is not part of it.
func (m *Mirror) Beside(name string) fspath.Abs { return m.scratch.Dir.Child(name) }

// Intact reports, at little cost, whether the mirror is still of use. One that is not must be removed.
func (m *Mirror) Intact() bool {
	return m.scratch == nil || m.damage == nil && osutil.Exists(m.top()) && osutil.Exists(m.Beside(markerName))
}

// Verify looks for every file that the mirror was given. If it fails, nothing that a checker read there can be trusted.
func (m *Mirror) Verify() error {
	complete := m.Intact()
	now := time.Now()
	verified := make(map[fspath.Abs]osutil.Stamp, len(m.verified))
	for dir, count := range m.held.Dirs() {
		// Removing an entry changes a directory's stamp, so only the directories that were written need listing.
		stamp, err := osutil.Lstat(m.Path(dir))
		complete = complete && err == nil && (stamp == m.verified[dir] || m.countHeld(dir) == count)
		if stamp.SettledAt(now) {
			verified[dir] = stamp
		}
	}
	m.verified = verified
	if !complete && m.damage == nil {
		m.damage = fmt.Errorf("%w in %s; the next check makes a new one", ErrDeleted, m.scratch.Dir.Dir())
	}
	return m.damage
}

// countHeld counts the entries of a real directory that the mirror was given and still has.
func (m *Mirror) countHeld(dir fspath.Abs) (count int) {
	entries, _ := os.ReadDir(m.Path(dir).OS()) // a short list makes a short count
	for _, entry := range entries {
		if m.held.Holds(dir, entry.Name()) {
			count++
		}
	}
	return count
}

// Set makes the mirror hold exactly this tree.
func (m *Mirror) Set(tree vfs.Tree) error { return m.SetLinked(tree, nil) }

// SetLinked makes the mirror hold exactly this tree, and symlinks to the given targets.
// A link gives way to the tree and to the links below it, so nothing is ever written through one.
func (m *Mirror) SetLinked(tree vfs.Tree, links map[fspath.Abs]fspath.Abs) error {
	if m.damage != nil {
		return m.damage // nobody knows which links a failed write has left
	}
	links = maps.Clone(links)
	for path := range links {
		tree = tree.PutDir(path.Dir())
	}
	maps.DeleteFunc(links, func(path, _ fspath.Abs) bool { return tree.Holds(path.Dir(), path.Base()) })
	if err := m.write(tree, links); err != nil {
		if !m.Intact() {
			return m.Verify()
		}
		m.damage = fmt.Errorf("write the mirror: %w", err)
		return m.damage
	}
	m.held = tree
	return nil
}

func (m *Mirror) write(tree vfs.Tree, links map[fspath.Abs]fspath.Abs) error {
	for path, target := range m.links {
		if links[path] == target {
			continue
		}
		if err := os.Remove(m.Path(path).OS()); err != nil {
			return err
		}
		delete(m.links, path)
	}
	if err := m.writeTree(tree); err != nil {
		return err
	}
	for path, target := range links {
		if m.links[path] == target {
			continue
		}
		if err := os.Symlink(target.OS(), m.Path(path).OS()); err != nil {
			return err
		}
	}
	m.links = links
	return nil
}

func (m *Mirror) writeTree(tree vfs.Tree) error {
	changes := vfs.Diff(m.held, tree)
	// Removals come first, and from the leaves up, since a file may take the name of a directory.
	for _, change := range slices.Backward(changes) {
		if change.Kind != vfs.Removed {
			continue
		}
		if change.IsDir && tree.Holds(change.Path.Dir(), change.Path.Base()) && !tree.Has(change.Path) {
			continue // A directory stays while it leads to a generated file.
		}
		if err := os.RemoveAll(m.Path(change.Path).OS()); err != nil {
			return err
		}
	}
	for _, change := range changes {
		var err error
		switch {
		case change.Kind == vfs.Removed:
		case change.IsDir:
			err = os.MkdirAll(m.Path(change.Path).OS(), 0o700)
		default:
			err = writeFile(m.Path(change.Path), tree.File(change.Path), m.held.File(change.Path))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// writeFile replaces the old file, which may be nil.
func writeFile(path fspath.Abs, file, old *vfs.File) error {
	perm := fs.FileMode(0o600)
	if file.Executable {
		perm = 0o700
	}
	err := os.WriteFile(path.OS(), []byte(file.Content), perm)
	if errors.Is(err, fs.ErrNotExist) {
		err = errors.Join(os.MkdirAll(path.Dir().OS(), 0o700), os.WriteFile(path.OS(), []byte(file.Content), perm))
	}
	if err == nil && old != nil && old.Executable != file.Executable {
		return os.Chmod(path.OS(), perm)
	}
	return err
}
