package pyright

import (
	"context"
	"errors"
	"slices"

	"shadowlens/internal/check"
	"shadowlens/internal/finding"
)

// soFar returns what is certain of a comparison whose time has run out, with a *check.PartialError.
// If nothing is, it returns only the failure.
func (c *comparison) soFar(ctx context.Context, job *check.Job, failure error) (*comparison, error) {
	if !errors.Is(context.Cause(ctx), check.ErrNoTime) {
		return nil, failure
	}
	// An old finding may have moved between files, so it takes the whole original to say that one is new.
	// With less of it, only what the patch explains is certain.
	hasLess := c.coversForecast && !c.isInOneOrder
	if !hasLess && len(c.before.knownTo(c.original).slices) < len(c.before.slices) {
		return nil, failure
	}
	part := *c
	part.after = c.after.knownTo(c.patched)
	if len(part.after.slices) == 0 {
		return nil, failure
	}
	if hasLess {
		part.dropFromPatched(slices.DeleteFunc(part.difference(job).Introduced, causesOf(job, c.before.view, c.after.view).explains))
	} else if !c.isInOneOrder {
		part.dropFromPatched(part.orderDependent(job).Introduced)
	}
	return &part, &check.PartialError{Checked: len(part.after.slices), Total: len(c.after.slices), Cause: failure}
}

// dropFromPatched takes findings that are in order of position. It leaves the baseline's lists as they are.
func (c *comparison) dropFromPatched(unwanted []finding.Finding) {
	kept := check.ByFile{}
	for path, findings := range c.patched {
		kept[path] = slices.DeleteFunc(slices.Clone(findings), func(f finding.Finding) bool {
			_, found := slices.BinarySearchFunc(unwanted, f, finding.ByPosition)
			return found
		})
	}
	c.patched = kept
}

// knownTo returns the part of a side for which there are findings.
func (s side) knownTo(found check.ByFile) side {
	return s.without(func(cut slice) bool { return !found.Has(cut.path) })
}
