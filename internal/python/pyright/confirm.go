package pyright

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"shadowlens/internal/check"
	"shadowlens/internal/finding"
)

// pullOverhead is what a pull costs before it checks anything, in the lines of side.size.
const pullOverhead = 300

// confirm reports whether the doubtful part of a difference shows again when only its functions are checked, on both sides.
func (s *session) confirm(ctx context.Context, job *check.Job, c *comparison) (bool, error) {
	doubtful := c.orderDependent(job)
	if doubtful.Empty() {
		return true, nil
	}
	small := c.around(job, linesOf(doubtful.Fixed), linesOf(doubtful.Introduced))
	if small.before.size()+small.after.size()+pullOverhead >= c.before.size() {
		return false, nil // checking the whole original again costs no more
	}
	var err error
	if small.patched, err = s.pull(ctx, job, "Confirming", small.after, nil); err != nil {
		return false, err
	}
	if small.original, err = s.pull(ctx, job, "Confirming", small.before, nil); err != nil {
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

// missingName matches the messages about a member or a parameter that is not there, or not given.
var missingName = regexp.MustCompile(`^(?:Cannot access attribute|Arguments? missing for parameters?|No parameter named) "(\w+)"`)

// orderDependent returns the part of the difference that the order of checking could explain.
func (c *comparison) orderDependent(job *check.Job) finding.Difference {
	declarations := changedDeclarations(job, c.before.view, c.after.view)
	isCertain := func(f finding.Finding) bool {
		if missing := missingName.FindStringSubmatch(f.Message); missing != nil && declarations[missing[1]] != 0 {
			return true
		}
		return !dependsOnInference(f)
	}
	all := c.difference(job)
	return finding.Difference{
		Introduced: slices.DeleteFunc(all.Introduced, isCertain),
		Fixed:      slices.DeleteFunc(all.Fixed, isCertain),
	}
}

// changedDeclarations counts, by name, the functions, classes and parameters that the patch adds, less those that it removes.
// A finding that misses one of them is the patch's doing, in whatever order files are checked:
//
//	-def send(to): ...
//	+def send(to, retries): ...
//	 send("ann")  # Argument missing for parameter "retries"
func changedDeclarations(job *check.Job, before, after *view) map[string]int {
	counts := map[string]int{}
	for _, path := range job.Changed {
		for _, name := range before.module(path).Declared() {
			counts[name]--
		}
		for _, name := range after.module(path).Declared() {
			counts[name]++
		}
	}
	return counts
}

// dependsOnInference is false for the findings that pyright makes from names and files alone.
func dependsOnInference(f finding.Finding) bool {
	switch f.Code {
	case "reportMissingImports", "reportMissingModuleSource", "reportUndefinedVariable":
		return false
	case "reportAttributeAccessIssue":
		return !strings.HasSuffix(f.Message, "is unknown import symbol")
	}
	return true
}
