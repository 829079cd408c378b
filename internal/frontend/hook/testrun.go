package hook

import (
	"cmp"
	"context"
	"slices"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/base/text"
	"shadowlens/internal/frontend/summary"
	"shadowlens/internal/frontend/turn"
	"shadowlens/internal/verify"
)

// maxTestedProjects bounds the projects below one root whose tests a stop starts.
const maxTestedProjects = 4

// Tester runs tests in processes that outlive the hook, so that a long run is not wasted.
type Tester interface {
	// Record starts a request, and does not wait for it.
	Record(ctx context.Context, req verify.TurnRequest)
	// Start starts a request. wait must be called, and gives up when ctx ends.
	Start(ctx context.Context, req verify.TurnRequest) (wait func() (verify.Verdict, error))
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
			request := verify.TurnRequest{Root: root, Session: r.event.session(), Dir: dir}
			t.runs = append(t.runs, testRun{dir, r.Tester.Start(ctx, request)})
		}
		tested = append(tested, t)
	}
	return tested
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
	projects = lists.Union(projects)
	if len(projects) > maxTestedProjects {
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
			if len(verdict.Tests.Broken) > 0 {
				r.explainTestStart(t.before)
			}
		}
		next := t.now
		if !isJudged || r.count > 0 && mayGoOn {
			next = t.before
		}
		r.succeeded(context.WithoutCancel(ctx), t.start.Save(next, isJudged))
	}
}
