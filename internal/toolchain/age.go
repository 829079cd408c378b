package toolchain

import (
	"context"
	"fmt"
	"slices"
)

// firstPullingPyright is the first version whose language server answers textDocument/diagnostic.
const firstPullingPyright = "1.1.397"

// TooOld returns a *MissingError for a tool that runs but is known to lack what a check needs, and otherwise nil.
// A tool that does not tell its version is given a try.
func (s *Set) TooOld(ctx context.Context, tool Tool) error {
	if tool != PyrightLangserver {
		return nil
	}
	version, _ := s.Version(ctx, tool)
	if have := release(version); have == nil || slices.Compare(have, release(firstPullingPyright)) >= 0 {
		return nil
	}
	reason := fmt.Sprintf("version %s has no pull diagnostics; upgrade pyright to %s or later", version, firstPullingPyright)
	return &MissingError{Tool: tool, Reason: reason}
}

// release returns the three numbers that a version starts with, or nil.
func release(version string) []int {
	numbers := make([]int, 3)
	if _, err := fmt.Sscanf(version, "%d.%d.%d", &numbers[0], &numbers[1], &numbers[2]); err != nil {
		return nil
	}
	return numbers
}
