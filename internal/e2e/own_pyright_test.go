package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/python/basedpyright"
	"shadowlens/internal/python/pyright"
	"shadowlens/internal/testenv"
	"shadowlens/internal/trust"
)

const ownSite = ".venv/lib/python3.12/site-packages"

func (s *fixture) link(t *testing.T, name, target string) {
	t.Helper()
	testenv.Must(t, os.MkdirAll(filepath.Dir(s.path(name)), 0o700), os.Symlink(target, s.path(name)))
}

// expectVersion breaks the callers of a fault fixture, and sees which checker says so, and with which note.
func (s *fixture) expectVersion(t *testing.T, name, version, note string) {
	t.Helper()
	report := s.validate(t, s.retype("str"), nil)
	got := string(report.JSON())
	if report.Impact == nil || report.Impact.IntroducedCount < callers || !strings.Contains(got, `{"name":"`+name+`","version":"`+version+`"}`) {
		t.Fatalf("want the findings of %s %s, got %s", name, version, got)
	}
	if !strings.Contains(got, note) || note == "" && slices.ContainsFunc(report.Confidence.Factors, noteID.MatchString) {
		t.Errorf("want the note %q, got %q", note, report.Confidence.Factors)
	}
}

func TestThePyrightOfTheEnvironmentAnswersWhileTheProjectIsTrusted(t *testing.T) {
	t.Parallel()
	s := newFaultFixture(t)
	testenv.MakeVenv(t, s.path(".venv"))
	installed, _ := filepath.Glob(otherPyright(t, "EARLIER_PYRIGHT_BIN") + "/../lib/python3.??/site-packages/pyright*")
	for _, path := range installed {
		s.link(t, ownSite+"/"+filepath.Base(path), path)
	}
	const untrusted = "other_version: the project has pyright 1.1.408"
	s.expectVersion(t, "pyright", pyright.Version, untrusted)
	testenv.Must(t, trust.Grant(s.environ, fspath.Abs(s.root)))
	s.expectVersion(t, "pyright", "1.1.408", "")
	_, err := trust.Revoke(s.environ, fspath.Abs(s.root))
	testenv.Must(t, err)
	s.expectVersion(t, "pyright", pyright.Version, untrusted)
}

func TestAnOldPyrightInNodeModulesAnswersOnItsCommandLine(t *testing.T) {
	t.Parallel()
	s := newFaultFixture(t)
	s.link(t, "node_modules/pyright", otherPyright(t, "OLD_PYRIGHT_BIN")+"/../pyright")
	testenv.Must(t, trust.Grant(s.environ, fspath.Abs(s.root)))
	s.expectVersion(t, "pyright", "1.1.380", "has no pull diagnostics")
}

func TestTheSharedPyrightAnswersForOneThatCannotRun(t *testing.T) {
	t.Parallel()
	s := newFaultFixture(t)
	testenv.Must(t, trust.Grant(s.environ, fspath.Abs(s.root)))
	// The fixture would notice the file, if the script were not confined.
	s.write(t, "node_modules/pyright/package.json", `{"version": "1.1.400"}`)
	s.write(t, "node_modules/pyright/index.js", `require("fs").writeFileSync("$ROOT/written", "")`)
	s.expectVersion(t, "pyright", pyright.Version, "it does not start (Error: E")

	testenv.MakeVenv(t, s.path(".venv"))
	s.write(t, ownSite+"/pyright/__init__.py", "")
	s.write(t, ownSite+"/pyright-1.1.350.dist-info/METADATA", "")
	s.expectVersion(t, "pyright", pyright.Version, "would have to download")
}

func TestTheProjectsBasedpyrightNeedsNoSharedOne(t *testing.T) {
	t.Parallel()
	s := newFaultFixture(t)
	launcher, err := exec.LookPath("basedpyright")
	testenv.Must(t, err)
	script, err := filepath.EvalSymlinks(launcher)
	testenv.Must(t, err)
	testenv.MakeVenv(t, s.path(".venv"))
	s.link(t, ownSite+"/basedpyright", filepath.Dir(script))
	s.write(t, ownSite+"/basedpyright-"+basedpyright.Version+".dist-info/METADATA", "")
	s.write(t, "pyproject.toml", "[tool.basedpyright]\ntypeCheckingMode = 'standard'\n")
	s.environ = append(s.environ, s.expand("SHADOWLENS_BASEDPYRIGHT=$TOP/bin/absent"))
	testenv.Must(t, trust.Grant(s.environ, fspath.Abs(s.root)))
	s.expectVersion(t, "basedpyright", basedpyright.Version, "")

	report := s.validate(t, s.request("--- a/pyproject.toml\n+++ b/pyproject.toml\n@@\n [tool.basedpyright]\n+reportAnny = false\n"), nil)
	if answer := render(report); !strings.Contains(answer, "makes the basedpyright configuration invalid") {
		t.Errorf("want the misspelt key to be blamed, got:\n%s", answer)
	}
}
