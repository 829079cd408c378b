package around

import (
	"context"
	"slices"

	"shadowlens/internal/admit"
	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/finding"
	"shadowlens/internal/frontend/judge"
	"shadowlens/internal/patch"
)

// innerAnswer is what a project within the workspace says of its part of the patch.
type innerAnswer struct {
	*api.Result

	root fspath.Abs
	// hasMoved says that the project was compared with its former self, in another directory.
	hasMoved bool
}

// checkInner asks the projects within the workspace that the patch touches.
func (s *search) checkInner(ctx context.Context) error {
	var answers []innerAnswer
	for _, root := range s.innerRoots() {
		req := s.restate(root)
		hasMoved := s.followMove(root, &req)
		if len(req.Changes) == 0 {
			continue
		}
		result, err := s.ask(ctx, root, req)
		if err != nil {
			return err
		}
		answers = append(answers, innerAnswer{result, root, hasMoved})
	}
	for _, answer := range answers {
		if err := s.dropMoved(ctx, answer, answers); err != nil {
			return err
		}
		s.addInner(answer.root, answer.Result)
	}
	return nil
}

// innerRoots returns the projects below the root that hold some of the changes.
func (s *search) innerRoots() (roots []fspath.Abs) {
	if !s.Within {
		return nil
	}
	for _, c := range s.changes {
		for _, rel := range c.Paths() {
			if !s.isCovered(c) {
				continue
			}
			if inner := s.rootOf(rel); inner != s.root && s.root.Contains(inner) {
				roots = append(roots, inner)
			}
		}
	}
	return lists.Union(roots)
}

func (s *search) rootOf(file fspath.Rel) fspath.Abs { return s.Surroundings.RootOf(s.root.Join(file)) }

func (s *search) changesFromTop() []patch.Change {
	changes, _ := admit.Restate(s.changes, s.root, fspath.Top)
	return changes
}

// followMove reports whether a project has moved on disk, and if so has its request compare it with its former self.
func (s *search) followMove(root fspath.Abs, req *api.Request) bool {
	move, found := admit.FindMove(root, req.Changes, s.changesFromTop(), s.Files)
	if !found || !req.AlreadyApplied {
		return false
	}
	req.Changes = move.Edits
	if doubt := move.Doubt(); doubt != "" {
		s.addGap(root, "it "+doubt)
	}
	return true
}

// dropMoved takes out of an answer the findings that code has brought along from another project.
func (s *search) dropMoved(ctx context.Context, answer innerAnswer, all []innerAnswer) error {
	if answer.hasMoved || answer.Effect == nil || len(answer.Effect.Introduced) == 0 {
		return nil
	}
	departed, err := s.departedFromRoot(ctx, answer.root)
	for _, other := range all {
		if other.root != answer.root && other.Effect != nil {
			departed = append(departed, s.ownFromTop(other.root, other.Effect.Fixed)...)
		}
	}
	if err != nil || len(departed) == 0 {
		return err
	}
	arrived := s.ownFromTop(answer.root, answer.Effect.Introduced)
	s.Follow.DropMoved(answer.Effect, s.changesFromTop(), departed, arrived)
	return nil
}

// departedFromRoot returns the findings that have left the workspace's own files.
// That takes another check, since the first has followed them into the inner project.
func (s *search) departedFromRoot(ctx context.Context, inner fspath.Abs) ([]finding.Finding, error) {
	isOwn := func(c patch.Change) bool { return c.OldPath != "" && s.isCovered(c) && s.rootOf(c.OldPath) == s.root }
	if !slices.ContainsFunc(s.changes, isOwn) {
		return nil, nil
	}
	req := s.restate(s.root)
	req.Beyond = []fspath.Rel{s.fromRoot(inner)}
	answer, err := s.ask(ctx, s.root, req)
	if err != nil || answer.Effect == nil {
		return nil, err
	}
	return s.ownFromTop(s.root, answer.Effect.Fixed), nil
}

// ownFromTop returns those of a project's findings that are in no project within it, by paths from the top of the file system.
func (s *search) ownFromTop(root fspath.Abs, findings []finding.Finding) []finding.Finding {
	roots := map[fspath.Rel]fspath.Abs{}
	return judge.FromTop(root, findings, func(file fspath.Rel) bool {
		if roots[file] == "" {
			roots[file] = s.Surroundings.RootOf(root.Join(file))
		}
		return roots[file] == root
	})
}
