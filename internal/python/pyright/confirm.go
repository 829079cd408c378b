package pyright

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"

	"shadowlens/internal/check"
	"shadowlens/internal/finding"
	"shadowlens/internal/python/pyright/narrow"
)

// confirm reports whether the doubtful part of the difference shows again when only its functions are checked, on both sides.
func (c *comparison) confirm(ctx context.Context, job *check.Job, b *backend) (bool, error) {
	difference := c.difference(job)
	doubted := c.doubted(job, difference)
	if doubted.Empty() {
		return true, nil
	}
	small := newComparison(job, c.around(job, doubted), c.width, c.before.view, c.after.view)
	if small.before.size()+small.after.size()+pullOverhead >= c.before.size() {
		return false, nil // pairing the whole scope is no dearer
	}

	var err error
	if small.patched, err = pull(ctx, job, b, "Confirming", small.after, nil); err != nil {
		return false, err
	}
	if small.original, err = pull(ctx, job, b, "Confirming", small.before, nil); err != nil {
		return false, err
	}
	again := small.difference(job)
	recur := func(findings, among []finding.Finding) bool {
		return !slices.ContainsFunc(findings, func(f finding.Finding) bool {
			_, found := slices.BinarySearchFunc(among, f, finding.ByPosition)
			return !found
		})
	}
	return recur(doubted.Introduced, again.Introduced) && recur(doubted.Fixed, again.Fixed), nil
}

// pullOverhead is what a pull costs before it checks anything, in the lines of side.size.
const pullOverhead = 300

// doubted returns the part of a difference that the order of checking could explain.
func (c *comparison) doubted(job *check.Job, difference finding.Difference) finding.Difference {
	respelled := respelledNames(job, c.before.view, c.after.view)
	isSure := func(f finding.Finding) bool {
		if missing := missingName.FindStringSubmatch(f.Message); missing != nil && respelled[missing[1]] {
			return true
		}
		path := job.After.Root() + "/" + string(f.File)
		isRenamed := slices.ContainsFunc(job.Revisions, func(r *finding.Revision) bool { return r.OldFile == f.File || r.NewFile == f.File })
		return !dependsOnInference(f) || c.before.view.files.Has(path) != c.after.view.files.Has(path) && !isRenamed
	}
	remote := difference.Remote(job.Revisions)
	return finding.Difference{Introduced: slices.DeleteFunc(remote.Introduced, isSure), Fixed: slices.DeleteFunc(remote.Fixed, isSure)}
}

// missingName matches the messages about a member or a parameter that is not there, or not given.
var missingName = regexp.MustCompile(`^(?:Cannot access attribute|Arguments? missing for parameters?|No parameter named) "(\w+)"`)

// respelledNames returns the names of the functions, classes and parameters that the patch adds or removes.
// A finding that misses one of them is the patch's doing, in whatever order files are checked.
func respelledNames(job *check.Job, before, after *view) map[string]bool {
	counts := map[string]int{}
	for _, path := range job.Changed {
		for _, name := range before.modules[path].Declared() {
			counts[name]--
		}
		for _, name := range after.modules[path].Declared() {
			counts[name]++
		}
	}
	respelled := map[string]bool{}
	for name, count := range counts {
		respelled[name] = count != 0
	}
	return respelled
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

// around returns the part of the scope that holds some findings.
func (c *comparison) around(job *check.Job, d finding.Difference) narrow.Scope {
	root := job.After.Root() + "/"
	oldLines, newLines, files := map[string][]int{}, map[string][]int{}, map[string]bool{}
	for _, f := range d.Fixed {
		oldLines[root+string(f.File)], files[root+string(f.File)] = append(oldLines[root+string(f.File)], f.Range.StartLine), true
	}
	for _, f := range d.Introduced {
		newLines[root+string(f.File)], files[root+string(f.File)] = append(newLines[root+string(f.File)], f.Range.StartLine), true
	}
	for _, r := range job.Revisions {
		if files[root+string(r.OldFile)] || files[root+string(r.NewFile)] {
			files[root+string(r.OldFile)], files[root+string(r.NewFile)] = true, true
		}
	}
	scope := narrow.Scope{Files: slices.Collect(maps.Keys(files)), Functions: map[string][]narrow.Function{}}
	for path := range files {
		for _, f := range c.scope.Functions[path] {
			f.Reached = slices.ContainsFunc(oldLines[path], func(line int) bool { return compareToLine(f.Before, line) == 0 }) ||
				slices.ContainsFunc(newLines[path], func(line int) bool { return compareToLine(f.After, line) == 0 })
			scope.Functions[path] = append(scope.Functions[path], f)
		}
	}
	return scope
}
