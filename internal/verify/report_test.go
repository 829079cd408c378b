package verify

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"shadowlens/internal/api"
	"shadowlens/internal/patch"
	"shadowlens/internal/testenv"
)

const returnsOne = "def one():\n    return 1\n"

func newSuite(t *testing.T, tests string) *fixture {
	testenv.NeedsTools(t, "pytest")
	s := newFixture(t, "pytest -q --tb=line")
	testenv.WriteFile(t, s.root+"/lib.py", returnsOne)
	testenv.WriteFile(t, s.root+"/test_lib.py", "import pytest\nfrom lib import one\n"+tests)
	return s
}

func returning(value string) []patch.Change {
	return []patch.Change{{OldPath: "lib.py", NewPath: "lib.py", Old: []byte(returnsOne), New: []byte("def one():\n    return " + value + "\n")}}
}

func TestHundredsOfFailuresMakeAShortReportAndASmallMessage(t *testing.T) {
	s := newSuite(t, `
@pytest.mark.parametrize("n", range(150))
def test_old(n):
    pytest.fail("old", pytrace=False)

@pytest.mark.parametrize("n", range(250))
def test_many(n):
    if one() != 1:
        pytest.fail("not one", pytrace=False)

@pytest.mark.parametrize("text", ["x" * 5000])
def test_last(text):
    assert one() == 1, text
`)
	run := s.verify(Request{Changes: returning("2"), Affected: true})
	report := Report(run)
	contains(t, report, "with 251 new failures", "Failed before the patch too (150): ", ", and 140 more\n",
		"not one`, and 249 more with this message", "`test_last[xxx", "by file: `test_lib.py` 251", "[truncated ")
	if len(report) > 2000 {
		t.Errorf("the report has %d bytes:\n%s", len(report), report)
	}
	if tests := TestsOf(run); len(tests.Broken) != 251 || len(tests.FailedBefore) != 150 || len(tests.Broken[250].ID) < 5000 {
		t.Errorf("the JSON has %d broken and %d old failures, or has cut an id", len(tests.Broken), len(tests.FailedBefore))
	}

	sent, err := json.Marshal(s.last())
	testenv.Must(t, err)
	var received api.Run
	testenv.Must(t, json.Unmarshal(sent, &received))
	command := received.Commands()[0]
	isLast := func(f api.TestFailure) bool { return strings.HasPrefix(f.Test, "test_last") }
	if len(command.Failures) != maxFailures || !slices.ContainsFunc(command.Failures, isLast) || strings.Contains(string(sent), "test_old") {
		t.Errorf("editors get %d failures, without the last test or with an old one", len(command.Failures))
	}
	if command.Counts.Broken != 251 || command.Counts.FailedBefore != 150 {
		t.Errorf("editors get the counts %+v", command.Counts)
	}
}

func TestAWholeRunThatOnlyOldFailuresFailSaysSo(t *testing.T) {
	s := newSuite(t, "def test_old():\n    assert one() == 5\n")
	report := Report(s.verify(Request{Changes: returning("+1")}))
	contains(t, report, "verify: FAILED", "No failing test is new.", "Failed before the patch too (1): `test_lib.py::test_old`", "exit 1", "1 failed in")
	if strings.Contains(report, "  - `test_lib.py") {
		t.Errorf("the old failure is listed as the patch's:\n%s", report)
	}
	contains(t, Report(s.verify(Request{})), "\nRoot: "+s.root+"\n\n## demo", "  - `test_lib.py:4` `test_old` `assert 1 == 5`")
}

func TestAnOldFailureThatStopsTheRunnerIsNeitherBlamedNorReassuring(t *testing.T) {
	s := newSuite(t, "def test_one():\n    assert one() == 1\n")
	testenv.WriteFile(t, s.root+"/test_absent.py", "import absent\n")
	contains(t, Report(s.verify(Request{Changes: returning("2")})), "verify: FAILED", "one may be hidden")

	testenv.WriteFile(t, s.root+"/conftest.py", "import absent\n")
	run := s.verify(Request{Changes: returning("2"), Affected: true})
	contains(t, Report(run), "verify: FAILED", "one may be hidden", "No module named 'absent'")
	if failures := run.Commands()[0].Failures; len(failures) > 0 {
		t.Errorf("the patch is blamed for %v", failures)
	}
}

func TestProgressFollowsARunnersSteps(t *testing.T) {
	commands := []api.Command{{Text: "true", Status: api.Passed}, {Text: "pytest", Status: api.Running}}
	run := &api.Run{Status: api.Running, Affected: true, Profiles: []api.Profile{{Name: "python", Commands: commands}}}
	for _, c := range []struct {
		step api.Progress
		want string
	}{
		{api.Progress{}, "python: pytest"},
		{api.Progress{Message: "recording"}, "python: recording"},
		{api.Progress{Message: "recording", Done: 3, Total: 40}, "python: recording, 3 of 40"},
	} {
		commands[1].Step = c.step
		if got := Step(run); got != (api.Progress{Message: c.want, Done: 1, Total: 2}) {
			t.Errorf("got %+v, want %q", got, c.want)
		}
	}
	contains(t, Report(run), "; now recording, 3 of 40", "the same directory, patch and tests")
}
