package pyright

import (
	"context"
	"fmt"
	"slices"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/check"
	pyrightconfig "shadowlens/internal/python/pyright/config"
	"shadowlens/internal/vfs"
)

// confirmEnvironment fails if the environment is no longer as the views found it.
// Pyright reads packages where they are, and one that is away at that moment hides all that breaks through it.
func (s *session) confirmEnvironment(ctx context.Context, caller check.Env, views ...*view) error {
	for _, v := range views {
		now, err := s.environments.ForCheck(ctx, caller, v.config.Venv)
		if err != nil {
			return err
		}
		samePackages := now.Fingerprint == v.environment.Fingerprint
		if samePackages && slices.Equal(now.Stamps(), v.environmentStamps) {
			continue
		}
		s.packageEdits++ // Pyright keeps its failed lookups, so neither it nor the baseline may serve again.
		failure := v.environment.ChangedFailure()
		if samePackages {
			return fmt.Errorf("%w: %w", check.ErrDisturbed, failure)
		}
		return failure
	}
	return nil
}

// librarySums identifies the configured library paths that lie in the workspace, such as a typeshed.
// Pyright reads them in place and only once, so an edit there calls for a new process.
func (v *view) librarySums() (sums []vfs.Hash) {
	for _, dir := range v.libraries {
		if path := fspath.FromOS(dir); v.config.IsLibrary(path) && v.snapshot.Tree().HasDir(path) {
			sums = append(sums, v.snapshot.Tree().Sum(path))
		}
	}
	return sums
}

// surroundings identifies all that pyright reads in place.
func (v *view) surroundings() string {
	return fmt.Sprint(v.environment.Fingerprint, v.environmentStamps, v.librarySums(), v.standIn(pyrightconfig.AnyMirror))
}
