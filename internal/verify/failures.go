package verify

import (
	"slices"

	"shadowlens/internal/api"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/text"
)

const (
	// maxFailures bounds a command's Failures, which go to every editor with each step of the run.
	maxFailures = 200
	// maxNameBytes and maxMessageBytes bound what is shown of one broken test. A parameter can make an id of any length.
	maxNameBytes    = 200
	maxMessageBytes = 400
	// maxExplained is the most broken tests whose tracebacks the end of the output can be expected to hold.
	maxExplained = 3
)

// finish makes an ended command fit to be shown: redacted, bounded, and with no failure that was there before.
func (s shell) finish(c *api.Command) {
	if c.Status != api.Failed {
		c.Tail = nil
		c.Truncated = false
	}
	c.Failures = s.cleanFailures(c.Failures)
	tests := c.Tests
	if tests == nil {
		return
	}
	for _, list := range []*[]api.TestFailure{&tests.Broken, &tests.FailedBefore, &tests.Fixed, &tests.Flaky, &tests.NewlySkipped, &tests.Deleted} {
		*list = s.cleanFailures(*list)
	}
	tests.Untested = lists.Map(tests.Untested, func(f api.Function) api.Function {
		return api.Function{Name: s.clean(f.Name), File: s.clean(f.File), Line: f.Line}
	})
	tests.WhyAll = s.clean(tests.WhyAll)
	c.Counts = tests.Counts()

	switch {
	case c.FailsWithNothingNew():
		c.Failures = nil
	case listsBrokenTests(*c):
		c.Failures = lists.Map(sampleFailures(c.Failures), shortened)
		if s.plan.affected && !tailExplains(tests) {
			c.Tail = nil
			c.Truncated = c.Log != ""
		}
	}
}

func (s shell) cleanFailures(failures []api.TestFailure) (cleaned []api.TestFailure) {
	for _, f := range failures {
		f.ID = s.clean(f.ID)
		f.Test = s.clean(f.Test)
		f.File = s.clean(f.File)
		f.Message = s.clean(f.Message)
		cleaned = append(cleaned, f)
	}
	return cleaned
}

// listsBrokenTests reports whether a command's Failures come from its runner's events, and not from its output.
func listsBrokenTests(c api.Command) bool {
	return c.Tests != nil && len(c.Failures) > 0 && c.Failures[0].ID != ""
}

// tailExplains reports whether the end of the output is likely to be about the broken tests, and about no others.
// It is also all there is to know of a failure that has no file.
func tailExplains(tests *api.Tests) bool {
	if slices.ContainsFunc(tests.Broken, func(f api.TestFailure) bool { return f.File == "" }) {
		return true
	}
	return len(tests.Broken) <= maxExplained && len(tests.FailedBefore)+len(tests.Flaky) == 0
}

// sampleFailures returns at most maxFailures. If it must leave some out, the many cases of one test do not crowd out the other tests.
func sampleFailures(failures []api.TestFailure) []api.TestFailure {
	if len(failures) <= maxFailures {
		return failures
	}
	var firsts, rest []api.TestFailure
	place := func(f api.TestFailure) api.TestFailure { return api.TestFailure{File: f.File, Line: f.Line} }
	for _, cases := range grouped(failures, place) {
		firsts = append(firsts, cases[0])
		rest = append(rest, cases[1:]...)
	}
	return slices.Concat(firsts, rest)[:maxFailures]
}

func shortened(f api.TestFailure) api.TestFailure {
	f.ID = text.ClipJSON(f.ID, maxNameBytes)
	f.Test = text.ClipJSON(f.Test, maxNameBytes)
	f.Message = text.ClipJSON(f.Message, maxMessageBytes)
	return f
}

// grouped puts the failures with equal keys together, in the order in which the keys first come.
func grouped[K comparable](failures []api.TestFailure, key func(api.TestFailure) K) (groups [][]api.TestFailure) {
	places := map[K]int{}
	for _, f := range failures {
		place, known := places[key(f)]
		if !known {
			place = len(groups)
			places[key(f)] = place
			groups = append(groups, nil)
		}
		groups[place] = append(groups[place], f)
	}
	return groups
}
