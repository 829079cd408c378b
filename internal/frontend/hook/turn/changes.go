package turn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/base/text"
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

// Changes returns, by path, the files that differ from the turn's start. With an error, they are those that could be compared.
func (t *Turn) Changes(ctx context.Context) (changes []Change, faults error) {
	err := t.share(ctx, func() error {
		var states []state
		states, faults = readStates(t.dir)
		// Where two recorded trees overlap, only the older one is compared, since it was seen before any edit.
		seen := map[fspath.Abs]bool{}
		for _, s := range states {
			found, err := t.compare(ctx, s, seen)
			changes = append(changes, found...)
			faults = errors.Join(faults, err)
		}
		return nil
	})
	slices.SortFunc(changes, func(a, b Change) int { return cmp.Compare(a.Path, b.Path) })
	return changes, errors.Join(faults, err)
}

func (t *Turn) compare(ctx context.Context, s state, seen map[fspath.Abs]bool) ([]Change, error) {
	if _, err := os.Stat(s.Root.OS()); errors.Is(err, fs.ErrNotExist) {
		return nil, nil // as a worktree is, once it has been merged
	}
	now, err := t.scan(ctx, s)
	if err != nil {
		return nil, err
	}
	newCheckouts := slices.DeleteFunc(now.checkouts, func(dir fspath.Abs) bool { return slices.Contains(s.Checkouts, dir) })
	// The files of a new worktree or clone are not the turn's work.
	copies := slices.DeleteFunc(slices.Clone(newCheckouts), func(dir fspath.Abs) bool {
		return slices.Contains(s.Nested, dir) || !isCopy(dir)
	})
	unknown := slices.Concat(now.unreadable, now.oversized, s.Oversized, copies)
	// claim reports whether this tree is the first to compare a file.
	claim := func(rel fspath.Rel) bool {
		path := s.Root.Join(rel)
		if seen[path] || slices.ContainsFunc(unknown, func(dir fspath.Abs) bool { return dir.Contains(path) }) {
			return false
		}
		seen[path] = true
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
		c.Readers = now.names.readersOf(c.Path)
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

// isCopy tells a worktree, a submodule or a clone from a directory in which `git init` was run.
// Only a clone starts with the references of another repository.
func isCopy(checkout fspath.Abs) bool {
	git := checkout.Child(".git")
	references, _ := osutil.ReadFile(git.Child("packed-refs")) // a new repository has none
	return !osutil.IsDir(git) || len(references) > 0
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

// diff returns the paths at which two packs differ.
func (p pack) diff(other pack) (paths []fspath.Rel) {
	for rel, content := range p {
		if otherContent, ok := other[rel]; !ok || otherContent != content {
			paths = append(paths, rel)
		}
	}
	for rel := range other {
		if _, ok := p[rel]; !ok {
			paths = append(paths, rel)
		}
	}
	return paths
}

func (p pack) version(rel fspath.Rel, executables map[fspath.Rel]bool) Version {
	content, exists := p[rel]
	return Version{Exists: exists, Content: []byte(content), Executable: executables[rel]}
}
