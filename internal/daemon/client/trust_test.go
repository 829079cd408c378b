package client_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rs/zerolog"

	"shadowlens/internal/api"
	"shadowlens/internal/app"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/config"
	"shadowlens/internal/daemon/server"
	"shadowlens/internal/daemon/wire"
	"shadowlens/internal/toolchain"
	"shadowlens/internal/trust"
)

// markedRuff is the real ruff, behind a script that leaves a file beside itself when it runs.
func (f *fixture) markedRuff() string {
	return f.script("ruff", `: >"$0.ran"; exec '`+f.lookPath("ruff")+`' "$@"`)
}

func TestACallerWithOtherPinsChecksAloneAndSendsTheProposal(t *testing.T) {
	f := newToolFixture(t)
	shown := f.watch(f.client(newer))
	shown()
	ruff := f.markedRuff()
	shown(f.check(f.client(newer, "SHADOWLENS_RUFF="+ruff)).Effect.ProposalID)
	if backends := f.status().Backends; len(backends) != 0 || !exists(ruff+".ran") {
		t.Errorf("the daemon has %+v; the pinned ruff ran: %v", backends, exists(ruff+".ran"))
	}
	f.must(os.WriteFile(filepath.Join(f.root, "other.py"), nil, 0o600))
	if ended := shown().Ended; len(ended) != 1 || len(f.status().Backends) != 0 {
		t.Errorf("the endings are %+v, want one, and no check with the daemon's tools", ended)
	}
}

func TestTheDaemonRunsNoToolThatACallerNames(t *testing.T) {
	f := newToolFixture(t)
	c, ruff := f.client(newer), f.markedRuff()
	f.start(c)
	req := f.request(c)
	req.Caller.Environ = append(req.Caller.Environ, f.pathAfter(filepath.Dir(ruff)), "SHADOWLENS_RUFF="+ruff, "AGENT_QUALITY_MCP_RUFF="+ruff)
	conn, err := wire.Connect(t.Context(), f.dir(), zerolog.Nop())
	f.must(err)
	defer conn.Close()
	packed, err := wire.PackRequest(req)
	f.must(err)
	result, err := wire.Validate.Call(t.Context(), conn, packed)
	f.must(err)
	if result.Effect == nil || exists(ruff+".ran") {
		t.Errorf("the caller's ruff ran: %v, and the failure is %+v", exists(ruff+".ran"), result.Failure)
	}
}

func TestACallersOwnTrustHoldsButNeverInTheDaemon(t *testing.T) {
	f := newToolFixture(t)
	f.start(f.client(newer))
	caller := f.client(newer, "SHADOWLENS_DATA_DIR="+t.TempDir())
	f.must(trust.Grant(caller.environ, fspath.FromOS(f.root)))
	target := f.request(caller).Target

	ours, err := caller.Inspect(t.Context(), target)
	f.must(err)
	conn, err := wire.Connect(t.Context(), f.dir(), zerolog.Nop())
	f.must(err)
	defer conn.Close()
	theirs, err := wire.Inspect.Call(t.Context(), conn, target)
	f.must(err)
	if !ours.Trust.Trusted || theirs.Trust.Trusted {
		t.Errorf("the caller is told %+v, and the daemon goes by %+v", ours.Trust, theirs.Trust)
	}

	f.must(caller.Warm(t.Context(), target))
	if backends := f.status().Backends; len(backends) != 0 {
		t.Errorf("the daemon has warmed %+v", backends)
	}
}

func TestACallerObjectsOnlyToToolsThatWouldAnswerDifferently(t *testing.T) {
	f := newToolFixture(t)
	venv := filepath.Join(t.TempDir(), "venv")
	f.must(exec.Command("python3", "-m", "venv", "--without-pip", venv).Run())
	installation := t.TempDir()
	f.must(os.WriteFile(filepath.Join(installation, "python3"), []byte("#!/bin/sh\nexec "+venv+"/bin/python3 \"$@\"\n"), 0o700))
	otherPython, ruff := f.pathAfter(installation), f.markedRuff()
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
		"an environment first on PATH":  {nil, []string{f.pathAfter(venv + "/bin")}, ""},
		"another python that is unused": {nil, []string{otherPython, "VIRTUAL_ENV=" + venv}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.start(f.client(newer, c.daemon...))
			caller := f.client(newer, c.caller...)
			got, err := caller.ToolMismatch(t.Context(), api.Target{Caller: api.NewCaller(fspath.FromOS(f.root), caller.environ)})
			if err != nil || !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
				t.Errorf("got %q and %v, want %q", got, err, c.want)
			}
		})
	}
}

// optionalCore has one tool, which is optional and which a request needs if its mode says so.
// A result's Root names the place where the check ran.
type optionalCore struct {
	api.Core

	place string
}

func (optionalCore) Catalog() toolchain.Catalog {
	return toolchain.Catalog{{Registry: toolchain.PyPI, Name: "extra", Tools: []toolchain.Tool{"extra"}, Optional: true}}
}

func (c optionalCore) Tools(target api.Target) api.Tools {
	set := toolchain.NewFinder(c.Catalog()).Find(target.Caller.Environ, "", config.Config{})
	return api.Tools{Set: set, Isolated: func(context.Context) bool { return true }}
}

func (c optionalCore) NewEngine(runtimeDir fspath.Abs, log zerolog.Logger) api.Engine {
	return optionalEngine{c.Core.NewEngine(runtimeDir, log), c}
}

type optionalEngine struct {
	api.Engine

	core optionalCore
}

func (e optionalEngine) Validate(ctx context.Context, req api.Request, _ func(api.Progress)) (*api.Result, error) {
	tools := e.core.Tools(req.Target)
	if req.Mode == "needs extra" {
		_, _ = tools.Path(ctx, "extra") // asking for it puts it in the result
	}
	return &api.Result{Root: e.core.place, Tools: tools.Available(ctx)}, nil
}

func TestAnOptionalToolThatTheDaemonLacksMattersOnlyToAProjectThatNeedsIt(t *testing.T) {
	f := newFixture(t)
	f.serve(server.Options{Core: optionalCore{app.New().Core, "daemon"}, Build: f.options(newer).Build})
	options := f.options(newer, f.pathAfter(filepath.Dir(f.script("extra", "echo 1.0.0"))))
	options.Core = optionalCore{app.New().Core, "caller"}
	c := f.clientWith(options)
	for mode, want := range map[string]string{"needs nothing": "daemon", "needs extra": "caller"} {
		req := f.request(c)
		req.Mode = mode
		result, err := c.Validate(t.Context(), req, nil)
		f.must(err)
		if result.Root != want || result.Tools["extra"] != (want == "caller") {
			t.Errorf("a check that %s ran in the %s, with the tools %v", mode, result.Root, result.Tools)
		}
	}
}
