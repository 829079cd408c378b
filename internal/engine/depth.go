package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"shadowlens/internal/api"
	"shadowlens/internal/finding"
)

func isNarrowed(o outcome) bool { return o.Narrowed && o.err == nil }

// deepenInTime takes the outcomes to the import bound. One that does not get there stays narrowed, and has a note that says so.
func (w *workspace) deepenInTime(ctx context.Context, t *task, outcomes []outcome) []outcome {
	longest := t.Config.RequestTimeout() * 9 / 10
	patience := min(cmp.Or(t.request.Patience, longest), longest)
	ctx, cancel := cancelAt(ctx, t.started.Add(patience))
	defer cancel()

	deepened := slices.Clone(outcomes)
	for i, o := range outcomes {
		if !isNarrowed(o) {
			continue
		}
		deep := w.deepen(ctx, t, o)
		// A failure must not withhold what the narrowed check has found.
		if deep.err == nil || ctx.Err() == nil && len(o.Introduced) == 0 {
			deepened[i] = deep
			continue
		}
		deepened[i].Notes = append(deepened[i].Notes, api.Notef(api.NoteNarrowed,
			"%s checked the code that can see the change, but not all of every file that imports it: %v",
			o.spec.Name, cmp.Or(context.Cause(ctx), deep.err)))
	}
	return deepened
}

// deepen checks again at the import bound. Where that contradicts the narrowed outcome, the checker's model has a hole, which it logs.
func (w *workspace) deepen(ctx context.Context, t *task, narrowed outcome) outcome {
	job := *t.job
	job.Depth = api.ImportBound
	var deep outcome
	if t.request.Limit == 0 {
		deep = narrowed.lane.check(ctx, &job)
	} else {
		deep = narrowed.lane.checkOrLeave(ctx, job)
	}
	deep.Gaps = narrowed.Gaps
	if deep.err == nil && contradicts(deep, narrowed) {
		w.log.Warn().Str("workspace", t.Root.OS()).
			Strs("missed", places(without(deep.Introduced, narrowed.Introduced))).
			Strs("blamed", places(without(narrowed.Introduced, deep.Introduced))).
			Msgf("%s's answer at the import bound contradicts its narrowed answer, and replaces it", deep.spec.Name)
	}
	return deep
}

func contradicts(a, b outcome) bool {
	return len(without(a.Introduced, b.Introduced))+len(without(b.Introduced, a.Introduced)) > 0
}

// without returns those of the findings that the others lack. Both lists are in order of position.
func without(findings, others []finding.Finding) []finding.Finding {
	return slices.DeleteFunc(slices.Clone(findings), func(f finding.Finding) bool {
		_, found := slices.BinarySearchFunc(others, f, finding.ByPosition)
		return found
	})
}

// places names the first few findings. It leaves out their messages, which may quote a secret.
func places(findings []finding.Finding) (list []string) {
	const maxNamed = 10
	for _, f := range findings[:min(len(findings), maxNamed)] {
		list = append(list, fmt.Sprintf("%s:%d %s", f.File, f.Range.StartLine, f.Code))
	}
	return list
}
