package lsp

import (
	"context"
	"slices"

	"go.lsp.dev/protocol"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/frontend/turn"
)

// locateTests states a turn's broken tests as a run, or returns nil for none. It reuses a known run of the same tests.
func (s *server) locateTests(t *turn.Shown, known *locatedRun) *locatedRun {
	if len(t.Tests.Broken) == 0 {
		return nil
	}
	if known != nil && known.Started.Equal(t.Stopped) && len(known.failures) == len(t.Tests.Broken) {
		return known
	}
	command := api.Command{Text: "the tests", Failures: lists.Map(t.Tests.Broken, func(test turn.BrokenTest) api.TestFailure {
		if test.File != "" {
			test.File = string(t.Root.RelTo(test.Dir.Resolve(test.File)))
		}
		return test.TestFailure
	})}
	r := &locatedRun{Run: &api.Run{Root: t.Root, Started: t.Stopped, Profiles: []api.Profile{{Commands: []api.Command{command}}}}}
	r.locateFailures(&s.disk)
	return r
}

// mendTests takes tests out of a turn once a later run has passed them, or all that the turn did has been undone.
func (s *server) mendTests(ctx context.Context, v *view, t *turnChanges) {
	isUndone := len(t.own) == 0 && len(t.doubts) == 0 && t.HasChangedFiles()
	passes := func(test turn.BrokenTest) bool {
		return isUndone || slices.ContainsFunc(v.runs, func(r *locatedRun) bool { return r.Started.After(t.Stopped) && r.passes(test) })
	}
	if !slices.ContainsFunc(t.Tests.Broken, passes) {
		return
	}
	if err := t.MendTests(ctx, passes); err != nil {
		s.Log.Debug().Err(err).Msg("the mended tests of a turn could not be noted")
		return
	}
	if isUndone {
		s.dismissRunsOf(ctx, v, t.Shown)
	}
	s.turnsChanged.wake()
}

// dismissRunsOf takes the runs of a turn's stops out of all editors, since they mark the same tests as the turn.
func (s *server) dismissRunsOf(ctx context.Context, v *view, t *turn.Shown) {
	for _, r := range v.runs {
		isDuringTurn := r.Started.After(t.Started) && r.Started.Before(t.Stopped)
		if !isDuringTurn || !r.Affected || r.Patched || !t.Root.Contains(r.Root) {
			continue
		}
		if err := s.Service.Dismiss(ctx, r.ID); err != nil {
			s.Log.Debug().Err(err).Msg("the run of a turn could not be dismissed")
		}
	}
}

// passes reports whether this is a run of all tests of the real tree, in which a test has not failed.
func (r *locatedRun) passes(test turn.BrokenTest) bool {
	n := api.CountTests(r.Commands())
	if !r.ended() || r.Patched || r.Affected || r.Root != test.Dir || n == nil || n.Ran == 0 {
		return false
	}
	mayBeIt := func(f locatedFailure) bool {
		return f.ID == test.ID || f.ID != "" && (f.Test == "" || test.Test == "" && f.File == test.File)
	}
	isWhole := n.Ran == n.Total && n.NotReached == 0 && n.Broken <= len(r.failures)
	return r.Status == api.Passed || isWhole && !slices.ContainsFunc(r.failures, mayBeIt)
}

// markedTests returns a turn's broken tests without those that a run, or an earlier turn, marks already.
func (v *view) markedTests(t *shownTurn) *locatedRun {
	if t.tests == nil {
		return &locatedRun{Run: &api.Run{}}
	}
	others := slices.DeleteFunc(slices.Clone(v.runs), func(r *locatedRun) bool { return r.Patched })
	for _, earlier := range v.turns[:slices.Index(v.turns, t)] {
		if earlier.tests != nil {
			others = append(others, earlier.tests)
		}
	}
	type mark struct {
		path fspath.Abs
		id   string
	}
	isMarked := map[mark]bool{}
	for _, r := range others {
		for _, f := range r.failures {
			isMarked[mark{f.path, f.ID}] = true
		}
	}
	rest := slices.DeleteFunc(slices.Clone(t.tests.failures), func(f locatedFailure) bool { return isMarked[mark{f.path, f.ID}] })
	return &locatedRun{Run: t.tests.Run, failures: rest}
}

// areTestsOutdated reports whether files may have changed since the turn's tests ran.
func (t *shownTurn) areTestsOutdated() bool { return t.IsActive || t.hasChangedSinceStop }

func (t *shownTurn) describeTest(f locatedFailure) string {
	description := t.prefix() + oneLine(f.description(), maxFailureRunes)
	if t.areTestsOutdated() {
		description += outdatedNote
	}
	return description
}

func (v *view) turnTestDiagnostics(t *shownTurn, add addDiagnostic) {
	v.markFailures(v.markedTests(t).failures, add, func(f locatedFailure, at protocol.Range) protocol.Diagnostic {
		return testDiagnostic(t.describeTest(f), at, !t.areTestsOutdated())
	})
}

func (v *view) turnTestLenses(t *shownTurn, doc document) (lenses []protocol.CodeLens) {
	for _, test := range v.failingTests(v.markedTests(t), doc) {
		title := test.title(t.describeTest(test.first))
		lenses = append(lenses, lensesAt(test.line, v.label(title))...)
		lenses = append(lenses, lensesAt(test.line, v.turnTestCommands(t, "")...)...)
	}
	return lenses
}

// turnTestCommands run all tests of each project with a broken one, since only such a run shows that they pass again.
func (v *view) turnTestCommands(t *shownTurn, suffix string) (commands []protocol.Command) {
	if v.client.noVerify {
		return nil
	}
	dirs := lists.Union(lists.Map(t.Tests.Broken, func(test turn.BrokenTest) fspath.Abs { return test.Dir }))
	for _, dir := range dirs {
		title := "Run the tests again" + suffix
		if len(dirs) > 1 {
			title += " in " + dir.Base()
		}
		commands = append(commands, v.newCommand(title, commandVerify, target{Root: dir.OS(), Tests: api.AllTests}))
	}
	return commands
}
