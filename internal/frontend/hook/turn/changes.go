package turn

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
)

// Change is a file that differs from an earlier version.
type Change struct {
	// Path is absolute, and lies under Tree, the root that was recorded.
	Path, Tree    string
	Before, After Version
}

// Changes returns, by path, the files that differ from the turn's start. With an error, they are those that could be compared.
func (t *Turn) Changes(ctx context.Context) (changes []Change, faults error) {
	err := t.share(ctx, func() error {
		var states []state
		states, faults = readStates(t.dir)
		judged := map[string]bool{} // where trees overlap, the oldest knows best
		for _, s := range states {
			found, err := t.compare(ctx, s, judged)
			changes, faults = append(changes, found...), errors.Join(faults, err)
		}
		return nil
	})
	slices.SortFunc(changes, func(a, b Change) int { return strings.Compare(a.Path, b.Path) })
	return changes, errors.Join(faults, err)
}

func (t *Turn) compare(ctx context.Context, s state, judged map[string]bool) ([]Change, error) {
	if _, err := os.Stat(s.Root); errors.Is(err, fs.ErrNotExist) {
		return nil, nil // as a worktree is, once it has been merged
	}
	now, err := t.scan(ctx, s)
	if err != nil {
		return nil, err
	}
	// The files of a new worktree or clone are not the turn's work.
	unknown := slices.Concat(now.unreadable, slices.DeleteFunc(now.checkouts, func(dir string) bool { return slices.Contains(s.Nested, dir) }))
	judge := func(rel string) bool {
		path := filepath.Join(s.Root, rel)
		if judged[path] || slices.ContainsFunc(unknown, func(dir string) bool { return fspath.Abs(dir).Contains(fspath.Abs(path)) }) {
			return false
		}
		judged[path] = true
		return true
	}

	var changes []Change
	for i, after := range split(now.files) {
		if after.name() == s.Packs[i] {
			continue
		}
		before, err := loadPack(t.packs, s.Packs[i])
		if err != nil {
			return nil, err
		}
		for _, rel := range before.diff(after) {
			if judge(rel) {
				changes = append(changes, Change{Path: filepath.Join(s.Root, rel), Tree: s.Root, Before: before.version(rel), After: after.version(rel)})
			}
		}
	}
	for rel := range now.files {
		judge(rel)
	}
	return changes, nil
}

// diff returns the paths at which two packs differ.
func (p pack) diff(other pack) (paths []string) {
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

func (p pack) version(rel string) Version {
	content, exists := p[rel]
	return Version{Exists: exists, Content: []byte(content)}
}
