// Package around checks a patch again in the projects around its workspace, in those within it that the patch touches,
// and in those whose imports of the patched code only their own settings or environment can resolve.
// It serves callers that named no root, and so did not choose to leave those projects out.
//
// Such a caller gets one result and one proposal. Package judge keeps a result for each workspace, for a hook and an editor.
package around

import (
	"context"
	"slices"

	"shadowlens/internal/admit"
	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/config"
	"shadowlens/internal/finding"
	"shadowlens/internal/frontend/judge"
	"shadowlens/internal/patch"
	"shadowlens/internal/project"
)

// maxImporting bounds the projects that are checked only because they may import a change. Each costs a pyright.
const maxImporting = 3

// Service is the part of api.Service that a Validator uses.
type Service interface {
	Validate(ctx context.Context, req api.Request, progress func(api.Progress)) (*api.Result, error)
	Proposal(ctx context.Context, id string) (*api.Proposal, error)
	Publish(ctx context.Context, p *api.Proposal) error
}

// Validator gives one answer for all the projects that a patch bears on.
type Validator struct {
	Service      Service
	Files        project.FileTypes
	Surroundings admit.Surroundings
	// Follow is called only for changes in several projects.
	Follow judge.Follow
	// Within asks for the projects within the workspace too.
	Within bool
}

// Validate is the service's, with what the other projects find. A file outside the workspace has a path that starts with "..".
func (v Validator) Validate(ctx context.Context, req api.Request, progress func(api.Progress)) (*api.Result, error) {
	result, err := v.Service.Validate(ctx, req, progress)
	if err != nil || result.Unanswered() != nil || !req.HasPatch() {
		return result, err
	}
	root, _ := project.Locate(req.Root, req.Caller.Dir, req.Caller.Environ) // it has just been checked
	if root == "" {
		return result, nil
	}
	var outer []fspath.Abs
	if result.Mode != config.Quick {
		outer = v.Surroundings.Around(root)
	}
	if len(outer) == 0 && !v.Within && len(result.Effect.UnresolvedImporters) == 0 {
		return result, nil
	}
	_, changes, err := admit.Fit(req, v.Files)
	if err != nil {
		admit.Fail(result, err) // a file has changed since the check
		return result, nil
	}
	if !slices.ContainsFunc(changes, v.isCovered) {
		return result, nil
	}

	s := &search{Validator: v, merger: merger{root: root, result: result}, request: req, changes: changes, progress: progress}
	s.noteAnswer(root, result)
	if err := s.checkInner(ctx); err != nil {
		return nil, err
	}
	if err := s.checkOuter(ctx, outer); err != nil {
		return nil, err
	}
	if err := s.checkImporting(ctx); err != nil {
		return nil, err
	}
	return result, s.republish(ctx, v.Service)
}

// search is the work on one request, after its own workspace has answered.
type search struct {
	Validator
	merger

	request api.Request
	// changes start at the root.
	changes  []patch.Change
	progress func(api.Progress)
	// asked lists the workspaces that have answered, and importers the files in which they could not follow the patch.
	asked, importers []fspath.Abs
}

func (s *search) checkOuter(ctx context.Context, roots []fspath.Abs) error {
	judged := s.root
	for _, outer := range roots {
		req := s.restate(outer)
		if len(req.Changes) == 0 {
			continue
		}
		if nested, _ := outer.Rel(judged); !s.Surroundings.IsPartOf(judged, outer) {
			req.Beyond = []fspath.Rel{nested}
		}
		answer, err := s.ask(ctx, outer, req)
		if err != nil {
			return err
		}
		if s.addOuter(outer, req.Beyond, answer) {
			judged = outer
		}
	}
	return nil
}

// checkImporting asks the projects that may reach the patch in a way of their own, such as extraPaths or an editable install.
func (s *search) checkImporting(ctx context.Context) error {
	if s.result.Mode == config.Quick {
		return nil
	}
	roots := lists.Union(lists.Map(s.importers, s.Surroundings.RootOf))
	roots = slices.DeleteFunc(roots, func(root fspath.Abs) bool { return slices.Contains(s.asked, root) || root.Contains(s.root) })
	for i, root := range roots {
		if i >= maxImporting {
			s.addGap(root, "it may import what changed, and too many projects do to check each")
			continue
		}
		answer, err := s.ask(ctx, root, s.restate(root))
		if err != nil {
			return err
		}
		s.addCallers(root, answer, func(finding.Finding) bool { return true })
	}
	return nil
}

func (s *search) ask(ctx context.Context, root fspath.Abs, req api.Request) (*api.Result, error) {
	answer, err := s.Service.Validate(ctx, req, s.progress)
	if err == nil {
		s.noteAnswer(root, answer)
	}
	return answer, err
}

func (s *search) noteAnswer(root fspath.Abs, answer *api.Result) {
	s.asked = append(s.asked, root)
	if answer.Effect != nil {
		s.importers = append(s.importers, lists.Map(answer.Effect.UnresolvedImporters, root.Join)...)
	}
}

func (v Validator) isCovered(c patch.Change) bool {
	return v.Files.Covers(c.OldPath.Base()) || v.Files.Covers(c.NewPath.Base())
}

// restate returns the request for another workspace, without the changes that it excludes.
func (s *search) restate(other fspath.Abs) api.Request {
	req := s.request
	req.Root = other.OS()
	inside, outside := admit.Restate(s.changes, s.root, other)
	inside = slices.DeleteFunc(inside, func(c patch.Change) bool { return !s.Surroundings.Admits(other, other.Join(c.Path())) })
	_, outsideBoth := admit.Restate(req.Outside, fspath.Top, other)
	return api.Request{
		Target:         req.Target,
		Author:         req.Author,
		Changes:        inside,
		Outside:        append(outside, outsideBoth...),
		Without:        req.Without,
		AlreadyApplied: req.AlreadyApplied,
		Mode:           string(s.result.Mode),
		Depth:          req.Depth,
		Unpublished:    true,
	}
}
