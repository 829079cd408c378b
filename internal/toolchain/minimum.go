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
	if _, hasMinimum := owner.Minimums[tool]; !hasMinimum {
		return nil
	}
	version, _ := s.Version(ctx, tool)
	return owner.TooOld(tool, version)
}

// TooOld is Set.TooOld for a given version of one of the package's tools.
func (p Package) TooOld(tool Tool, version string) error {
	minimum, ok := p.Minimums[tool]
	if !ok || !IsBefore(version, minimum.Version) {
		return nil
	}
	reason := fmt.Sprintf("version %s has no %s; upgrade %s to %s or later", version, minimum.Feature, p.Name, minimum.Version)
	return &MissingError{Tool: tool, Reason: reason}
}

// MayBeNewer reports whether a version is later than the pinned one, or cannot be read.
func (p Package) MayBeNewer(version string) bool {
	return release(version) == nil || IsBefore(p.Version, version)
}

// IsBefore reports whether a version is known to be older than another.
func IsBefore(version, other string) bool {
	have := release(version)
	return have != nil && slices.Compare(have, release(other)) < 0
}

// release returns the three numbers that a version starts with, or nil.
func release(version string) []int {
	numbers := make([]int, 3)
	if _, err := fmt.Sscanf(version, "%d.%d.%d", &numbers[0], &numbers[1], &numbers[2]); err != nil {
		return nil
	}
	return numbers
}
