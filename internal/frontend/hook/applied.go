package hook

import (
	"cmp"
	"context"
	"os"
	"slices"

	"shadowlens/internal/admit"
	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/base/text"
	"shadowlens/internal/frontend/hook/turn"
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

// checkApplied checks changes that are on disk. Every workspace compares with the state before all of them.
// It returns what each was asked, and has answered.
func (r *run) checkApplied(ctx context.Context, found []turn.Change, depth api.Depth) []*part {
	changes := r.locate(found)
	var roots []fspath.Abs
	for _, c := range changes {
		if r.matters(c.Path) {
			roots = append(roots, c.roots...)
		}
	}
	roots = lists.Union(roots)
	slices.Reverse(roots) // a directory now follows those in it

	var parts []*part
	for _, root := range append(roots, r.otherReaders(changes, roots)...) {
		if p := r.partOf(root, changes); p != nil {
			p.request.Depth = depth
			parts = append(parts, p)
		}
	}
	r.checkParts(ctx, parts, changes)
	return parts
}

// matters is false for an ignore file. What it uncovers was there before.
func (r *run) matters(path fspath.Abs) bool { return r.covers(path) || !r.Files.IsConfig(path.Base()) }

// locate finds the workspaces of each change, and leaves out those that their own does not admit.
func (r *run) locate(found []turn.Change) (changes []change) {
	rootsByDir := map[fspath.Abs][]fspath.Abs{}
	workspaces := map[fspath.Abs]workspace{}
	for _, c := range found {
		dir := c.Path.Dir()
		if rootsByDir[dir] == nil {
			rootsByDir[dir] = r.rootsOf(c)
		}
		roots := rootsByDir[dir]
		if _, opened := workspaces[roots[0]]; !opened {
			workspaces[roots[0]] = r.workspace(roots[0])
		}
		_, err := os.Lstat(c.Path.OS())
		switch isOnDisk := err == nil; {
		case !workspaces[roots[0]].admits(c.Path):
			if r.matters(c.Path) && !r.Files.IsBinary(c.Path.Base()) {
				r.gaps = append(r.gaps, r.shown(c.Path)+" is excluded, secret or linked")
			}
		case c.After.Exists || !isOnDisk: // otherwise it has only gone out of sight
			changes = append(changes, change{c, roots})
		}
	}
	return changes
}

func (r *run) rootsOf(c turn.Change) []fspath.Abs {
	root := c.Tree // A project that is only linked into the tree is not the turn's work.
	if dir := c.Path.Dir(); osutil.RealPath(dir) == dir {
		root = cmp.Or(r.rootOf(dir, c.Tree), root)
	}
	roots := append([]fspath.Abs{root}, project.EnclosingRoots(root, r.home, r.Files)...)
	if c.NewRepository != "" { // its callers are where they were
		roots = append(roots, r.rootsOf(turn.Change{Path: c.NewRepository, Tree: c.Tree})...)
	}
	return roots
}

// otherReaders returns the projects, apart from those that are checked anyway, whose settings name a change outside them.
func (r *run) otherReaders(changes []change, checked []fspath.Abs) (readers []fspath.Abs) {
	seen := map[fspath.Abs]bool{}
	for _, c := range changes {
		for _, dir := range c.Readers {
			if !seen[dir] {
				seen[dir] = true
				readers = append(readers, r.rootOf(dir, c.Tree))
			}
		}
	}
	readers = slices.DeleteFunc(lists.Union(readers), func(root fspath.Abs) bool { return root == "" || slices.Contains(checked, root) })
	if len(readers) > maxReaders {
		const mostNamed = 3
		rest := text.Listed(lists.Map(readers[maxReaders:], r.shown), mostNamed)
		r.gaps = append(r.gaps, rest+" may use files that changed, and too many projects do to check each")
		return readers[:maxReaders]
	}
	return readers
}

// partOf returns what to ask a workspace, or nil if there is nothing.
func (r *run) partOf(root fspath.Abs, changes []change) *part {
	p := &part{workspace: r.workspace(root), request: api.Request{AlreadyApplied: true}}
	var inside, outside []change
	var nested []fspath.Abs
	for _, c := range changes {
		switch {
		case !root.Contains(c.Path):
			outside = append(outside, c)
		case c.root() == root:
			p.isOwn = true
			inside = append(inside, c)
		case c.isSeenFrom(root) && p.admits(c.Path):
			nested = append(nested, c.root())
			inside = append(inside, c)
		}
	}
	edits := seenFrom(root, inside)
	if move, found := admit.FindMove(root, edits, seenFrom(fspath.Top, changes), r.Files); found {
		p.hasMoved = true
		edits = move.Edits
		if doubt := move.Doubt(); doubt != "" {
			r.gaps = append(r.gaps, r.shown(root)+" "+doubt)
		}
	}
	for _, c := range edits {
		if c.Path() == project.SettingsFile && r.breaksSettings(root, c) {
			return nil
		}
	}
	if len(edits) == 0 && (p.hasMoved || len(outside) == 0) {
		return nil
	}
	for _, dir := range lists.Union(nested) {
		if rel, _ := root.Rel(dir); p.nestedOf(rel) == "" {
			p.request.Beyond = append(p.request.Beyond, rel)
		}
	}
	p.request.Changes = edits
	p.request.Outside = seenFrom(fspath.Top, outside)
	return p
}

// seenFrom states changes by their paths from a directory. It returns nil for none.
func seenFrom(dir fspath.Abs, changes []change) (stated []patch.Change) {
	for _, c := range changes {
		rel, _ := dir.Rel(c.Path)
		s := patch.Change{Old: c.Before.Content, OldExecutable: c.Before.Executable, New: c.After.Content, NewExecutable: c.After.Executable}
		if c.Before.Exists {
			s.OldPath = rel
		}
		if c.After.Exists {
			s.NewPath = rel
		}
		stated = append(stated, s)
	}
	return stated
}

// breaksSettings notes a change that leaves the project's settings such that no check can start.
// It also notes new exclusions, since they hold on both sides of a check.
func (r *run) breaksSettings(root fspath.Abs, c patch.Change) bool {
	name := r.shown(root.Join(c.Path()))
	before, oldErr := r.settings.WithProject(c.Old)
	after, newErr := r.settings.WithProject(c.New)
	switch {
	case oldErr != nil:
	case newErr != nil:
		r.add(1, name+" is no longer valid, so nothing else was checked: "+newErr.Error())
		return true
	case !before.HidesSameFiles(after):
		r.gaps = append(r.gaps, name+" changes which files are excluded or secret")
	}
	return false
}
