package client

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
)

// markedRuff is the real ruff, behind a script that leaves a file beside itself when it runs.
func (f *fixture) markedRuff() string {
	return f.script("ruff", `: >"$0.ran"; exec '`+f.lookPath("ruff")+`' "$@"`)
}

func TestACallerWithOtherPinsChecksAloneAndSendsTheProposal(t *testing.T) {
	f := newFixture(t)
	shown := f.watch(f.client(newer))
	shown()
	ruff := f.markedRuff()
	shown(*f.check(f.client(newer, "SHADOWLENS_RUFF="+ruff)).Impact.ProposalID)
	if backends := f.status().Backends; len(backends) != 0 || !exists(ruff+".ran") {
		t.Errorf("the daemon has %+v; the pinned ruff ran: %v", backends, exists(ruff+".ran"))
	}
}

func TestTheDaemonRunsNoToolThatACallerNames(t *testing.T) {
	f := newFixture(t)
	c, ruff := f.client(newer), f.markedRuff()
	f.start(c)
	req := f.request(c)
	req.Caller.Environ = append(req.Caller.Environ, f.pathAfter(filepath.Dir(ruff)), "SHADOWLENS_RUFF="+ruff, "AGENT_QUALITY_MCP_RUFF="+ruff)
	result, err := validateMethod.call(t.Context(), c.link, packRequest(req))
	f.must(err)
	if result.Report.Impact == nil || exists(ruff+".ran") {
		t.Errorf("the caller's ruff ran: %v, and the report is %s", exists(ruff+".ran"), result.Report.JSON())
	}
}

func TestACallerObjectsOnlyToToolsThatWouldAnswerDifferently(t *testing.T) {
	f := newFixture(t)
	venv := filepath.Join(t.TempDir(), "venv")
	f.must(exec.Command("python3", "-m", "venv", "--without-pip", venv).Run())
	otherPython, ruff := f.pathAfter(venv+"/bin"), f.markedRuff()
	for name, c := range map[string]struct {
		daemon, caller []string
		want           string
	}{
		"a longer PATH":                 {nil, []string{f.pathAfter(t.TempDir())}, ""},
		"a caller with no tools":        {nil, []string{f.pathOf()}, ""},
		"a pin on the same file":        {nil, []string{"SHADOWLENS_RUFF=" + f.lookPath("ruff")}, ""},
		"a bad pin":                     {nil, []string{"SHADOWLENS_RUFF=/absent/ruff"}, "pins another ruff"},
		"a pin of the daemon's":         {[]string{"SHADOWLENS_RUFF=" + ruff}, nil, "another ruff pinned"},
		"a tool that the daemon lacks":  {[]string{f.pathOf("node", "pyright", "pyright-langserver", "uv")}, nil, "has no ruff"},
		"another python":                {nil, []string{otherPython}, "another python3"},
		"another python that is unused": {nil, []string{otherPython, "VIRTUAL_ENV=" + venv}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.start(f.client(newer, c.daemon...))
			caller := f.client(newer, c.caller...)
			got, err := caller.Objection(t.Context(), api.Target{Caller: api.NewCaller(fspath.Abs(f.root), caller.options.Environ)})
			if err != nil || !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
				t.Errorf("got %q and %v, want %q", got, err, c.want)
			}
		})
	}
}

func TestTheDaemonInheritsNoLimitOrSecret(t *testing.T) {
	got := daemonEnviron([]string{
		"PATH=/bin", "HOME=/home/a", "LANG=C", "SHADOWLENS_UV=/opt/uv",
		"API_TOKEN=x", "SHADOWLENS_MAX_PATCH_BYTES=1", "VIRTUAL_ENV=/v", "NODE_OPTIONS=--inspect",
	}, "/run/a")
	want := []string{
		"PATH=/bin", "SHADOWLENS_DATA_DIR=/home/a/.local/share/shadowlens", "SHADOWLENS_UV=/opt/uv",
		"LANG=C", "HOME=/home/a", "SHADOWLENS_RUNTIME_DIR=/run/a",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
