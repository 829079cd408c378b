package toolchain

import (
	"context"
	"fmt"
	"slices"
)

// TooOld returns a *MissingError for a tool that runs but is known to lack what a check needs, and otherwise nil.
// A tool that does not tell its version is given a try.
func (s *Set) TooOld(ctx context.Context, tool Tool) error {
	owner, _ := s.finder.catalog.PackageOf(tool)
	minimum, ok := owner.Minimums[tool]
	if !ok || !s.IsBefore(ctx, tool, minimum.Version) {
		return nil
	}
	version, _ := s.Version(ctx, tool) // it has just been told
	reason := fmt.Sprintf("version %s has no %s; upgrade %s to %s or later", version, minimum.Feature, owner.Name, minimum.Version)
	return &MissingError{Tool: tool, Reason: reason}
}

// MayBeNewer reports whether a tool's version is later than the pinned one, or cannot be told.
func (s *Set) MayBeNewer(ctx context.Context, tool Tool) bool {
	owner, _ := s.finder.catalog.PackageOf(tool)
	version, _ := s.Version(ctx, tool)
	have := release(version)
	return have == nil || slices.Compare(have, release(owner.Version)) > 0
}

// IsBefore reports whether a tool is known to be older than a version.
func (s *Set) IsBefore(ctx context.Context, tool Tool, version string) bool {
	told, _ := s.Version(ctx, tool)
	have := release(told)
	return have != nil && slices.Compare(have, release(version)) < 0
}

// release returns the three numbers that a version starts with, or nil.
func release(version string) []int {
	numbers := make([]int, 3)
	if _, err := fmt.Sscanf(version, "%d.%d.%d", &numbers[0], &numbers[1], &numbers[2]); err != nil {
		return nil
	}
	return numbers
}
