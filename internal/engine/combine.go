package engine

import (
	"cmp"
	"errors"
	"slices"

	"shadowlens/internal/admit"
	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/check"
	"shadowlens/internal/finding"
)

// outcome is how one checker's part of a job ended.
type outcome struct {
	check.Result
	lane *lane
	spec check.Spec
	err  error
	// isPartial says that the checker ran out of time, but that what it has found introduced by then holds.
	isPartial bool
}

func (o outcome) status() api.CheckStatus {
	return api.CheckStatus{
		Tool: o.spec.Name, Kind: o.spec.Kind, Reason: o.Reason, Version: o.Version,
		Required:  o.Required || o.err != nil,
		Completed: o.Required && o.err == nil,
	}
}

// gather fills in a raw result, and returns the failure that decides, if any checker failed.
// What the others have found stays in the result. It has no effect only if a failure left no answer at all.
func gather(result *api.Result, job *check.Job, outcomes []outcome) error {
	deciding := mostSevere(outcomes)
	var finished []outcome
	var foundSoFar []finding.Finding
	for _, o := range outcomes {
		result.Checks = append(result.Checks, o.status())
		result.Commands = append(result.Commands, o.Commands...)
		result.Notes = append(result.Notes, o.Notes...)
		if o.err == nil {
			finished = append(finished, o)
			result.NotChecked = append(result.NotChecked, o.Gaps...)
			continue
		}
		if o.isPartial {
			foundSoFar = append(foundSoFar, o.Introduced...)
		}
		reason := admit.Classify(o.err).Detail
		result.NotChecked = append(result.NotChecked,
			api.Gap{Checker: o.spec.Name, Reason: reason, Repeated: reason == admit.Classify(deciding).Detail})
	}
	result.Notes = append(result.Notes, unreadable(job)...)
	checkers := lists.Filter(finished, func(o outcome) bool { return o.spec.Kind != api.KindFormat })
	answered := slices.ContainsFunc(checkers, func(o outcome) bool { return o.Required || len(o.Introduced) > 0 })
	if deciding != nil && !answered && len(foundSoFar) == 0 {
		return deciding
	}

	missed := uncovered(job, checkers)
	result.Effect = combine(finished)
	result.Effect.Introduced = append(result.Effect.Introduced, foundSoFar...)
	result.Effect.NoneCovered = len(missed) > 0 && len(missed) == len(job.Changed)
	reasons := unverified(finished)
	for _, path := range missed {
		reasons[path] = cmp.Or(reasons[path], whyUncovered(job, path, outcomes))
	}
	for _, path := range job.Touched(func(path fspath.Abs) bool { return reasons[path] != "" }) {
		result.NotChecked = append(result.NotChecked, api.Gap{File: job.After.Rel(path), Reason: reasons[path]})
	}
	return deciding
}

// reviewed returns what is left of some findings when the checkers have reviewed them.
func reviewed(findings []finding.Finding, outcomes []outcome) []finding.Finding {
	findings = slices.Clone(findings)
	for _, o := range outcomes {
		if o.Review != nil && o.err == nil {
			findings = o.Review(findings)
		}
	}
	return findings
}

// mostSevere returns the failure that decides, or nil if there is none. A panic comes first, so that it gets reported.
func mostSevere(outcomes []outcome) error {
	rank := func(err error) int {
		if errors.Is(err, check.ErrPanic) {
			return -1
		}
		return admit.Classify(err).Kind().Precedence()
	}
	var worst error
	for _, o := range outcomes {
		if o.err != nil && (worst == nil || rank(o.err) < rank(worst)) {
			worst = o.err
		}
	}
	return worst
}

// combine adds up the checkers' results.
func combine(finished []outcome) *api.Effect {
	widths := []api.Scope{api.ScopeChangedFiles, api.ScopeReachable, api.ScopeWorkspace}
	effect := &api.Effect{Scope: api.ScopeChangedFiles}
	checked := map[fspath.Abs]bool{}
	for _, o := range finished {
		effect.Introduced = append(effect.Introduced, o.Introduced...)
		effect.Fixed = append(effect.Fixed, o.Fixed...)
		effect.SafeFixes = append(effect.SafeFixes, o.SafeFixes...)
		effect.UnresolvedImporters = append(effect.UnresolvedImporters, o.UnresolvedImporters...)
		if o.OuterImports != nil {
			effect.OuterImports = o.OuterImports
		}
		for _, path := range o.Checked {
			checked[path] = true
		}
		if slices.Index(widths, o.Scope) > slices.Index(widths, effect.Scope) {
			effect.Scope = o.Scope
		}
	}
	effect.FilesChecked = len(checked)
	return effect
}
