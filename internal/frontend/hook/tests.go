package hook

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/base/text"
	"shadowlens/internal/frontend/summary"
	"shadowlens/internal/frontend/turn"
	"shadowlens/internal/patch"
	"shadowlens/internal/trust"
	"shadowlens/internal/verify"
)

const (
	// maxUntested is how long changes that the tests have not judged stay the agent's.
	maxUntested = 12 * time.Hour
	// maxTestedProjects bounds the projects below one root whose tests a stop starts.
	maxTestedProjects = 4
	maxTestIDBytes    = 150

	ranConfined = "The tests ran confined, on a copy: they could write only there, and had no network but loopback."
)

// Tester runs tests in processes that outlive the hook, so that a long run is not wasted.
type Tester interface {
	// Record starts a request, and does not wait for it.
	Record(ctx context.Context, req verify.TurnRequest)
	// Start starts a request. wait must be called, and gives up when ctx ends.
	Start(ctx context.Context, req verify.TurnRequest) (wait func() (verify.Verdict, error))
}

// beginTests notes all files at a prompt, and has their tests recorded while the agent works.
// hasDropped says that the prompt has given up older changes.
func (r *run) beginTests(ctx context.Context, root fspath.Abs, hasDropped bool) error {
	if r.Tester == nil || !r.mayHaveTests(root) {
		return nil
	}
	start, err := verify.OpenStart(r.Environ, root, r.event.session())
	if err != nil {
		return err
	}
	before, judgedAt := start.Load()
	switch {
	case before == nil, r.hasRestartedSince(judgedAt), hasDropped:
	case r.turn.Session().Restarted.Sub(before.Taken) > maxUntested:
		r.notify("the tests never judged an earlier turn, and after a long pause its changes do not count as this turn's")
	default:
		return start.Save(before, false)
	}
	now, err := start.Take(ctx)
	if err != nil {
		return err
	}
	if err := start.Save(now, false); err != nil {
		return err
	}
	// The last stop's run has recorded the state that it left.
	if isNew := before == nil || len(start.Changed(before, now)) > 0; isNew && verify.MayRunUnasked(r.Environ, root) == nil {
		r.Tester.Record(ctx, verify.TurnRequest{Root: root, Session: r.event.session(), Dir: root, OnlyRecord: true})
	}
	start.Prune()
	return nil
}

// hasRestartedSince reports whether a new turn has begun since a verdict, whichever of the session's hooks has begun it.
func (r *run) hasRestartedSince(judgedAt time.Time) bool {
	return !judgedAt.IsZero() && r.turn.Session().Restarted.After(judgedAt)
}

// mayHaveTests spares a directory of another kind the copying of its files. One that a person has trusted is never spared.
func (r *run) mayHaveTests(root fspath.Abs) bool {
	return r.Files.LooksLikeProject(root) || trust.Check(r.Environ, root) == nil
}

// testedRoot holds the runs that a stop has started for one root.
type testedRoot struct {
	start       *verify.Start
	before, now *verify.Snapshot
	runs        []testRun
}

type testRun struct {
	dir  fspath.Abs
	wait func() (verify.Verdict, error)
}

// startTests starts the tests of each project that the turn has changed. The changes are those that the turn's own record shows.
func (r *run) startTests(ctx context.Context, changes []turn.Change) (tested []*testedRoot) {
	if r.Tester == nil {
		return nil
	}
	roots := slices.DeleteFunc(r.agentRoots(), func(root fspath.Abs) bool { return !r.mayHaveTests(root) })
	for _, root := range lists.Union(roots, lists.Map(changes, func(c turn.Change) fspath.Abs { return c.Tree })) {
		t, err := r.compareFiles(ctx, root, changes)
		if err != nil {
			r.testsDidNotRun(cmp.Or(context.Cause(ctx), err).Error())
			continue
		}
		for _, dir := range r.projectsToTest(root, t.start.Changed(t.before, t.now)) {
			if err := verify.MayRunUnasked(r.Environ, dir); err != nil {
				r.testsDidNotRun(err.Error())
				continue
			}
			t.runs = append(t.runs, testRun{dir, r.Tester.Start(ctx, verify.TurnRequest{Root: root, Session: r.event.session(), Dir: dir})})
		}
		tested = append(tested, t)
	}
	return tested
}

func (r *run) testsDidNotRun(reason string) {
	r.addTestGap("the tests did not run: " + reason)
}

func (r *run) addTestGap(gap string) {
	r.gaps = append(r.gaps, gap)
	r.tests.Gaps = append(r.tests.Gaps, r.line(gap))
}

// notifyOfTestGap is addTestGap for what only the person need hear.
func (r *run) notifyOfTestGap(gap string) {
	r.notify(gap)
	r.tests.Gaps = append(r.tests.Gaps, strings.TrimPrefix(r.line(gap), "not checked: "))
}

// compareFiles returns a root's files at the turn's start and now. Where no prompt has noted them, the turn's own record must do.
func (r *run) compareFiles(ctx context.Context, root fspath.Abs, changes []turn.Change) (_ *testedRoot, err error) {
	t := &testedRoot{}
	if t.start, err = verify.OpenStart(r.Environ, root, r.event.session()); err != nil {
		return nil, err
	}
	if t.now, err = t.start.Take(ctx); err != nil {
		return nil, err
	}
	// A prompt notes only the agent's own roots, so another may still have the start of an earlier turn.
	if before, judgedAt := t.start.Load(); before != nil && !r.hasRestartedSince(judgedAt) {
		t.before = before
		return t, nil
	}
	r.addTestGap(fmt.Sprintf("no prompt noted the files of %s, so its tests were not compared across changes to templates or data", root))
	if t.before, err = t.start.Undo(t.now, changesUnder(root, changes)); err != nil {
		return nil, err
	}
	return t, t.start.Save(t.before, false)
}

func changesUnder(root fspath.Abs, changes []turn.Change) (inside []patch.Change) {
	for _, c := range changes {
		if rel, isInside := root.Rel(c.Path); isInside {
			inside = append(inside, c.As(rel))
		}
	}
	return inside
}

// projectsToTest returns the project of each changed file, and the root too if that is a project of its own.
func (r *run) projectsToTest(root fspath.Abs, changed []fspath.Rel) (projects []fspath.Abs) {
	for _, dir := range lists.Union(lists.Map(changed, fspath.Rel.Dir)) {
		own := r.judge.RootOf(root.Join(dir), root)
		if !root.Contains(own) {
			own = root
		}
		projects = append(projects, own)
	}
	isInRoot := func(name string) bool { return osutil.Exists(root.Child(name)) }
	if len(changed) > 0 && slices.ContainsFunc(r.Files.Projects, isInRoot) {
		projects = append(projects, root)
	}
	if projects = lists.Union(projects); len(projects) > maxTestedProjects {
		rest := text.Listed(lists.Map(projects[maxTestedProjects:], r.shown), summary.MaxNamed)
		r.addTestGap("the tests of " + rest + " did not run, since the turn has changed too many projects")
		return projects[:maxTestedProjects]
	}
	return projects
}

// awaitTests notes what the runs find, and moves each start past what they have judged.
// mayGoOn says that a broken turn will have another stop, which must then judge the same changes again.
func (r *run) awaitTests(ctx context.Context, tested []*testedRoot, mayGoOn bool) {
	seen := map[string]bool{}
	for _, t := range tested {
		isJudged := true
		for _, started := range t.runs {
			verdict, err := started.wait()
			if err != nil {
				isJudged = false
				r.noteUnfinished(ctx, err, t.start.LastVerdict(started.dir, t.before))
				continue
			}
			r.noteVerdict(started.dir, verdict, seen)
			r.noteFixed(ctx, started.dir, verdict.Tests.Fixed)
			r.succeeded(context.WithoutCancel(ctx), t.start.ExpireVerdict(started.dir))
			if session := r.turn.Session(); len(verdict.Tests.Broken) > 0 && !session.IsInherited && t.before.Taken.Before(session.Restarted) {
				r.caveats = append(r.caveats, opening+"the tests cover all that no earlier run had judged, so that may include a person's edits")
			}
		}
		next := t.now
		if !isJudged || r.count > 0 && mayGoOn {
			next = t.before
		}
		r.succeeded(context.WithoutCancel(ctx), t.start.Save(next, isJudged))
	}
}

// noteUnfinished is given the last verdict on a part of the same changes.
func (r *run) noteUnfinished(ctx context.Context, err error, earlier verify.Verdict) {
	gap := "the tests are unfinished; they go on in the background, and the next stop judges these changes again"
	if ctx.Err() == nil {
		gap = "the tests are unfinished: " + err.Error()
	}
	r.gaps = slices.Insert(r.gaps, 0, gap)
	r.tests.Gaps = append(r.tests.Gaps, r.line(gap))
	if broken := earlier.Tests.Broken; len(broken) > 0 {
		r.notify("the last run that finished found " + text.Counted(len(broken), "broken test") + ": " + testNames(broken))
	}
}

// noteVerdict passes over the broken tests in seen, since a project and one around it may both run them.
func (r *run) noteVerdict(dir fspath.Abs, v verify.Verdict, seen map[string]bool) {
	if v.Error != "" {
		r.testsDidNotRun(v.Error)
	}
	for _, gap := range v.Gaps {
		r.addTestGap(gap)
	}
	for _, f := range differentFirst(v.Tests.Broken) {
		place := r.shown(dir.Resolve(f.File))
		if f.Line > 0 {
			place += fmt.Sprint(":", f.Line)
		}
		if key := place + " " + f.Test; !seen[key] {
			seen[key] = true
			r.add(1, describeBroken(f, place))
			f.Message = r.line(f.Message)
			r.tests.Broken = append(r.tests.Broken, turn.BrokenTest{TestFailure: f, Dir: dir})
		}
	}
	if len(v.Tests.Broken) > 0 && v.Confined && !slices.Contains(r.help, ranConfined) {
		r.help = append(r.help, ranConfined)
	}
	if old := v.Tests.FailedBefore; len(old) > 0 {
		r.notifyOfTestGap(describeOldFailures(old, v.Confined, r.count == 0))
	}
	if skipped := v.Tests.NewlySkipped; len(skipped) > 0 {
		r.notifyOfTestGap("this turn turned off " + text.Counted(len(skipped), "test") + " that passed before: " + testNames(skipped))
	}
	if deleted := v.Tests.Deleted; len(deleted) > 0 {
		r.notifyOfTestGap("this turn deleted or renamed " + text.Counted(len(deleted), "test") + " that passed before: " + testNames(deleted))
	}
}

// noteFixed tells editors of the tests that an earlier turn may have broken, and that pass again.
func (r *run) noteFixed(ctx context.Context, dir fspath.Abs, fixed []api.TestFailure) {
	r.succeeded(ctx, r.turn.MendTests(context.WithoutCancel(ctx), func(broken turn.BrokenTest) bool {
		return broken.Dir == dir && slices.ContainsFunc(fixed, func(f api.TestFailure) bool { return f.ID == broken.ID })
	}))
}

func describeBroken(f api.TestFailure, place string) string {
	if f.File == "" && f.Test == "" {
		return "broken test run in " + place + ": " + f.Message
	}
	return fmt.Sprintf("%s broken test (%s): %s", place, text.ClipJSON(f.ID, maxTestIDBytes), f.Message)
}

// describeOldFailures leaves out the names beside a block, where they would be taken for the turn's.
func describeOldFailures(old []api.TestFailure, confined, withNames bool) string {
	sentence := "not checked: " + text.Counted(len(old), "test") + " that failed without this turn's changes too"
	if confined {
		sentence += ", perhaps only for being confined, which `shadowlens verify` is not"
	}
	if withNames {
		sentence += ": " + testNames(old)
	}
	return sentence
}

func testNames(tests []api.TestFailure) string {
	return text.Listed(lists.Map(tests, func(f api.TestFailure) string { return f.ID }), summary.MaxNamed)
}

// differentFirst puts one failure with each message ahead of the rest, since only a few are listed.
func differentFirst(failures []api.TestFailure) []api.TestFailure {
	var firsts, rest []api.TestFailure
	messages := map[string]bool{}
	for _, f := range failures {
		if messages[f.Message] {
			rest = append(rest, f)
		} else {
			firsts = append(firsts, f)
		}
		messages[f.Message] = true
	}
	return append(firsts, rest...)
}
