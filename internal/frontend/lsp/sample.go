package lsp

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/patch"
)

// trySample proposes a breaking patch as an agent would, so that a newcomer sees what a verdict looks like.
func (s *server) trySample(ctx context.Context, v *view, t target) error {
	root, err := s.sampleRoot(v, t)
	if err != nil {
		return err
	}
	request := api.Request{Target: s.targetAt(root), Author: api.Author{ID: "sample", Name: "sample"}}
	change, err := s.Setup.Sample(ctx, request.Target)
	if err != nil {
		return fmt.Errorf("no sample patch could be made: %w", err)
	}
	request.Changes = []patch.Change{change}
	result, err := s.Service.Validate(ctx, request, nil)
	if err != nil {
		return fmt.Errorf("the sample patch could not be checked: %w", err)
	}
	if result.Failure != nil {
		return errors.New("the sample patch could not be checked: " + result.Failure.Detail)
	}
	return nil
}

// sampleRoot is the root that a target names, or else the first folder that is a project.
func (s *server) sampleRoot(v *view, t target) (fspath.Abs, error) {
	if t.Root != "" {
		return v.allowedRoot(t.Root)
	}
	if len(v.folders) == 0 {
		return "", errors.New("a sample patch is made from a folder's own code, and no folder is open")
	}
	i := slices.IndexFunc(v.folders, func(f folder) bool { return s.isProject(v, f.path) })
	return v.folders[max(i, 0)].path, nil
}
