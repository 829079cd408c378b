package hook

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/finding"
	"shadowlens/internal/frontend/summary"
	"shadowlens/internal/project"
)

// part is what one workspace is asked about an edit or a turn.
type part struct {
	workspace
	request api.Request
	// isOwn says that some of the changes belong to this workspace, and not to the projects in it.
	isOwn bool
	// hasMoved says that the request compares the workspace with the project that it was in another directory.
	hasMoved bool
	// result is nil if no checker has answered.
	result *api.Result
}

// check checks an edit in its workspace, and then in those around it.
func (r *run) check(ctx context.Context, w workspace, request api.Request) {
	own := &part{workspace: w, request: request, isOwn: true}
	r.checkParts(ctx, append([]*part{own}, r.enclosingParts(own)...), nil)
}

// checkParts checks parts, of which an inner one comes before those around it, and notes what is to blame.
// changes are those of all parts, if they are on disk.
func (r *run) checkParts(ctx context.Context, parts []*part, changes []change) {
	var answered []*part
	for i, p := range parts {
		holdsAnswer := slices.ContainsFunc(answered, func(inner *part) bool { return p.Root.Contains(inner.Root) })
		holdsPart := slices.ContainsFunc(parts[:i], func(inner *part) bool { return p.Root.Contains(inner.Root) })
		if !p.isOwn && holdsPart && !holdsAnswer {
			continue // it would only fail in the same way
		}
		if r.ask(ctx, p, len(parts)-i); p.result != nil {
			answered = append(answered, p)
		}
	}
	r.assignBlame(ctx, answered, changes)
	for _, p := range answered {
		effect := p.result.Effect
		if r.event.moment != atStop {
			dropUnused(effect)
		}
		blocking := r.unreported(p.workspace, summary.Blocking(effect.Introduced))
		r.add(len(blocking), r.describe(p.workspace, p.result, blocking)...)
		r.introduced = append(r.introduced, r.sightings(p.workspace, blocking)...)
		r.fixed = append(r.fixed, r.sightings(p.workspace, effect.Fixed)...)
		r.addLate(ctx, p)
		r.addHelp(p.workspace, p.result)
		r.addFormatting(p.workspace, p.result)
		r.addMentions(p.workspace, p.result)
	}
}

// addLate tells of each problem once, although an edit may be checked both before and after it is made.
func (r *run) addLate(ctx context.Context, p *part) {
	for _, line := range r.describe(p.workspace, p.result, summary.Blocking(p.result.Effect.Late)) {
		if !slices.Contains(r.problems, line) && r.isFirst(ctx, "late "+line) {
			r.late = append(r.late, line)
		}
	}
}

// ask checks a part and notes its gaps. waiting counts it and the parts that share the time with it.
func (r *run) ask(ctx context.Context, p *part, waiting int) {
	result, err := r.validate(ctx, p.Root, p.request, waiting)
	if !r.succeeded(ctx, err) {
		return
	}
	if failure := result.Unanswered(); failure != nil {
		r.addFailure(ctx, failure, p.request.AlreadyApplied)
	}
	// What changed in a nested project was judged there.
	result.NotChecked = slices.DeleteFunc(result.NotChecked, func(gap api.Gap) bool {
		return !p.isOwn && len(p.request.Beyond) > 0 || p.nestedOf(gap.File) != ""
	})
	r.addGaps(ctx, p.workspace, result)
	if result.Effect != nil {
		p.result = result
	}
}

func (r *run) validate(ctx context.Context, root fspath.Abs, request api.Request, waiting int) (*api.Result, error) {
	request.Target = api.Target{Caller: api.NewCaller(root, r.Environ), Root: root.OS()}
	request.Author = r.author()
	request.Limit = timeLeft(ctx)
	request.Patience = r.patience(ctx, waiting)
	result, err := r.Validator.Validate(ctx, request, nil)
	r.isUnfinished = r.isUnfinished || err != nil || mayPass(result.Unanswered())
	timedOut := err == nil && result.Failure != nil && result.Failure.Code == api.TimedOut
	if timedOut || errors.Is(context.Cause(ctx), errSlow) {
		r.warm(root) // the check may have ended before it started its checkers
	}
	return result, err
}

func (r *run) author() api.Author {
	return api.Author{ID: "hook:" + r.event.session(), Name: string(r.event.client)}
}

// patience is how long a check waits for a slow checker. An edit does not, unless the answer decides whether it is made.
func (r *run) patience(ctx context.Context, waiting int) time.Duration {
	if r.event.moment == atStop || r.Deny && r.event.moment == beforeEdit {
		return timeLeft(ctx) / time.Duration(waiting)
	}
	return time.Nanosecond
}

// timeLeft is what a check may use of the event's time. The rest is for answering.
func timeLeft(ctx context.Context) time.Duration {
	deadline, _ := ctx.Deadline()
	return time.Until(deadline) * 9 / 10
}

func (r *run) describe(w workspace, result *api.Result, findings []finding.Finding) (lines []string) {
	for _, f := range summary.SevereFirst(summary.Sample(result, findings)) {
		place := r.shown(w.Root.Join(f.File)) + ":" + positionOf(f, result.Effect)
		rule := strings.TrimSpace(string(f.Source) + " " + f.Code)
		lines = append(lines, fmt.Sprintf("%s %s (%s): %s", place, f.Severity, rule, joinLines(f.Message)))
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
func (r *run) addGaps(ctx context.Context, w workspace, result *api.Result) {
	const mostNamed = 3
	var shown []api.Gap
	for _, gap := range result.NotChecked {
		gap.Repeated = gap.Repeated && result.Failure != nil // a hook shows few notes
		if gap.Late || gap.File == "" && r.hasTold(ctx, gap) {
			continue
		}
		if gap.File != "" {
			path := w.Root.Join(gap.File)
			if !r.covers(path) {
				continue
			}
			gap.File = fspath.Rel(r.shown(path))
		}
		shown = append(shown, gap)
	}
	r.gaps = append(r.gaps, summary.GapLines(shown, mostNamed)...)
	for _, note := range result.Notes {
		if note.Code == api.NoteNarrowed || note.Code == api.NoteUnresolvedImporter && r.event.moment == atStop {
			r.gaps = append(r.gaps, note.Text)
		}
		// Such an import may mean code of a project around this one, whose check leaves these files out.
		if note.Code == api.NoteUnresolvedImports && r.event.moment == atStop && r.isNested(w) {
			r.gaps = append(r.gaps, "unresolved imports in "+r.shown(w.Root)+": "+note.Text)
		}
	}
}

func (r *run) isNested(w workspace) bool {
	return len(project.EnclosingRoots(w.Root, r.home, r.Files)) > 0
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

func (r *run) covers(path fspath.Abs) bool { return r.Files.Covers(path.Base()) }

// shown names a file so that the agent can open it from its own directory.
func (r *run) shown(path fspath.Abs) string { return r.event.dirs[0].Display(path) }
