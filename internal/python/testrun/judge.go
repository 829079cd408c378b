package testrun

import (
	"context"
	"maps"
	"slices"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/python/testrun/record"
	"shadowlens/internal/python/testrun/recorder"
)

// verdicts sorts the tests that failed with a change.
type verdicts struct {
	broken, failedBefore, flaky []*record.Test
	// needFile holds those that fail on their own on both sides, and pass among the others.
	needFile []*record.Test
}

// A trial runs failed tests again, with and without the change, before it blames the change.
type trial struct {
	*session
	// first is the pass in which they failed.
	first *pass
	// before is nil if its files can no longer be had. Then only a test that passes again is cleared.
	before *state
	// recorded holds the outcomes without the change, if any are known.
	recorded map[string]*record.Test
	limits   limits

	verdicts
	// passedOnce holds the tests that have also passed with the change.
	passedOnce map[string]bool
}

// largeSuite is the number of tests from which a whole run counts as long.
const largeSuite = 1000

// A round is one way to run failed tests again.
type round struct {
	request func(failed []*record.Test) recorder.Request
	// canClear says that the round runs at least what the first pass ran. In any other, a test may pass for lack of an earlier one.
	canClear bool
	// isRepeat says that the first pass has made this round with the change already, for the tests that it ran twice.
	isRepeat bool
	// isLong says that the round runs the whole of a large suite.
	isLong bool
	// isConfirmed says that the failures need no second run with the change.
	isConfirmed bool
}

// sameRequest returns the first pass's request, for a run that only checks outcomes.
func (t *trial) sameRequest() recorder.Request {
	same := t.first.request
	same.Record = false
	same.KeepGoing = true
	return same
}

// aloneRound runs the failed tests and no others.
func (t *trial) aloneRound() round {
	return round{request: func(failed []*record.Test) recorder.Request { return t.alone(t.sameRequest(), failed) }}
}

// rounds starts with the cheapest. A test may depend on those before it, so one that is left in doubt runs among more of them.
func (t *trial) rounds() []round {
	same := t.sameRequest()
	inFiles := round{request: func(failed []*record.Test) recorder.Request { return t.withFiles(t.alone(same, failed), failed) }}
	isLong := max(len(t.recorded), len(t.first.Collected)) >= largeSuite
	whole := round{canClear: true, isLong: isLong, request: func([]*record.Test) recorder.Request {
		return recorder.Request{KeepGoing: true, Imports: same.Imports, Compiles: same.Compiles}
	}}
	switch {
	case same.Partial:
		return []round{
			{isRepeat: true, request: func([]*record.Test) recorder.Request { return same }},
			{canClear: true, request: func(failed []*record.Test) recorder.Request { return t.withFiles(same, failed) }},
			whole,
		}
	case t.recorded != nil:
		return []round{t.aloneRound(), inFiles, whole}
	default: // Without a record, nothing would show that a test fails only for being alone.
		return []round{inFiles, whole}
	}
}

func (t *trial) judge(ctx context.Context, failures []*record.Test) (_ verdicts, err error) {
	t.passedOnce = map[string]bool{}
	t.limits.factor *= 2
	if failures, err = t.judgeHangs(ctx, failures); err != nil {
		return verdicts{}, err
	}
	for _, r := range t.rounds() {
		if len(failures) == 0 {
			break
		}
		// The verdict stands, and one more name is not worth several whole runs.
		if r.isLong && len(t.broken) > 0 {
			t.broken = append(t.broken, failures...)
			return t.verdicts, nil
		}
		if failures, err = t.runRound(ctx, r, failures); err != nil {
			return verdicts{}, err
		}
	}
	t.failedBefore = append(t.failedBefore, failures...)
	return t.verdicts, nil
}

// judgeHangs tries the tests that hang on their own, and returns the failures that are left to judge.
// Once the change is to blame for a hang, any wider run would hang again, so the other failures get only the narrowest round.
func (t *trial) judgeHangs(ctx context.Context, failures []*record.Test) (left []*record.Test, err error) {
	hung := t.limits.newHangs(failures)
	if len(hung) == 0 || t.recorded == nil {
		return failures, nil
	}
	others := slices.DeleteFunc(slices.Clone(failures), func(test *record.Test) bool { return slices.Contains(hung, test) })
	alone := t.aloneRound()
	alone.isConfirmed = len(hung) >= confirmingHangs
	brokenBefore := len(t.broken)
	if left, err = t.runRound(ctx, alone, hung); err != nil || len(t.broken) == brokenBefore {
		return append(left, others...), err
	}
	doubtful, err := t.runRound(ctx, t.aloneRound(), others)
	t.broken = slices.Concat(t.broken, left, doubtful)
	return nil, err
}

// runRound makes one round on both sides, and returns the tests that it leaves in doubt.
func (t *trial) runRound(ctx context.Context, r round, failing []*record.Test) (doubtful []*record.Test, err error) {
	request := r.request(failing)
	// Chance can make a test fail once with the change and pass once without, so one that has had both outcomes must do both twice.
	times := 1
	if slices.ContainsFunc(failing, func(test *record.Test) bool { return t.passedOnce[test.ID] }) {
		times = 2
	}
	for i := 0; i < times && !r.isConfirmed; i++ {
		var passing []*record.Test
		if failing, passing, err = t.runWith(ctx, request, failing, r.isRepeat); err != nil {
			return nil, err
		}
		for _, test := range passing {
			switch {
			case !r.canClear:
				t.passedOnce[test.ID] = true
				doubtful = append(doubtful, test)
			case t.passedOnce[test.ID] || !t.first.request.Partial:
				t.flaky = append(t.flaky, test)
			default:
				t.needFile = append(t.needFile, test)
			}
		}
	}
	for i := 0; i < times && len(failing) > 0 && t.before != nil; i++ {
		without, err := t.runOn(ctx, t.before, "running the failed tests without the change", request, t.limits)
		if err != nil {
			return nil, err
		}
		failing = slices.DeleteFunc(slices.Clone(failing), func(test *record.Test) bool {
			switch {
			case !without.test(test).Failed() && without.Repeats[test.ID] != record.Failed:
				return false
			case t.isOld(without, test):
				t.failedBefore = append(t.failedBefore, test)
			default:
				doubtful = append(doubtful, test)
			}
			return true
		})
	}
	t.broken = append(t.broken, failing...)
	return doubtful, nil
}

// isOld reports whether a failure without the change can be believed. A test may also fail for lack of an earlier one.
func (t *trial) isOld(without *pass, test *record.Test) bool {
	switch {
	case test.Subject == record.Import || collectionFailure(&without.Record, test) != nil:
		return true
	case t.recorded == nil:
		return !t.passedOnce[test.ID]
	default:
		return t.recorded[test.ID].Failed()
	}
}

// runWith runs a request with the change, unless the first pass has repeated the tests already.
// A test that does not run counts as failing.
func (t *trial) runWith(
	ctx context.Context, request recorder.Request, tests []*record.Test, isRepeat bool,
) (failing, passing []*record.Test, err error) {
	outcome := func(test *record.Test) record.Outcome { return t.first.Repeats[test.ID] }
	if slices.ContainsFunc(tests, func(test *record.Test) bool { return !isRepeat || outcome(test) == "" }) {
		with, err := t.runOn(ctx, t.final, "running the failed tests again", request, t.limits)
		if err != nil {
			return nil, nil, err
		}
		outcome = func(test *record.Test) record.Outcome {
			switch again := with.test(test); {
			case again != nil:
				return again.Outcome
			case test.Subject != record.OneTest && !with.isCutShort: // The runner reports these only when they fail.
				return record.Passed
			default:
				return record.Failed
			}
		}
	}
	for _, test := range tests {
		if outcome(test) == record.Failed {
			failing = append(failing, test)
		} else {
			passing = append(passing, test)
		}
	}
	return failing, passing, nil
}

// known returns the tests of both sides.
func (t *trial) known() []*record.Test {
	return slices.AppendSeq(slices.Clone(t.first.Tests), maps.Values(t.recorded))
}

// alone returns a request for some tests and no others.
func (t *trial) alone(request recorder.Request, tests []*record.Test) recorder.Request {
	ids := map[string]bool{}
	for _, test := range tests {
		ids[test.ID] = true
	}
	request.Partial = true
	request.Files = filesOf(tests)
	request.Skip = nil
	for _, test := range t.known() {
		if !ids[test.ID] && (request.Files == nil || slices.Contains(request.Files, test.File)) {
			request.Skip = append(request.Skip, test.ID)
		}
	}
	return request
}

// withFiles widens a request to the whole files of some tests.
func (t *trial) withFiles(request recorder.Request, tests []*record.Test) recorder.Request {
	files := lists.Map(tests, func(test *record.Test) fspath.Rel { return test.File })
	request.Repeat = nil
	inFiles := map[string]bool{}
	for _, test := range t.known() {
		inFiles[test.ID] = slices.Contains(files, test.File)
	}
	request.Skip = slices.DeleteFunc(slices.Clone(request.Skip), func(id string) bool { return inFiles[id] })
	return request
}

// filesOf returns the files to collect for some tests, or nil if that takes all.
func filesOf(tests []*record.Test) []fspath.Rel {
	files := []fspath.Rel{}
	for _, test := range tests {
		switch {
		case test.Subject == record.Import:
		case test.File == "" || test.Subject == record.WholeRun:
			return nil
		default:
			files = append(files, test.File)
		}
	}
	slices.Sort(files)
	return slices.Compact(files)
}
