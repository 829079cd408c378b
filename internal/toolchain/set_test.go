package toolchain

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/proc"
	"shadowlens/internal/config"
	"shadowlens/internal/testenv"
)

func (m machine) wantMissing(s *Set, tool Tool, reason string) MissingError {
	m.Helper()
	path, err := s.Path(m.Context(), tool)
	missing, ok := errors.AsType[*MissingError](err)
	if !ok || missing.Tool != tool || !strings.Contains(missing.Reason, reason) {
		m.Fatalf("%s is %q (%v), want an error about %q", tool, path, err, reason)
	}
	return *missing
}

func TestAPinComesFirstThenPathThenTheInstalledTool(t *testing.T) {
	m := newMachine(t)
	if remedy := m.wantMissing(m.find(), ruff, "none was found").Remedy; strings.Join(remedy, " ") != "shadowlens tools install" {
		t.Errorf("the remedy is %q", remedy)
	}
	for _, dir := range []string{"@/pin", "@/bin", "@/home/.local/share/shadowlens/bin"} {
		m.script(dir+"/ruff", "echo ruff 1.2.3")
	}
	m.wantPath(m.find("PATH=@/bin", "AGENT_QUALITY_MCP_RUFF=@/pin/ruff"), ruff, "@/pin/ruff")
	m.wantRuns("")
	m.wantPath(m.find("PATH=@/bin"), ruff, "@/bin/ruff")
	m.wantPath(m.find("PATH=@/absent"), ruff, "@/home/.local/share/shadowlens/bin/ruff")
	if available := m.find().Available(t.Context()); len(available) != 4 || !available["ruff"] || available["uv"] {
		t.Errorf("available: %v", available)
	}
}

func TestABadPinIsAnError(t *testing.T) {
	m := newMachine(t)
	for _, path := range []string{"@/bin/ruff", "@/bin/other", "@/home/repo/ws/ruff", "@/plain/ruff"} {
		m.script(path, "")
	}
	testenv.Must(m, os.Chmod(m.expand("@/plain/ruff"), 0o600))
	m.link("@/link/ruff", "@/home/repo/ws/ruff")
	m.link("@/loop/ruff", "ruff")
	for pin, reason := range map[string]string{
		"ruff": "not an absolute", "@/absent/ruff": "does not exist", "@/bin/other": "name is not ruff",
		"@/plain/ruff":        "not an executable",
		"@/home/repo/ws/ruff": "inside the workspace", "@/link/ruff": "inside the workspace", "@/loop/ruff": "symbolic links",
	} {
		missing := m.wantMissing(m.find("PATH=@/bin", "SHADOWLENS_RUFF="+pin), ruff, reason)
		if missing.Remedy != nil || !strings.Contains(missing.Reason, "SHADOWLENS_RUFF") {
			t.Errorf("%s: got %+v", pin, missing)
		}
	}
	m.wantMissing(m.find("PATH=@/bin"), "other", "not one of the tools")
	m.wantRuns("")
}

func TestNothingThatTheProjectOwnsIsRun(t *testing.T) {
	m := newMachine(t)
	m.script("@/home/repo/ws/.venv/bin/ruff", "")
	m.script("@/home/repo/.venv/bin/ruff", "")
	m.script("@/home/repo/ws/python", "")
	m.script("@/home/repo/ws-sibling/ruff", "")
	m.script("@/home/repo-tools/ruff", "")
	m.link("@/alias", "home/repo/ws/.venv/bin")
	m.link("@/linked/ruff", "@/home/repo/ws/.venv/bin/ruff")
	m.link("@/home/repo/ws/out", "@/home/repo-tools/ruff")
	m.link("@/through/ruff", "@/home/repo/ws/out")
	m.write("@/shebang/ruff", "#!@/home/repo/ws/python\n")
	m.write("@/env/ruff", "#!/usr/bin/env -S python\n")
	m.link("@/env/python", "@/home/repo/ws/python")
	t.Chdir(m.expand("@/home/repo/ws/.venv/bin"))

	for _, entry := range []string{
		"@/home/repo/ws/.venv/bin", "@/home/repo/.venv/bin", "@/home/repo/ws-sibling", "@/alias", "@/linked", "@/through",
		"@/shebang", "@/env", "", ".", "../bin",
	} {
		s := m.find("PATH=" + entry + ":@/home/repo-tools")
		m.wantPath(s, ruff, "@/home/repo-tools/ruff")
		if decisions := s.Decisions(); len(decisions) == 0 || !strings.Contains(decisions[0], m.expand(entry)) {
			t.Errorf("%q: the decisions are %q", entry, decisions)
		}
	}
	m.wantMissing(m.find("SHADOWLENS_DATA_DIR=@/home/repo/ws/.venv"), ruff, "inside the workspace")
	if others := strings.ReplaceAll(m.runs(), "@/home/repo-tools/ruff", ""); strings.TrimSpace(others) != "" {
		t.Errorf("ran %s", others)
	}
}

func TestTheFenceSparesAVersionedHomeAndNamedPlaces(t *testing.T) {
	m := newMachine(t)
	m.write("@/home/.git/HEAD", "")
	m.script("@/home/bin/ruff", "")
	m.script("@/home/repo/.tools/bin/ruff", "")
	m.wantPath(m.find("PATH=@/home/bin"), ruff, "@/home/bin/ruff")
	m.wantPath(m.find("SHADOWLENS_DATA_DIR=@/home/repo/.tools"), ruff, "@/home/repo/.tools/bin/ruff")
	m.wantPath(m.find("SHADOWLENS_RUFF=@/home/repo/.tools/bin/ruff"), ruff, "@/home/repo/.tools/bin/ruff")
}

func TestTheEnvironmentIsMinimal(t *testing.T) {
	m := newMachine(t)
	m.script("@/bin/ruff", "")
	environ := []string{"PATH=@/home/repo/ws::@/bin:@/bin/", "LANG=C.UTF-8", "NODE_OPTIONS=-r x", "GITHUB_TOKEN=x", "UV_OFFLINE=0"}
	command, err := m.find(environ...).Command(t.Context(), ruff, "check")
	want := []string{m.expand("PATH=@/bin"), "LANG=C.UTF-8", "UV_NO_ENV_FILE=1", "UV_NO_PROGRESS=1", "UV_OFFLINE=1"}
	if err != nil || !slices.Equal(command.Env, want) || !slices.Equal(command.Args, []string{"check"}) {
		t.Errorf("got %+v, %v", command, err)
	}
	online := config.Default()
	online.UVOffline = false
	if env := m.finder.Find(nil, "", online).Env(); config.Lookup(env, "UV_OFFLINE") != "" || config.Lookup(env, "PATH") == "" {
		t.Errorf("got %q", env)
	}
}

func TestABrokenShimIsPassedOverAndProbesAreRemembered(t *testing.T) {
	synctest.Test(t, testBrokenShim) // the bubble stops the clock, so no probe expires
}

func testBrokenShim(t *testing.T) {
	m := newMachine(t)
	m.script("@/shims/ruff", `[ -n "$HOME" ] || { echo no version is set >&2; exit 127; }`)
	m.script("@/bin/ruff", `[ "$(pwd)" = / ] && echo ruff 1.2.3`)
	for range 2 {
		s := m.find("PATH=@/shims:@/bin")
		if version, err := s.Version(t.Context(), ruff); version != "1.2.3" {
			t.Errorf("got %q, %v", version, err)
		}
		if decisions := s.Decisions(); len(decisions) != 1 || !strings.Contains(decisions[0], "exit 127: no version is set") {
			t.Errorf("the decisions are %q", decisions)
		}
	}
	m.wantRuns("@/shims/ruff @/bin/ruff")
	m.script("@/shims/ruff", "echo ruff 2.0.0")
	m.wantPath(m.find("PATH=@/shims:@/bin"), ruff, "@/shims/ruff")
}

func TestACancelledSearchIsNotRemembered(t *testing.T) {
	m := newMachine(t)
	m.script("@/bin/ruff", "")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	s := m.find("PATH=@/bin")
	if _, err := s.Path(ctx, ruff); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	m.wantPath(s, ruff, "@/bin/ruff")
}

func TestPyrightNeedsASafeNodeThatWorks(t *testing.T) {
	m := newMachine(t)
	m.npmPyright()
	m.script("@/home/repo/ws/node", "")
	m.link("@/linked/node", "@/home/repo/ws/node")
	m.script("@/shims/node", "exit 1")
	m.script("@/bin/node", "echo v20.0.0")
	m.wantMissing(m.find("PATH=@/npm/.bin:@/linked:@/home/repo/ws"), pyright, "needs node")
	m.wantMissing(m.find("SHADOWLENS_PYRIGHT=@/npm/.bin/pyright"), pyright, "install Node.js")
	m.wantMissing(m.find(), langserver, "needs node")

	s := m.find("PATH=@/npm/.bin:@/linked:@/shims:@/bin")
	if version, err := s.Version(t.Context(), langserver); version != "1.1.400" {
		t.Errorf("got %q, %v", version, err)
	}
	command, err := s.Command(t.Context(), pyright)
	testenv.Must(m, err)
	m.wantRuns("@/shims/node @/bin/node")
	testenv.Must(m, failure(proc.Run(t.Context(), command, 0)))
	m.wantRuns("@/shims/node @/bin/node @/bin/node")
}

func TestAWrappedLanguageServerIsJudgedByItsPyright(t *testing.T) {
	m := newMachine(t)
	m.script("@/broken/pyright", "exit 1")
	m.script("@/bin/pyright", "echo 'WARNING: there is a new version (v1.1.1 -> v1.1.9)'; echo pyright 1.1.1")
	m.script("@/broken/pyright-langserver", "")
	m.script("@/bin/pyright-langserver", "")
	s := m.find("PATH=@/broken:@/bin")
	m.wantPath(s, langserver, "@/bin/pyright-langserver")
	if version, err := s.Version(t.Context(), langserver); version != "1.1.1" {
		t.Errorf("got %q, %v", version, err)
	}
	m.wantRuns("@/broken/pyright @/bin/pyright")
}

func TestPythonIsTheInterpreterBehindAShim(t *testing.T) {
	m := newMachine(t)
	m.script("@/home/repo/ws/python3", "")
	m.script("@/real/python3", "")
	m.script("@/inward/python3", "echo '@/home/repo/ws/python3'")
	m.script("@/shims/python3", "echo '@/real/python3'")
	if got, err := m.find("PATH=@/inward:@/shims").Python(t.Context()); got != m.expand("@/real/python3") {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestTheFenceCoversEveryKindOfProjectAboveTheWorkspace(t *testing.T) {
	for _, marker := range []string{".git/HEAD", ".hg/requires", ".jj/repo", "pyproject.toml"} {
		m := newMachine(t)
		m.write("@/home/top/"+marker, "")
		m.write("@/home/top/ws/a.py", "")
		m.script("@/home/top/.venv/bin/ruff", "")
		s := m.finder.Find(m.environ("PATH=@/home/top/.venv/bin"), fspath.Abs(m.expand("@/home/top/ws")), config.Default())
		m.wantMissing(s, ruff, "none was found outside")
		m.wantRuns("")
	}
}

// The clock of a bubble starts in the year 2000, so at first every file looks as if it had just been written.
func TestAProbeOfANewFileIsRepeatedOnceTheFileHasSettled(t *testing.T) {
	later := time.Now().Add(time.Hour)
	synctest.Test(t, func(t *testing.T) {
		m := newMachine(t)
		m.script("@/bin/ruff", "")
		search := func() { m.wantPath(m.find("PATH=@/bin"), ruff, "@/bin/ruff") }
		search()
		search()
		m.wantRuns("@/bin/ruff")
		time.Sleep(time.Until(later))
		search()
		time.Sleep(time.Hour)
		search()
		m.wantRuns("@/bin/ruff @/bin/ruff")
	})
}

func TestAToolBelowItsMinimumCannotBeRun(t *testing.T) {
	for version, tooOld := range map[string]bool{"1.1.99": true, "1.1.396": true, "1.1.397": false, "1.2.0": false, "": false} {
		m := newMachine(t)
		m.script("@/bin/pyright", "echo pyright "+version)
		m.script("@/bin/pyright-langserver", "")
		_, err := m.find("PATH=@/bin").Command(t.Context(), langserver)
		if _, missing := errors.AsType[*MissingError](err); missing != tooOld {
			t.Errorf("%q: got %v", version, err)
		}
	}
}

func TestAnOptionalPackageIsWantedOnlyOnceItIsAskedFor(t *testing.T) {
	s := newMachine(t).find()
	required := []Tool{pyright, langserver, ruff, uv}
	if got := s.Wanted(); !slices.Equal(got, required) {
		t.Errorf("at first: %v", got)
	}
	_, err := s.Path(t.Context(), "extra-server")
	if missing, ok := errors.AsType[*MissingError](err); !ok || strings.Join(missing.Remedy, " ") != "shadowlens tools install extra" {
		t.Errorf("got %v", err)
	}
	if got := s.Wanted(); !slices.Equal(got, append(required, "extra", "extra-server")) || len(s.Available(t.Context())) != len(got) {
		t.Errorf("once asked for: %v", got)
	}
}
