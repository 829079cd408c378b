package engine

import (
	"maps"
	"slices"
	"strings"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/check"
)

// uncovered returns the changed files for which no checker answers.
func uncovered(job *check.Job, finished []outcome) []fspath.Abs {
	covered := map[fspath.Abs]bool{}
	for _, o := range finished {
		for _, path := range slices.Concat(o.Checked, o.Covered) {
			covered[path] = true
		}
		for _, f := range slices.Concat(o.Introduced, o.Fixed) {
			// Findings also go when the patch makes a checker skip their file. Advice may be about a file that nothing checks.
			if path := job.Root.Join(f.File); o.Skipped[path] == "" && f.Blocks() {
				covered[path] = true
			}
		}
	}
	return job.Touched(func(path fspath.Abs) bool { return !covered[path] })
}

// whyUncovered says why no checker looked at a changed file, in the checkers' own words if they have any.
func whyUncovered(job *check.Job, path fspath.Abs, outcomes []outcome) string {
	var reasons []string
	for _, o := range outcomes {
		if reason, ok := o.Skipped[path]; ok && o.err == nil {
			reasons = append(reasons, string(o.spec.Name)+": "+reason)
		}
	}
	switch {
	case len(reasons) > 0:
		return strings.Join(reasons, "; ")
	case mostSevere(outcomes) != nil:
		return "covered by no checker that finished"
	case job.Files.Covers(path.Base()):
		return "left out by the checkers' settings or by the mode"
	default:
		return "no checker reads this kind of file"
	}
}

// unverified returns, by file, why changed requirements went unchecked.
func unverified(finished []outcome) map[fspath.Abs]string {
	reasons := map[fspath.Abs]string{}
	for _, o := range finished {
		maps.Copy(reasons, o.Unverified)
	}
	for _, o := range finished {
		if o.spec.Kind == api.KindDependency {
			maps.DeleteFunc(reasons, func(path fspath.Abs, _ string) bool { return slices.Contains(o.Checked, path) })
		}
	}
	return reasons
}

func unreadable(job *check.Job) []api.Note {
	paths := job.Before.Unreadable()
	if len(paths) == 0 {
		return nil
	}
	first := job.Before.Rel(paths[0])
	return []api.Note{api.Notef("unreadable_files", "%d could not be read and went unchecked, first %s", len(paths), first)}
}
