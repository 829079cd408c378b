package turn

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/git"
	"shadowlens/internal/project"
)

// Fallback describes the start of a root that no prompt has recorded. It was taken from git.
type Fallback struct {
	Root fspath.Abs
	// Fault says why git could not give it, or is "". The start is then the disk as it was when the root was met.
	Fault string
}

// rewind takes a tree that was met in mid-turn back to what git has, apart from the files that older states hold.
func (t *Turn) rewind(ctx context.Context, s *scanned, older []state) {
	isNew := func(path fspath.Abs) bool {
		return !slices.ContainsFunc(older, func(o state) bool { return o.holds(path) })
	}
	if !isNew(s.Root) {
		return
	}
	p := t.projectOf(s.state)
	isRecorded := func(path fspath.Abs) bool {
		rel, inside := s.Root.Rel(path)
		if !inside || !isNew(path) {
			return false
		}
		if _, isScanned := s.files[rel]; isScanned {
			return true
		}
		isWanted := p.Files.Covers(path.Base()) || p.Files.IsScanned(path.Base())
		return isWanted && !osutil.Exists(path) && p.CheckTarget(rel) == nil
	}
	s.Fallback = &Fallback{Root: s.Root}
	began := t.Session().Began
	for _, dir := range append([]fspath.Abs{s.Root}, s.Checkouts...) {
		committed, err := t.readCommitted(ctx, dir, revisionAt(dir, began), isRecorded)
		s.undo(committed)
		if err != nil && s.Fallback.Fault == "" {
			s.Fallback.Fault = err.Error()
		}
	}
	if len(s.files) == 0 {
		s.Fallback = nil // there is no code to speak of
	}
}

// holds reports whether a comparison with the state takes in a path. It leaves out a worktree or a clone that is newer.
func (s state) holds(path fspath.Abs) bool {
	if !s.Root.Contains(path) {
		return false
	}
	top, found := project.GitTop(path)
	return !found || top.Contains(s.Root) || slices.Contains(s.Checkouts, top) || !isCopy(top)
}

// readCommitted returns a revision's versions of the chosen files that differ on disk, in the checkout that holds dir.
func (t *Turn) readCommitted(
	ctx context.Context, dir fspath.Abs, revision string, isChosen func(fspath.Abs) bool,
) (map[fspath.Abs]Version, error) {
	repository, err := git.Open(dir, t.options.Environ)
	if errors.Is(err, git.ErrNoRepository) {
		return nil, errors.New("it is in no git repository")
	}
	if err != nil {
		return nil, err
	}
	found, err := repository.Since(ctx, revision)
	if err != nil {
		return nil, err
	}
	found = slices.DeleteFunc(found, func(d git.Difference) bool { return d.Opaque() != "" || !isChosen(repository.Top.Join(d.Path)) })
	changes, oversized, err := repository.Read(ctx, found, t.options.Settings.MaxChangedFileBytes)
	if len(oversized) > 0 {
		err = fmt.Errorf("%s is over max_changed_file_bytes", oversized[0])
	}
	versions := map[fspath.Abs]Version{}
	for _, c := range changes {
		versions[repository.Top.Join(c.Path())] = Version{Exists: c.OldPath != "", Content: c.Old, Executable: c.OldExecutable}
	}
	return versions, err
}

// withoutCommitted restates the changes in some checkouts as changes to their HEAD, and leaves out those that are none.
func (t *Turn) withoutCommitted(ctx context.Context, changes []Change, checkouts []fspath.Abs) (kept []Change) {
	affected := map[fspath.Abs]bool{}
	for _, c := range changes {
		top, _ := project.GitTop(c.Path)
		if slices.Contains(checkouts, top) {
			affected[c.Path] = true
		} else {
			kept = append(kept, c)
		}
	}
	if len(affected) == 0 {
		return kept
	}
	for _, top := range checkouts {
		// Begin names the files that this loses.
		committed, _ := t.readCommitted(ctx, top, "HEAD", func(path fspath.Abs) bool { return affected[path] })
		for _, c := range changes {
			if version, differs := committed[c.Path]; differs {
				c.Before = version
				kept = append(kept, c)
			}
		}
	}
	return kept
}
