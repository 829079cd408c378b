package e2e

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"shadowlens/internal/app"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/config"
	"shadowlens/internal/python/pyright"
	"shadowlens/internal/testenv"
	"shadowlens/internal/toolchain"
)

// otherPyright returns the directory of another version's programs, which the Makefile installs and names in a variable.
func otherPyright(t *testing.T, variable string) string {
	t.Helper()
	testenv.SkipIfShort(t)
	dir := os.Getenv(variable)
	if dir == "" {
		t.Fatalf("%s is not set: use make test", variable)
	}
	return dir
}

// usePyright puts a directory first on the fixture's PATH, and sees that its pyright is the one that runs.
func (s *fixture) usePyright(t *testing.T, dir string) {
	t.Helper()
	s.environ = []string{"PATH=" + dir + ":" + os.Getenv("PATH"), "HOME=" + s.top + "/home"}
	tools := toolchain.NewFinder(app.New().Core.Catalog()).Find(s.environ, fspath.Abs(s.root), config.Config{})
	for _, tool := range pyright.Standard().Spec.Package.Tools {
		if path, err := tools.Path(t.Context(), tool); err != nil || !strings.HasPrefix(path, dir) {
			t.Fatalf("%s is %q, and not in %s: %v", tool, path, dir, err)
		}
	}
}

// The answers hold the number of files checked and any fallback, so they also show that this version counts source files as
// we do, and says where its stubs are.
func TestAnEarlierPyrightFromCondaGivesTheSameAnswers(t *testing.T) {
	t.Parallel()
	dir := otherPyright(t, "EARLIER_PYRIGHT_BIN")
	for _, name := range []string{"callers", "stubs", "files"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newFixture(t)
			s.usePyright(t, dir)
			s.play(t, "../../testdata/scenarios/"+name+".txtar")
		})
	}
}

func TestAnEarlierPyrightChecksHiddenDirectoriesOnceAProjectHasItsOwnExclude(t *testing.T) {
	t.Parallel()
	s := newFaultFixture(t)
	s.write(t, "pyrightconfig.json", `{"exclude": ["use*.py"]}`)
	s.write(t, ".tools/use.py", "from lib import f\n\nf(1)\n")
	if answer := render(s.validate(t, s.retype("str"), nil)); !strings.HasPrefix(answer, "apply_patch") {
		t.Errorf("the pinned version leaves .tools out, but the answer is:\n%s", answer)
	}
	s.usePyright(t, otherPyright(t, "EARLIER_PYRIGHT_BIN"))
	if answer := render(s.validate(t, s.retype("str"), nil)); !strings.Contains(answer, "+ .tools/use.py:3:3") || strings.Contains(answer, "lsp_fallback") {
		t.Errorf("want the server's finding in .tools, got:\n%s", answer)
	}
}

func TestAPyrightWithoutPullDiagnosticsIsNeverStartedAsAServer(t *testing.T) {
	t.Parallel()
	s := newFaultFixture(t)
	s.usePyright(t, otherPyright(t, "OLD_PYRIGHT_BIN"))
	s.expectExact(t, true, nil)

	report := s.validate(t, s.retype("int | str"), nil)
	if got := string(report.JSON()); !strings.Contains(got, "has no pull diagnostics") || strings.Contains(got, "--stdio") {
		t.Errorf("want the reason for the fallback, and no run of the server; got %s", got)
	}
	if report.Impact == nil || report.Impact.IntroducedCount != 0 || report.Impact.FixedCount != callers {
		t.Errorf("want %d fixed and none introduced; got:\n%s", callers, render(report))
	}
}

func TestAnOldPyrightThatHidesItsVersionFallsBackToo(t *testing.T) {
	t.Parallel()
	s, dir := newFaultFixture(t), otherPyright(t, "OLD_PYRIGHT_BIN")
	s.usePyright(t, dir)
	s.write(t, "$TOP/bin/pyright-langserver", "#!/bin/sh\nexec '"+dir+"/pyright-langserver' \"$@\"\n")
	s.environ = append(s.environ, s.expand("SHADOWLENS_PYRIGHT_LANGSERVER=$TOP/bin/pyright-langserver"))
	s.expectExact(t, true, nil)
}

func TestAPyrightNewerThanThoseTestedGetsTheImportBound(t *testing.T) {
	t.Parallel()
	for version, want := range map[string]int{pyright.Version: 1, "1.1.999": 2} {
		s := newFixture(t)
		server, err := exec.LookPath("pyright-langserver")
		testenv.Must(t, err)
		s.write(t, "$TOP/bin/pyright", "#!/bin/sh\necho pyright "+version+"\n")
		s.write(t, "$TOP/bin/pyright-langserver", "#!/bin/sh\nexec '"+server+"' \"$@\"\n")
		s.usePyright(t, s.top+"/bin")
		s.write(t, "lib.py", "def size() -> int:\n    return 1\n")
		s.write(t, "use.py", "from lib import size\n\nsize()\n")
		report := s.validate(t, s.request("--- a/lib.py\n+++ b/lib.py\n@@\n-    return 1\n+    return 2\n"), nil)
		if report.Impact == nil || report.Impact.FilesChecked != want {
			t.Errorf("with %s, want %d checked; got:\n%s", version, want, render(report))
		}
	}
}
