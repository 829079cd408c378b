// Package around checks a patch again in the projects around its workspace, and in those within it that the patch touches.
// It serves callers that named no root, and so did not choose to leave those projects out.
package around

import (
	"context"
	"slices"

	"shadowlens/internal/admit"
	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/config"
	"shadowlens/internal/patch"
	"shadowlens/internal/project"
)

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
	// Within asks for the projects within the workspace too.
	Within bool
}

// Validate is the service's, with what the other projects find. A file outside the workspace has a path that starts with "..".
func (v Validator) Validate(ctx context.Context, req api.Request, progress func(api.Progress)) (*api.Result, error) {
	result, err := v.Service.Validate(ctx, req, progress)
	if err != nil || result.Unanswered() != nil || req.Patch == nil && req.Edits == nil && req.Changes == nil {
		return result, err
	}
	root, _ := project.Locate(req.Root, req.Caller.Dir, req.Caller.Environ) // it has just been checked
	var outer []fspath.Abs
	if result.Mode != config.Quick && root != "" {
		outer = v.Surroundings.Around(root)
	}
	if len(outer) == 0 && (!v.Within || root == "") {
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

	m := &merger{root: root, result: result}
	ask := func(other fspath.Abs, beyond []fspath.Rel) (*api.Result, error) {
		restated := v.restate(req, changes, root, other)
		if len(restated.Changes) == 0 {
			return nil, nil
		}
		restated.Mode = string(result.Mode)
		restated.Beyond = beyond
		return v.Service.Validate(ctx, restated, progress)
	}
	for _, inner := range v.innerRoots(root, changes) {
		answer, err := ask(inner, nil)
		if err != nil {
			return nil, err
		}
		m.addInner(inner, answer)
	}
	judged := root
	for _, other := range outer {
		var beyond []fspath.Rel
		if nested, _ := other.Rel(judged); !v.Surroundings.IsPartOf(judged, other) {
			beyond = append(beyond, nested)
		}
		answer, err := ask(other, beyond)
		if err != nil {
			return nil, err
		}
		if m.addOuter(other, beyond, answer) {
			judged = other
		}
	}
	return result, m.republish(ctx, v.Service)
}

func (v Validator) isCovered(c patch.Change) bool {
	return v.Files.Covers(c.OldPath.Base()) || v.Files.Covers(c.NewPath.Base())
}

// innerRoots returns the projects below a root that hold some of the changes.
func (v Validator) innerRoots(root fspath.Abs, changes []patch.Change) (roots []fspath.Abs) {
	for _, c := range changes {
		for _, rel := range []fspath.Rel{c.OldPath, c.NewPath} {
			if !v.Within || rel == "" || !v.isCovered(c) {
				continue
			}
			if inner := v.Surroundings.RootOf(root.Join(rel)); inner != root && root.Contains(inner) {
				roots = append(roots, inner)
			}
		}
	}
	return lists.Union(roots)
}

// restate returns the request for another workspace, without the changes that it excludes.
func (v Validator) restate(req api.Request, changes []patch.Change, root, other fspath.Abs) api.Request {
	inside, outside := admit.Restate(changes, root, other)
	inside = slices.DeleteFunc(inside, func(c patch.Change) bool { return !v.Surroundings.Admits(other, other.Join(c.Path())) })
	req.Root = other.OS()
	return api.Request{
		Target: req.Target, Author: req.Author, Changes: inside, Outside: outside, Without: req.Without,
		AlreadyApplied: req.AlreadyApplied, Depth: req.Depth, Unpublished: true,
	}
}
