package judge

import (
	"cmp"
	"context"
	"slices"

	"shadowlens/internal/admit"
	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/frontend/turn"
	"shadowlens/internal/patch"
	"shadowlens/internal/project"
)

// maxReaders bounds the projects that are checked only because their settings name a change. Each costs a pyright.
const maxReaders = 2

// change is a file that differs on disk.
type change struct {
	turn.Change
	// roots holds the file's workspace, and then those around that.
	roots []fspath.Abs
}

func (c change) root() fspath.Abs { return c.roots[0] }

// isSeenFrom reports whether a workspace around the file's own takes it in. It does not take in a worktree that only lies there.
func (c change) isSeenFrom(outer fspath.Abs) bool {
	if slices.Contains(c.roots, outer) {
		return true
	}
	top, inRepository := project.RepositoryTop(c.root())
	return outer.Contains(c.root()) && (!inRepository || top.Contains(outer))
}

// Applied checks changes that are on disk. Every workspace compares with the state before all of them.
func (j *Judge) Applied(ctx context.Context, found []turn.Change, depth api.Depth) *Verdict {
	v := &Verdict{}
	changes := j.locate(v, found)
	var roots []fspath.Abs
	for _, c := range changes {
		if j.matters(c.Path) {
			roots = append(roots, c.roots...)
		}
	}
	roots = lists.Union(roots)
	slices.Reverse(roots) // a directory now follows those in it

	var parts []*Part
	for _, root := range append(roots, j.otherReaders(v, changes, roots)...) {
		if p := j.partOf(v, root, changes); p != nil {
			p.Request.Depth = depth
			parts = append(parts, p)
		}
	}
	j.checkParts(ctx, v, parts, changes)
	return v
}

// matters is false for an ignore file. What it uncovers was there before.
func (j *Judge) matters(path fspath.Abs) bool {
	return j.Files.Covers(path.Base()) || !j.Files.IsConfig(path.Base())
}

// locate finds the workspaces of each change, and leaves out those that their own does not admit.
func (j *Judge) locate(v *Verdict, found []turn.Change) (changes []change) {
	rootsByDir := map[fspath.Abs][]fspath.Abs{}
	workspaces := map[fspath.Abs]Workspace{}
	for _, c := range found {
		dir := c.Path.Dir()
		if rootsByDir[dir] == nil {
			rootsByDir[dir] = j.rootsOf(c)
		}
		roots := rootsByDir[dir]
		if _, opened := workspaces[roots[0]]; !opened {
			workspaces[roots[0]] = j.Open(roots[0])
		}
		switch {
		case !workspaces[roots[0]].Admits(c.Path):
			if j.matters(c.Path) && !j.Files.IsBinary(c.Path.Base()) {
				v.addGap("is excluded, secret or linked", c.Path)
			}
		case c.After.Exists || !osutil.Exists(c.Path): // otherwise it has only gone out of sight
			changes = append(changes, change{c, roots})
		}
	}
	return changes
}

func (j *Judge) rootsOf(c turn.Change) []fspath.Abs {
	root := c.Tree // A project that is only linked into the tree is not the turn's work.
	if dir := c.Path.Dir(); osutil.RealPath(dir) == dir {
		root = cmp.Or(j.RootOf(dir, c.Tree), root)
	}
	roots := append([]fspath.Abs{root}, project.EnclosingRoots(root, j.Home, j.Files)...)
	if c.NewRepository != "" { // its callers are where they were
		roots = append(roots, j.rootsOf(turn.Change{Path: c.NewRepository, Tree: c.Tree})...)
	}
	return roots
}

// otherReaders returns the projects, apart from those that are checked anyway, whose settings name a change outside them.
func (j *Judge) otherReaders(v *Verdict, changes []change, checked []fspath.Abs) (readers []fspath.Abs) {
	seen := map[fspath.Abs]bool{}
	for _, c := range changes {
		for _, dir := range c.Readers {
			if !seen[dir] {
				seen[dir] = true
				readers = append(readers, j.RootOf(dir, c.Tree))
			}
		}
	}
	readers = slices.DeleteFunc(lists.Union(readers), func(root fspath.Abs) bool { return root == "" || slices.Contains(checked, root) })
	if len(readers) > maxReaders {
		v.addGap("may use files that changed, and too many projects do to check each", readers[maxReaders:]...)
		return readers[:maxReaders]
	}
	return readers
}

// partOf returns what to ask a workspace, or nil if there is nothing.
func (j *Judge) partOf(v *Verdict, root fspath.Abs, changes []change) *Part {
	p := &Part{Workspace: j.Open(root), Request: api.Request{AlreadyApplied: true}}
	var inside, outside []change
	var nested []fspath.Abs
	for _, c := range changes {
		switch {
		case !root.Contains(c.Path):
			outside = append(outside, c)
		case c.root() == root:
			p.isOwn = true
			inside = append(inside, c)
		case c.isSeenFrom(root) && p.Admits(c.Path):
			nested = append(nested, c.root())
			inside = append(inside, c)
		}
	}
	edits := seenFrom(root, inside)
	if move, found := admit.FindMove(root, edits, seenFrom(fspath.Top, changes), j.Files); found {
		p.hasMoved = true
		edits = move.Edits
		if doubt := move.Doubt(); doubt != "" {
			v.addGap(doubt, root)
		}
	}
	for _, c := range edits {
		if c.Path() == project.SettingsFile && j.breaksSettings(v, root, c) {
			return nil
		}
	}
	if len(edits) == 0 && (p.hasMoved || len(outside) == 0) {
		return nil
	}
	for _, dir := range lists.Union(nested) {
		if rel, _ := root.Rel(dir); p.nestedOf(rel) == "" {
			p.Request.Beyond = append(p.Request.Beyond, rel)
		}
	}
	p.Request.Changes = edits
	p.Request.Outside = seenFrom(fspath.Top, outside)
	return p
}

// seenFrom states changes by their paths from a directory. It returns nil for none.
func seenFrom(dir fspath.Abs, changes []change) (stated []patch.Change) {
	for _, c := range changes {
		rel, _ := dir.Rel(c.Path)
		stated = append(stated, c.As(rel))
	}
	return stated
}

// breaksSettings notes a change that leaves the project's settings such that no check can start.
// It also notes new exclusions, since they hold on both sides of a check.
func (j *Judge) breaksSettings(v *Verdict, root fspath.Abs, c patch.Change) bool {
	path := root.Join(c.Path())
	before, oldErr := j.Settings.WithProject(c.Old)
	after, newErr := j.Settings.WithProject(c.New)
	switch {
	case oldErr != nil: // they were broken before the change
	case newErr != nil:
		predicate := "is no longer valid, so nothing else was checked: " + newErr.Error()
		v.BrokenSettings = append(v.BrokenSettings, Remark{[]fspath.Abs{path}, predicate})
		return true
	case !before.HidesSameFiles(after):
		v.addGap("changes which files are excluded or secret", path)
	}
	return false
}
