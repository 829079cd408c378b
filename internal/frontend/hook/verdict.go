package hook

import (
	"context"
	"fmt"
	"slices"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/finding"
	"shadowlens/internal/frontend/judge"
	"shadowlens/internal/frontend/summary"
)

// note takes down what a verdict has to tell.
func (r *run) note(ctx context.Context, v *judge.Verdict) {
	r.isUnfinished = r.isUnfinished || v.IsUnfinished
	for _, broken := range v.BrokenSettings {
		r.add(1, broken.From(r.event.dirs[0]))
	}
	for _, gap := range v.Gaps {
		r.gaps = append(r.gaps, gap.From(r.event.dirs[0]))
	}
	for _, p := range v.Parts {
		if failure := p.Result.Unanswered(); failure != nil {
			r.addFailure(ctx, failure, p.Request.AlreadyApplied)
		}
		r.addGaps(ctx, p)
	}
	r.gaps = append(r.gaps, lists.Map(v.Faults, error.Error)...)
	for _, p := range v.Answered() {
		r.addFindings(ctx, p)
	}
}

func (r *run) addFindings(ctx context.Context, p *judge.Part) {
	effect := p.Result.Effect
	if r.event.moment != atStop {
		dropUnused(effect)
	}
	blocking := r.unreported(p.Workspace, summary.Blocking(effect.Introduced))
	r.add(len(blocking), r.describe(p.Workspace, p.Result, blocking)...)
	r.introduced = append(r.introduced, r.problemKeys(p.Workspace, blocking)...)
	r.fixed = append(r.fixed, r.problemKeys(p.Workspace, effect.Fixed)...)
	r.addLate(ctx, p)
	r.addHelp(p.Workspace, p.Result)
	r.addFormatting(p.Workspace, p.Result)
	r.addMentions(p.Workspace, p.Result)
}

// unreported returns the findings that no other check of this event has given, and remembers them.
func (r *run) unreported(w judge.Workspace, findings []finding.Finding) []finding.Finding {
	fresh := slices.DeleteFunc(findings, func(f finding.Finding) bool { return r.reported[w.Identify(f)] })
	for _, f := range fresh {
		r.reported[w.Identify(f)] = true
	}
	return fresh
}

// addLate tells of each problem once, although an edit may be checked both before and after it is made.
func (r *run) addLate(ctx context.Context, p *judge.Part) {
	for _, line := range r.describe(p.Workspace, p.Result, summary.Blocking(p.Result.Effect.Late)) {
		if !slices.Contains(r.problems, line) && r.isFirst(ctx, "late "+line) {
			r.late = append(r.late, line)
		}
	}
}

func (r *run) describe(w judge.Workspace, result *api.Result, findings []finding.Finding) (lines []string) {
	for _, f := range summary.SevereFirst(summary.Sample(result, findings)) {
		place := r.shown(w.Root.Join(f.File)) + ":" + positionOf(f, result.Effect)
		f.Message = joinLines(f.Message)
		lines = append(lines, summary.FindingLine(place, f))
	}
	return lines
}

// positionOf gives a notebook's finding by its cell, since a model sees and edits the cells, and never the JSON.
func positionOf(f finding.Finding, effect *api.Effect) string {
	at, isInCell := effect.Cells[f.ID]
	switch {
	case !isInCell:
		return fmt.Sprintf("%d:%d", f.Range.StartLine, f.Range.StartColumn)
	case at.ID == "":
		return fmt.Sprintf("cell %d:%d:%d", at.Cell, at.Line, at.Column)
	default:
		return fmt.Sprintf("cell %d (id %s):%d:%d", at.Cell, at.ID, at.Line, at.Column)
	}
}

func (r *run) addFailure(ctx context.Context, failure *api.Failure, applied bool) {
	switch {
	case failure.Code == api.BreaksConfig:
		r.add(1, failure.Detail)
	case failure.Code == api.PatchRejected && !applied:
		// The client will say that the edit does not fit. If it makes it fit, a later event checks the result.
		r.misfit = true
	default:
		r.succeeded(ctx, fmt.Errorf("%s: %w", summary.Title(failure.Kind()), failure))
	}
}

// addGaps leaves out the files of other languages, of which a hook never speaks.
func (r *run) addGaps(ctx context.Context, p *judge.Part) {
	var shown []api.Gap
	for _, gap := range p.Result.NotChecked {
		gap.Repeated = gap.Repeated && p.Result.Failure != nil // a hook shows few notes
		if gap.Late || gap.File == "" && r.hasTold(ctx, gap) {
			continue
		}
		if gap.File != "" {
			path := p.Root.Join(gap.File)
			if !r.covers(path) {
				continue
			}
			gap.File = fspath.Rel(r.shown(path))
		}
		shown = append(shown, gap)
	}
	r.gaps = append(r.gaps, summary.GapLines(shown, summary.MaxNamed)...)
	r.gaps = append(r.gaps, r.judge.Doubts(p, r.event.dirs[0], r.event.moment == atStop)...)
}

// hasTold reports whether an earlier edit of the turn has told of a checker that does not run. A stop tells it again.
func (r *run) hasTold(ctx context.Context, gap api.Gap) bool {
	if r.event.moment == atStop {
		return false
	}
	return !r.isFirst(ctx, fmt.Sprintf("gap\x00%s\x00%s", gap.Checker, gap.Reason))
}

func (r *run) add(count int, problems ...string) {
	r.count += count
	r.problems = append(r.problems, problems...)
}
