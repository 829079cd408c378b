package pyright

import (
	"context"
	"slices"

	"shadowlens/internal/check"
	"shadowlens/internal/finding"
)

// These are what a pull costs before it checks anything, in the lines of side.size. After a reload, pyright parses every library again.
const (
	pullOverhead   = 300
	reloadOverhead = 3000
)

// overhead is what it costs to go from one side to the other, and begin a pull there.
func (c *comparison) overhead() int {
	if c.reloads() {
		return pullOverhead + reloadOverhead
	}
	return pullOverhead
}

// confirm reports whether the doubtful part of a difference shows again when only its functions are checked, on both sides.
func (s *session) confirm(ctx context.Context, job *check.Job, c *comparison) (bool, error) {
	doubtful := c.orderDependent(job)
	if doubtful.Empty() {
		return true, nil
	}
	small := c.around(job, linesOf(doubtful.Fixed), linesOf(doubtful.Introduced))
	if small.before.size()+small.after.size()+c.overhead() >= c.before.size() {
		return false, nil // checking the whole original again costs no more
	}
	if c.scope.narrowed {
		small.useShortcut(s.shortcutFor(small)) // Without their importers, the changed files can often be checked as copies.
	}
	var err error
	small.original, small.patched, err = s.pullBoth(ctx, job, pull{confirming, small.before, nil}, pull{confirming, small.after, nil})
	if err != nil {
		return false, err
	}
	again := small.difference(job)
	return containsAll(again.Introduced, doubtful.Introduced) && containsAll(again.Fixed, doubtful.Fixed), nil
}

func containsAll(sorted, wanted []finding.Finding) bool {
	for _, f := range wanted {
		if _, found := slices.BinarySearchFunc(sorted, f, finding.ByPosition); !found {
			return false
		}
	}
	return true
}

// orderDependent returns the part of the difference that the order of checking could explain.
func (c *comparison) orderDependent(job *check.Job) finding.Difference {
	causes := causesOf(job, c.before.view, c.after.view)
	isCertain := func(f finding.Finding) bool { return !dependsOnInference(f) || causes.missesChangedName(f) }
	all := c.difference(job)
	return finding.Difference{
		Introduced: slices.DeleteFunc(slices.DeleteFunc(all.Introduced, isCertain), causes.explains),
		Fixed:      slices.DeleteFunc(all.Fixed, isCertain),
	}
}
