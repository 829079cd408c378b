package engine

import (
	"errors"
	"slices"

	"shadowlens/internal/admit"
	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/text"
	"shadowlens/internal/check"
)

// mostSevere returns the failure that decides, or nil if there is none. A panic comes first, so that it gets reported.
func mostSevere(failures []error) error {
	rank := func(err error) int {
		if errors.Is(err, check.ErrPanic) {
			return -1
		}
		return admit.Classify(err).Kind().Precedence()
	}
	var worst error
	for _, err := range failures {
		if err != nil && (worst == nil || rank(err) < rank(worst)) {
			worst = err
		}
	}
	return worst
}

// combine adds up the checkers' results. It also returns the files that any of them looked at.
func combine(results []check.Result) (*api.Effect, map[fspath.Abs]bool) {
	widths := []api.Scope{api.ScopeChangedFiles, api.ScopeReachable, api.ScopeWorkspace}
	effect := &api.Effect{Scope: api.ScopeChangedFiles}
	checked := map[fspath.Abs]bool{}
	for _, result := range results {
		effect.Introduced = append(effect.Introduced, result.Introduced...)
		effect.Fixed = append(effect.Fixed, result.Fixed...)
		effect.SafeFixes = append(effect.SafeFixes, result.SafeFixes...)
		for _, path := range result.Checked {
			checked[path] = true
		}
		if slices.Index(widths, result.Scope) > slices.Index(widths, effect.Scope) {
			effect.Scope = result.Scope
		}
	}
	effect.FilesChecked = len(checked)
	return effect, checked
}

// uncovered names the changed files of a type that no checker reads, so that a pass on the others is not taken for theirs.
// When nothing at all was checked, the result says so by itself.
func uncovered(job *check.Job, checked map[fspath.Abs]bool) []api.Note {
	const mostNamed = 5
	var names []string
	for _, path := range job.Changed {
		if !checked[path] && !job.Files.Covers(path.Base()) && !job.Files.IsBinary(path.Base()) {
			names = append(names, job.Root.Display(path))
		}
	}
	if len(names) == 0 || len(checked) == 0 {
		return nil
	}
	return []api.Note{api.Notef("not_checked", "no checker covers %s", text.Listed(names, mostNamed))}
}

func unreadable(job *check.Job) []api.Note {
	paths := job.Before.Unreadable()
	if len(paths) == 0 {
		return nil
	}
	return []api.Note{api.Notef("unreadable_files", "%d could not be read and went unchecked, first %s", len(paths), job.Before.Rel(paths[0]))}
}
