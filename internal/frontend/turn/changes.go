package turn

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/base/text"
	"shadowlens/internal/patch"
)

// Change is a file that differs from an earlier version.
type Change struct {
	// Path is absolute, and lies under Tree, the root that was recorded.
	Path, Tree    fspath.Abs
	Before, After Version
	// Readers are the directories whose settings or environment name the file, or a directory that holds it, outside them.
	Readers []fspath.Abs
	// NewRepository is the directory around the file that became a repository during the turn, or "".
	NewRepository fspath.Abs
}

// ChangeOf finds a file's change in a list that is in order of path.
func ChangeOf(changes []Change, path fspath.Abs) (Change, bool) {
	byPath := func(c Change, path fspath.Abs) int { return cmp.Compare(c.Path, path) }
	if i, found := slices.BinarySearchFunc(changes, path, byPath); found {
		return changes[i], true
	}
	return Change{}, false
}

// As states the change as a part of a patch, in which the file has that path.
func (c Change) As(path fspath.Rel) patch.Change {
	stated := patch.Change{Old: c.Before.Content, OldExecutable: c.Before.Executable, New: c.After.Content, NewExecutable: c.After.Executable}
	if c.Before.Exists {
		stated.OldPath = path
	}
	if c.After.Exists {
		stated.NewPath = path
	}
	return stated
}

// Comparison is how the disk differs from a start.
type Comparison struct {
	// Changes are in order of path.
	Changes []Change
	// Fallbacks lists the roots whose start no prompt has recorded.
	Fallbacks []Fallback
	// IsPartial says that some root could not be read, which another try might mend.
	IsPartial bool
	// seen holds the roots as they were read.
	seen []scanned
}

// Digest changes with anything that a check of the comparison would see: the changes, and the installed packages.
func (c Comparison) Digest() string {
	hash := sha256.New()
	for _, change := range c.Changes {
		for _, v := range []Version{change.Before, change.After} {
			fmt.Fprintf(hash, "%q %t %t %d:%s", change.Path, v.Exists, v.Executable, len(v.Content), v.Content)
		}
	}
	for _, s := range c.seen {
		fmt.Fprintf(hash, "%q", s.Installs)
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// Compare compares the disk with the turn's start. It changes nothing. With an error, it has what could be compared.
func (t *Turn) Compare(ctx context.Context) (Comparison, error) {
	return t.compareAll(ctx, func() ([]state, error) { return readStates(t.dir, startKind) })
}

// compareAll calls read under the lock, so that no pack of its states is pruned meanwhile.
func (t *Turn) compareAll(ctx context.Context, read func() ([]state, error)) (c Comparison, faults error) {
	err := t.withLock(ctx, func() error {
		var states []state
		states, faults = read()
		// Where two recorded trees overlap, only the older one is compared, since it was seen before any edit.
		claimed := map[fspath.Abs]bool{}
		for _, s := range states {
			if _, err := os.Stat(s.Root.OS()); errors.Is(err, fs.ErrNotExist) {
				continue // as a worktree is, once it has been merged
			}
			now, err := t.scan(ctx, s)
			if err != nil {
				c.IsPartial = true
				faults = errors.Join(faults, err)
				continue
			}
			c.seen = append(c.seen, s.with(now))
			if s.Fallback != nil {
				c.Fallbacks = append(c.Fallbacks, *s.Fallback)
			}
			found, err := t.compare(s, now, claimed)
			c.Changes = append(c.Changes, found...)
			faults = errors.Join(faults, err)
		}
		return nil
	})
	c.IsPartial = c.IsPartial || err != nil
	slices.SortFunc(c.Changes, func(a, b Change) int { return cmp.Compare(a.Path, b.Path) })
	return c, errors.Join(faults, err)
}

func (t *Turn) compare(s state, now tree, claimed map[fspath.Abs]bool) ([]Change, error) {
	newCheckouts := slices.DeleteFunc(slices.Clone(now.checkouts), func(dir fspath.Abs) bool { return slices.Contains(s.Checkouts, dir) })
	// The files of a new worktree or clone are not the turn's work.
	copies := slices.DeleteFunc(slices.Clone(newCheckouts), func(dir fspath.Abs) bool {
		return slices.Contains(s.Nested, dir) || !isCopy(dir)
	})
	unknown := slices.Concat(now.unreadable, now.oversized, s.Oversized, copies, t.othersWorktrees(s.Worktrees))
	// claim reports whether this tree is the first to compare a file.
	claim := func(rel fspath.Rel) bool {
		path := s.Root.Join(rel)
		if claimed[path] || slices.ContainsFunc(unknown, func(dir fspath.Abs) bool { return dir.Contains(path) }) {
			return false
		}
		claimed[path] = true
		return true
	}

	var changes []Change
	add := func(rel fspath.Rel, before, after pack) {
		if !claim(rel) {
			return
		}
		c := Change{
			Path: s.Root.Join(rel), Tree: s.Root, Before: before.version(rel, s.Executables), After: after.version(rel, now.executables),
		}
		c.Readers = now.named.readersOf(c.Path)
		if i := slices.IndexFunc(newCheckouts, func(dir fspath.Abs) bool { return dir.Contains(c.Path) }); i >= 0 {
			c.NewRepository = newCheckouts[i]
		}
		changes = append(changes, c)
	}
	for i, after := range split(now.files) {
		if after.name() == s.Packs[i] {
			continue
		}
		before, err := loadPack(t.packs, s.Packs[i])
		if err != nil {
			return nil, err
		}
		for _, rel := range before.diff(after) {
			add(rel, before, after)
		}
	}
	for rel := range now.files {
		if s.Executables[rel] != now.executables[rel] {
			add(rel, now.files, now.files) // a file that is still unclaimed has kept its content
		}
		claim(rel)
	}
	return withoutAliases(changes), s.lostInstalls()
}

// lostInstalls returns an error if an installed package has gone. Both sides of a check have the environment as it is now.
func (s state) lostInstalls() error {
	lost := slices.DeleteFunc(slices.Clone(s.Installs), osutil.Exists)
	if len(lost) == 0 {
		return nil
	}
	return fmt.Errorf("it removed, moved or replaced %s, first %s", text.Counted(len(lost), "installed package"), s.Root.Display(lost[0]))
}

// withoutAliases leaves out the changes that only repeat another under a symlink's name.
// A change to the link itself, or to a target outside the tree, stays.
func withoutAliases(changes []Change) []Change {
	originals := map[fspath.Abs]Version{}
	for _, c := range changes {
		originals[c.Path] = c.Before
	}
	return slices.DeleteFunc(changes, func(c Change) bool {
		target := osutil.RealPath(c.Path)
		original, changed := originals[target]
		return target != c.Path && changed && original.Equal(c.Before)
	})
}
