package engine

import (
	"testing"
	"time"

	"shadowlens/internal/api"
	"shadowlens/internal/check"
	"shadowlens/internal/finding"
	"shadowlens/internal/vfs"
)

// ownChecker is a type checker that the project configures.
func ownChecker(name string) *fakeChecker {
	checker := newFake(name)
	checker.spec.Kind = api.KindType
	checker.spec.IsConfigured = func(*vfs.Snapshot) bool { return true }
	return checker
}

// unaskedChecker blocks beside the project's own only for a line that starts with "use".
func unaskedChecker(name string) *fakeChecker {
	checker := newFake(name)
	checker.spec.Kind = api.KindType
	checker.unasked = &check.Unasked{
		BlocksAlone:  func(finding.Finding) bool { return true },
		BlocksBeside: func(f finding.Finding) bool { return f.Message[:3] == "use" },
	}
	return checker
}

func TestAnUnaskedCheckerAdvisesWhileTheProjectsOwnAnswer(t *testing.T) {
	absent := ownChecker("absent")
	absent.onCheck = func(*fakeSession, *check.Job) error { return &check.NotRunError{Reason: "it is not installed"} }
	unused := ownChecker("unused")
	unused.spec.IsConfigured = func(*vfs.Snapshot) bool { return false }
	for _, c := range []struct {
		name, line       string
		others           []check.Checker
		blocking, listed int
	}{
		{"alone", "dislike", []check.Checker{unused}, 1, 1},
		{"beside another", "dislike", []check.Checker{ownChecker("own")}, 0, 1},
		{"a broken use", "use dislike", []check.Checker{ownChecker("own")}, 1, 1},
		{"a use that both see", "use own dislike", []check.Checker{ownChecker("own")}, 1, 2},
		{"one cannot run", "dislike", []check.Checker{ownChecker("own"), absent}, 1, 1},
	} {
		result := newFixture(t, append(c.others, unaskedChecker("dislike"))...).insert(c.line)
		blocking := 0
		for _, f := range result.Effect.Introduced {
			if f.Blocks() {
				blocking++
			}
		}
		if blocking != c.blocking || len(result.Effect.Introduced) != c.listed || result.Failure != nil {
			t.Errorf("%s: got %+v and the failure %v", c.name, result.Effect.Introduced, result.Failure)
		}
	}
}

// slowChecker answers once for each value that is sent to the channel.
func slowChecker() (*fakeChecker, chan struct{}) {
	checker, proceed := ownChecker("todo"), make(chan struct{})
	checker.spec.Slow = true
	checker.onCheck = func(*fakeSession, *check.Job) error {
		<-proceed
		return nil
	}
	return checker, proceed
}

func TestWhatASlowCheckerFindsComesWithTheNextAnswer(t *testing.T) {
	slow, proceed := slowChecker()
	f := newFixture(t, slow, unaskedChecker("dislike"))
	f.request.Patience = time.Nanosecond
	first := f.insert("todo: dislike")
	if first.Decision() != api.ApplyPatch || len(first.NotChecked) != 1 || !first.NotChecked[0].Late {
		t.Errorf("got %s with the gaps %+v", first.Decision(), first.NotChecked)
	}
	proceed <- struct{}{}
	close(proceed)

	f.request.Patience = 0
	if late := f.insert("todo: dislike").Effect.Late; len(late) != 1 || late[0].Source != "todo" {
		t.Errorf("the next answer has %+v", late)
	}
	if late := f.insert("todo: dislike").Effect.Late; len(late) > 0 {
		t.Errorf("the answer after that has %+v", late)
	}
}

func TestASlowFormattersAdviceComesWithTheNextAnswerToo(t *testing.T) {
	slow, proceed := slowChecker()
	slow.spec.Kind = api.KindFormat
	f := newFixture(t, slow, newFake("other"))
	f.request.Patience = time.Nanosecond
	f.insert("todo: wrap")
	proceed <- struct{}{}
	close(proceed)

	f.request.Patience = 0
	if late := f.insert("todo: wrap").Effect.Late; len(late) != 1 || late[0].Blocks() {
		t.Errorf("the next answer has %+v", late)
	}
}

func TestAGateThatCannotWaitForASlowCheckerLetsTheUnaskedOneBlock(t *testing.T) {
	slow, proceed := slowChecker()
	defer close(proceed)
	f := newFixture(t, slow, unaskedChecker("dislike"))
	f.request = api.Request{Depth: api.ImportBound, Patience: time.Nanosecond}
	if result := f.insert("dislike"); result.Decision() != api.RevisePatch || len(result.NotChecked) != 1 || result.NotChecked[0].Late {
		t.Errorf("got %s with the gaps %+v", result.Decision(), result.NotChecked)
	}
}

func TestOnlyAFullCheckInTheBackgroundAsksASlowChecker(t *testing.T) {
	slow, proceed := slowChecker()
	f := newFixture(t, slow, newFake("other"))
	f.request = api.Request{Background: true}
	if result := f.insert("todo"); result.Decision() != api.ApplyPatch || len(result.NotChecked) != 1 || !result.NotChecked[0].Late {
		t.Errorf("got %s with the gaps %+v", result.Decision(), result.NotChecked)
	}
	close(proceed)
	f.request.Depth = api.ImportBound
	if result := f.insert("todo"); result.Decision() != api.RevisePatch || len(result.NotChecked) > 0 {
		t.Errorf("the full check gave %s with the gaps %+v", result.Decision(), result.NotChecked)
	}
}
