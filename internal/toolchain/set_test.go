package toolchain

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/proc"
	"shadowlens/internal/config"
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

func TestTheRealToolsRunInTheMinimalEnvironment(t *testing.T) {
	s := NewFinder().Find(os.Environ(), fspath.Abs(t.TempDir()), config.Default())
	var wg sync.WaitGroup
	for _, tool := range All() {
		wg.Go(func() {
			if version, err := s.Version(t.Context(), tool); version != tool.PinnedVersion() {
				t.Errorf("%s is version %q (%v); `make tools` installs %s", tool, version, err, tool.PinnedVersion())
			}
		})
	}
	wg.Wait()
	command, err := s.Command(t.Context(), Pyright, "--version")
	if err != nil {
		t.Fatal(err)
	}
	if result, err := proc.Run(t.Context(), command, 0); string(result.Stdout) != "pyright "+PyrightVersion+"\n" {
		t.Errorf("pyright said %q, %q, %v", result.Stdout, result.Stderr, err)
	}
	if _, err := s.Python(t.Context()); err != nil {
		t.Error(err)
	}
}

func TestAPinComesFirstThenPathThenTheInstalledTool(t *testing.T) {
	m := newMachine(t)
	if remedy := m.wantMissing(m.find(), Ruff, "none was found").Remedy; strings.Join(remedy, " ") != "shadowlens tools install" {
		t.Errorf("the remedy is %q", remedy)
	}
	for _, dir := range []string{"@/pin", "@/bin", "@/home/.local/share/shadowlens/bin"} {
		m.script(dir+"/ruff", "echo ruff 1.2.3")
	}
	m.wantPath(m.find("PATH=@/bin", "AGENT_QUALITY_MCP_RUFF=@/pin/ruff"), Ruff, "@/pin/ruff")
	m.wantRuns("")
	m.wantPath(m.find("PATH=@/bin"), Ruff, "@/bin/ruff")
	m.wantPath(m.find("PATH=@/absent"), Ruff, "@/home/.local/share/shadowlens/bin/ruff")
	if available := m.find().Available(t.Context()); len(available) != 4 || !available["ruff"] || available["uv"] {
		t.Errorf("available: %v", available)
	}
}

func TestABadPinIsAnError(t *testing.T) {
	m := newMachine(t)
	for _, path := range []string{"@/bin/ruff", "@/bin/other", "@/home/repo/ws/ruff", "@/plain/ruff"} {
		m.script(path, "")
	}
	m.must(os.Chmod(m.expand("@/plain/ruff"), 0o600))
	m.link("@/link/ruff", "@/home/repo/ws/ruff")
	m.link("@/loop/ruff", "ruff")
	for pin, reason := range map[string]string{
		"ruff": "not an absolute", "@/absent/ruff": "does not exist", "@/bin/other": "name is not ruff",
		"@/plain/ruff":        "not an executable",
		"@/home/repo/ws/ruff": "inside the workspace", "@/link/ruff": "inside the workspace", "@/loop/ruff": "symbolic links",
	} {
		missing := m.wantMissing(m.find("PATH=@/bin", "SHADOWLENS_RUFF="+pin), Ruff, reason)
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
		m.wantPath(s, Ruff, "@/home/repo-tools/ruff")
		if decisions := s.Decisions(); len(decisions) == 0 || !strings.Contains(decisions[0], m.expand(entry)) {
			t.Errorf("%q: the decisions are %q", entry, decisions)
		}
	}
	m.wantMissing(m.find("SHADOWLENS_DATA_DIR=@/home/repo/ws/.venv"), Ruff, "inside the workspace")
	if others := strings.ReplaceAll(m.runs(), "@/home/repo-tools/ruff", ""); strings.TrimSpace(others) != "" {
		t.Errorf("ran %s", others)
	}
}

func TestTheFenceSparesAVersionedHomeAndNamedPlaces(t *testing.T) {
	m := newMachine(t)
	m.write("@/home/.git/HEAD", "")
	m.script("@/home/bin/ruff", "")
	m.script("@/home/repo/.tools/bin/ruff", "")
	m.wantPath(m.find("PATH=@/home/bin"), Ruff, "@/home/bin/ruff")
	m.wantPath(m.find("SHADOWLENS_DATA_DIR=@/home/repo/.tools"), Ruff, "@/home/repo/.tools/bin/ruff")
	m.wantPath(m.find("SHADOWLENS_RUFF=@/home/repo/.tools/bin/ruff"), Ruff, "@/home/repo/.tools/bin/ruff")
}

func TestTheEnvironmentIsMinimal(t *testing.T) {
	m := newMachine(t)
	m.script("@/bin/ruff", "")
	environ := []string{"PATH=@/home/repo/ws::@/bin:@/bin/", "LANG=C.UTF-8", "NODE_OPTIONS=-r x", "GITHUB_TOKEN=x", "UV_OFFLINE=0"}
	command, err := m.find(environ...).Command(t.Context(), Ruff, "check")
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
	m := newMachine(t)
	m.script("@/shims/ruff", `[ -n "$HOME" ] || { echo no version is set >&2; exit 127; }`)
	m.script("@/bin/ruff", `[ "$(pwd)" = / ] && echo ruff 1.2.3`)
	for range 2 {
		s := m.find("PATH=@/shims:@/bin")
		if version, err := s.Version(t.Context(), Ruff); version != "1.2.3" {
			t.Errorf("got %q, %v", version, err)
		}
		if decisions := s.Decisions(); len(decisions) != 1 || !strings.Contains(decisions[0], "exit 127: no version is set") {
			t.Errorf("the decisions are %q", decisions)
		}
	}
	m.wantRuns("@/shims/ruff @/bin/ruff")
	m.script("@/shims/ruff", "echo ruff 2.0.0")
	m.wantPath(m.find("PATH=@/shims:@/bin"), Ruff, "@/shims/ruff")
}

func TestACancelledSearchIsNotRemembered(t *testing.T) {
	m := newMachine(t)
	m.script("@/bin/ruff", "")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	s := m.find("PATH=@/bin")
	if _, err := s.Path(ctx, Ruff); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	m.wantPath(s, Ruff, "@/bin/ruff")
}

func TestPyrightNeedsASafeNodeThatWorks(t *testing.T) {
	m := newMachine(t)
	m.npmPyright()
	m.script("@/home/repo/ws/node", "")
	m.link("@/linked/node", "@/home/repo/ws/node")
	m.script("@/shims/node", "exit 1")
	m.script("@/bin/node", "echo v20.0.0")
	m.wantMissing(m.find("PATH=@/npm/.bin:@/linked:@/home/repo/ws"), Pyright, "needs node")
	m.wantMissing(m.find("SHADOWLENS_PYRIGHT=@/npm/.bin/pyright"), Pyright, "install Node.js")
	m.wantMissing(m.find(), PyrightLangserver, "needs node")

	s := m.find("PATH=@/npm/.bin:@/linked:@/shims:@/bin")
	if version, err := s.Version(t.Context(), PyrightLangserver); version != "1.1.400" {
		t.Errorf("got %q, %v", version, err)
	}
	command, err := s.Command(t.Context(), Pyright)
	m.must(err)
	m.wantRuns("@/shims/node @/bin/node")
	m.must(failure(proc.Run(t.Context(), command, 0)))
	m.wantRuns("@/shims/node @/bin/node @/bin/node")
}

func TestAWrappedLanguageServerIsJudgedByItsPyright(t *testing.T) {
	m := newMachine(t)
	m.script("@/broken/pyright", "exit 1")
	m.script("@/bin/pyright", "echo 'WARNING: there is a new version (v1.1.1 -> v1.1.9)'; echo pyright 1.1.1")
	m.script("@/broken/pyright-langserver", "")
	m.script("@/bin/pyright-langserver", "")
	s := m.find("PATH=@/broken:@/bin")
	m.wantPath(s, PyrightLangserver, "@/bin/pyright-langserver")
	if version, err := s.Version(t.Context(), PyrightLangserver); version != "1.1.1" {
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

func BenchmarkWarmSearch(b *testing.B) {
	finder, root, environ := NewFinder(), b.TempDir(), os.Environ()
	finder.Find(environ, fspath.Abs(root), config.Default()).Available(b.Context())
	for b.Loop() {
		finder.Find(environ, fspath.Abs(root), config.Default()).Available(b.Context())
	}
}
