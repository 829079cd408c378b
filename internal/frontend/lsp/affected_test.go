package lsp_test

import (
	"strings"
	"testing"

	"shadowlens/internal/frontend/lsp/lsptest"
	"shadowlens/internal/testenv"
)

const testOld = "from lib import total\n\n\ndef test_old():\n    assert total(1) == 5\n"

func TestVerifyMarksOnlyTheTestsThatAProposalBreaks(t *testing.T) {
	testenv.NeedsTools(t, "pytest")
	s := newProject(t, lib, pytest)
	s.write(files{"test_old.py": testOld, "test_far.py": "def test_far():\n    pass\n"})
	e := s.editorWithState()
	s.propose(s.diff(files{"lib.py": libOff}))
	awaitRefresh(t, e)
	equal(t, "verify", e.Execute(latest("verify")), "")
	contains(t, e.Message(), "1 failing test · Verify python with the proposal by command line: 0 of 1 command passed, affected tests only (2 of 3), 1 failed before")
	equal(t, "the failures", len(awaitRuns(e, "failed")[0].Failures), 1)
	e.AwaitMarks(s.path("test_lib.py"), assertion)
	equal(t, "the lenses of the old failure", len(e.Lenses(s.path("test_old.py"))), 0)

	whole := e.Lenses(s.path("lib.py"))[5].Command
	equal(t, "the last offer", whole.Title, "Run all tests")
	equal(t, "run all tests", e.Execute(whole), "")
	contains(t, e.Message(), "1 failing test · Verify python with the proposal by command line: 0 of 1 command passed, 1 failed before")
	awaitRuns(e, "failed failed")
	equal(t, "the lenses of a test that both runs fail", len(e.Lenses(s.path("test_lib.py"))), 3)
	equal(t, "the lenses of the old failure", len(e.Lenses(s.path("test_old.py"))), 0)
}

func TestAnAffectedPassStandsBesideAWholeFailure(t *testing.T) {
	testenv.NeedsTools(t, "pytest")
	s := newProject(t, lib, pytest)
	s.write(files{"test_old.py": testOld})
	e := s.editorWithState()
	for _, tests := range []string{"all", "affected"} {
		equal(t, "verify", e.Execute(commandWith(t, "verify", object{"tests": tests})), "")
		e.Message()
	}
	awaitRuns(e, "failed passed")
	equal(t, "the severity", e.AwaitMarks(s.path("test_old.py"), assertion)[0].Severity, 1)
	marker := e.Lenses(s.path("pyproject.toml"))
	contains(t, titles(marker)[0], "✗ 1 failing test · Verify python")
	contains(t, titles(marker)[3], "affected tests only")
	equal(t, "run again", e.Execute(marker[4].Command), "")
	contains(t, e.Message(), "affected tests only")

	s.propose(s.diff(files{"lib.py": strings.Replace(lib, "return price", "return +price", 1)}))
	e.Await("the proposal", func(seen lsptest.Seen) bool { return strings.Contains(string(seen.State), "apply_patch") })
	equal(t, "verify", e.Execute(commandWith(t, "verify", object{"tests": "all"})), "")
	contains(t, e.Message(), "⚠ no new failure · Verify python with the proposal by command line")
	equal(t, "the proposal's failures", len(awaitRuns(e, "failed passed failed")[2].Failures), 0)
}

func TestUnittestsFailuresAndAModulesAreMarked(t *testing.T) {
	testenv.NeedsTools(t, "python3")
	s := newProject(t, lib+"\n\nTAX = 1\n", "python3 -m unittest")
	s.write(files{
		"test_tax.py": "import unittest\n\nfrom lib import TAX\n",
		"test_lib.py": `import unittest

import lib


class Cheap(unittest.TestCase):
    def test_total(self):
        self.assertEqual(lib.total(1), 1)


class Dear(unittest.TestCase):
    def test_total(self):
        self.assertGreater(lib.total(9), 1)
`,
	})
	e := s.editorWithState()
	s.propose(s.diff(files{"lib.py": libOff}))
	awaitRefresh(t, e)
	equal(t, "verify", e.Execute(latest("verify")), "")
	contains(t, e.Message(), "1 failing test, 1 problem")
	awaitRuns(e, "failed")
	contains(t, titles(e.Lenses(s.path("test_lib.py")))[0], "6 ✗ Proposed patch: Cheap.test_total failed: AssertionError: 2 != 1")
	contains(t, titles(e.Lenses(s.path("test_tax.py")))[0], "2 ✗ Proposed patch: test_tax.py failed to load: ImportError")
}
