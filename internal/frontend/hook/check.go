package hook

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/finding"
	"shadowlens/internal/frontend/hook/turn"
	"shadowlens/internal/frontend/summary"
	"shadowlens/internal/patch"
	"shadowlens/internal/project"
)

// checkApplied checks changes that are on disk. It adds them to the request.
func (r *run) checkApplied(ctx context.Context, w workspace, changes []turn.Change, request api.Request) {
	var applied []patch.Change
	for _, change := range changes {
		path := change.Path
		_, err := os.Lstat(path.OS())
		exists := err == nil
		rel, admitted := w.admit(path)
		if !admitted {
			if r.covers(path) {
				r.gaps = append(r.gaps, r.shown(path)+" is excluded, secret or linked")
			}
			continue
		}
		if rel == project.SettingsFile && r.breaksSettings(path, change) {
			return
		}
		c := patch.Change{
			Old: change.Before.Content, OldExecutable: change.Before.Executable,
			New: change.After.Content, NewExecutable: change.After.Executable,
		}
		if change.Before.Exists {
			c.OldPath = rel
		}
		if change.After.Exists {
			c.NewPath = rel
		}
		if change.After.Exists || !exists { // otherwise it has only gone out of sight
			applied = append(applied, c)
		}
	}
	matters := func(c patch.Change) bool { return r.Files.Covers(c.Path().Base()) || r.Files.IsBinary(c.Path().Base()) }
	if slices.ContainsFunc(applied, matters) {
		request.Changes = applied
		request.AlreadyApplied = true
		r.check(ctx, w, request)
	}
}

// breaksSettings notes a change that leaves the project's settings such that no check can start.
// It also notes new exclusions, since they hold on both sides of a check.
func (r *run) breaksSettings(path fspath.Abs, change turn.Change) bool {
	before, oldErr := r.settings.WithProject(change.Before.Content)
	after, newErr := r.settings.WithProject(change.After.Content)
	switch {
	case oldErr != nil:
	case newErr != nil:
		r.add(1, r.shown(path)+" is no longer valid, so nothing else was checked: "+newErr.Error())
		return true
	case !before.HidesSameFiles(after):
		r.gaps = append(r.gaps, r.shown(path)+" changes which files are excluded or secret")
	}
	return false
}

// check checks a patch in its workspace, and then in those around it.
func (r *run) check(ctx context.Context, w workspace, request api.Request) {
	enclosing := enclosingRoots(w.Root, r.home, r.Files)
	request.Patience /= time.Duration(1 + len(enclosing))
	if r.checkIn(ctx, w, request) {
		r.checkEnclosing(ctx, w.Root, enclosing, request)
	}
}

// checkIn checks a patch in one workspace, and reports whether any checker answered.
func (r *run) checkIn(ctx context.Context, w workspace, request api.Request) bool {
	request.Target = api.Target{Caller: api.NewCaller(w.Root, r.Environ), Root: w.Root.OS()}
	request.Author = api.Author{ID: "hook:" + r.event.session(), Name: string(r.event.client)}
	if r.event.moment != atStop {
		request.Patience = r.patience(ctx)
	}
	result, err := r.Validator.Validate(ctx, request, nil)
	if errors.Is(context.Cause(ctx), errSlow) {
		r.warm(w.Root) // the check may have ended before it started its checkers
	}
	if !r.succeeded(ctx, err) {
		return false
	}
	if failure := result.Unanswered(); failure != nil {
		r.addFailure(ctx, failure, request.AlreadyApplied)
	}
	if request.Beyond != "" {
		result.NotChecked = nil // The changed files were judged in their own workspace.
	}
	r.addGaps(ctx, w, result)
	if result.Effect == nil {
		return false
	}
	blocking := r.unreported(w, summary.Blocking(result.Effect.Introduced))
	r.add(len(blocking), r.describe(w, result, blocking)...)
	r.late = append(r.late, r.describe(w, result, summary.Blocking(result.Effect.Late))...)
	r.addHelp(w, result)
	r.addFormatting(w, result)
	return true
}

// patience is how long an edit waits for a slow checker: not at all, unless the answer decides whether the edit is made.
func (r *run) patience(ctx context.Context) time.Duration {
	if r.Deny && r.event.moment == beforeEdit {
		return timeLeft(ctx)
	}
	return time.Nanosecond
}

// timeLeft is what a check may use of the event's time. The rest is for answering.
func timeLeft(ctx context.Context) time.Duration {
	deadline, _ := ctx.Deadline()
	return time.Until(deadline) * 4 / 5
}

func (r *run) describe(w workspace, result *api.Result, findings []finding.Finding) (lines []string) {
	for _, f := range summary.SevereFirst(summary.Sample(result, findings)) {
		place := fmt.Sprintf("%s:%d:%d", r.shown(w.Root.Join(f.File)), f.Range.StartLine, f.Range.StartColumn)
		rule := strings.TrimSpace(string(f.Source) + " " + f.Code)
		lines = append(lines, fmt.Sprintf("%s %s (%s): %s", place, f.Severity, rule, f.Message))
	}
	return lines
}

func (r *run) addFailure(ctx context.Context, failure *api.Failure, applied bool) {
	switch {
	case failure.Code == api.BreaksConfig:
		r.add(1, failure.Detail)
	case failure.Code == api.PatchRejected && !applied:
		// The client will say that the edit does not fit. If it makes it fit, a later event checks the result.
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

func (r *run) isNested(w workspace) bool { return len(enclosingRoots(w.Root, r.home, r.Files)) > 0 }

// hasTold reports whether an earlier edit of the turn has told of a checker that does not run. A stop tells it again.
func (r *run) hasTold(ctx context.Context, gap api.Gap) bool {
	if r.event.moment == atStop {
		return false
	}
	first, err := r.turn.Claim(ctx, fmt.Sprintf("gap\x00%s\x00%s", gap.Checker, gap.Reason))
	return err == nil && !first
}

func (r *run) add(count int, problems ...string) {
	r.count += count
	r.problems = append(r.problems, problems...)
}

func (r *run) covers(path fspath.Abs) bool { return r.Files.Covers(path.Base()) }

// shown names a file so that the agent can open it from its own directory.
func (r *run) shown(path fspath.Abs) string { return r.event.dirs[0].Display(path) }
