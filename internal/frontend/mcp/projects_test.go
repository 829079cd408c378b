package mcp_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/rs/zerolog"

	"shadowlens/internal/api"
	"shadowlens/internal/app"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	mcpserver "shadowlens/internal/frontend/mcp"
	"shadowlens/internal/frontend/mcp/reply"
	"shadowlens/internal/patch"
	"shadowlens/internal/testenv"
	"shadowlens/internal/verify"
)

// repository is a git repository, with a real engine for the servers that are started in it.
type repository struct {
	t      *testing.T
	top    fspath.Abs
	engine api.Engine
	opts   mcpserver.Options
}

func newRepository(t *testing.T, files map[string]string) *repository {
	testenv.NeedsTools(t, "pyright", "ruff", "git", "sh")
	scratch := fspath.FromOS(testenv.TempDir(t))
	r := &repository{t: t, top: scratch.Child("shop")}
	for name, content := range files {
		testenv.WriteFile(t, r.top.Resolve(name).OS(), content)
	}
	r.git("init", "-q")
	r.git("add", ".")
	r.git("-c", "user.name=t", "-c", "user.email=t@example.com", "commit", "-qm", "first")

	profiles := scratch.Child("profiles.json").OS()
	testenv.WriteFile(t, profiles, `{"timeoutMs": 60000, "profiles": {"demo": {"markers": ["pyproject.toml"], "commands": ["! grep -rq tax ."]}}}`)
	runtimeDir := scratch.Child("run")
	environ := append(os.Environ(), "SHADOWLENS_RUNTIME_DIR="+runtimeDir.OS(), "VERIFY_MCP_CONFIG="+profiles,
		"SHADOWLENS_DATA_DIR="+scratch.Child("data").OS(), "XDG_CACHE_HOME="+scratch.Child("cache").OS())
	r.engine = app.New().Core.NewEngine(runtimeDir, zerolog.Nop())
	t.Cleanup(r.engine.Close)
	runner := verify.NewRunner(verify.Options{Language: app.New().Language, RuntimeDir: runtimeDir, Environ: environ})
	t.Cleanup(runner.Close)
	r.opts = mcpserver.Options{
		Service: r.engine, Runner: runner, Files: app.New().Core.Files(), Follow: app.New().Core.Follow, Markers: verify.Markers(environ),
		Caller: api.NewCaller(r.top, environ), Concise: true,
	}
	return r
}

func (r *repository) git(args ...string) {
	r.t.Helper()
	if out, err := exec.Command("git", append([]string{"-C", r.top.OS()}, args...)...).CombinedOutput(); err != nil {
		r.t.Fatalf("git %s: %v\n%s", args, err, out)
	}
}

func (r *repository) serveIn(dir string) *server {
	opts := r.opts
	opts.Caller.Dir = r.top.Resolve(dir)
	return serveAs(r.t, opts)
}

type arguments struct {
	Base  string       `json:"base_proposal_id,omitempty"`
	Edits []patch.Edit `json:"edits"`
}

func (a arguments) String() string {
	encoded, _ := json.Marshal(a)
	return string(encoded)
}

func replacing(base, path, from, to string) arguments {
	return arguments{base, []patch.Edit{{Path: path, OldString: &from, NewString: &to}}}
}

// expectFindings validates a patch, and compares the places of what it introduces.
func expectFindings(t *testing.T, session *mcp.ClientSession, args arguments, want ...string) (proposalID string) {
	t.Helper()
	got := replyOf[reply.Concise](t, callTool(t, session, "validate_patch", args.String()))
	places := lists.Map(got.Introduced, func(f reply.ConciseFinding) string { return f.File + " " + f.SourceLine })
	if fmt.Sprint(places) != fmt.Sprint(want) || (got.Decision == api.ApplyPatch) != (len(want) == 0) {
		t.Fatalf("%s gave %s, want %q", args, got.JSON(), want)
	}
	return got.ProposalID
}

func expectSaid(t *testing.T, session *mcp.ClientSession, tool, args string, want ...string) {
	t.Helper()
	said := textOf(callTool(t, session, tool, args))
	for _, words := range want {
		if !strings.Contains(said, words) {
			t.Errorf("%s %s does not say %q:\n%s", tool, args, words, said)
		}
	}
}

const totalSource = "def total(price: int) -> int:\n    return price\n"

func TestAnAgentInASubdirectoryBuildsOnItsProposals(t *testing.T) {
	r := newRepository(t, map[string]string{
		"pyproject.toml": "", "pkg/__init__.py": "", "pkg/lib.py": totalSource, "use.py": "from pkg.lib import total\n\ntotal(3)\n",
	})
	session := r.serveIn("pkg").connect("", nil)
	use := r.top.Child("use.py").OS()
	addTax := replacing("", "lib.py", "int)", "int, tax: int)")
	expectSaid(t, session, "inspect_workspace", `{}`, `"python_file_count":3`)
	expectSaid(t, session, "verify", `{}`, "verify: PASSED", "Root: "+r.top.OS()+"\n")

	first := expectFindings(t, session, addTax, use+" total(3)")
	expectSaid(t, session, "validate_patch", replacing(first, use, "(4)", "(3, 1)").String(), "revise_patch", "with the base proposal applied")
	expectFindings(t, session, replacing(first, use, "(3)", "(3, 1, 2)"), use+" total(3, 1, 2)")
	mended := expectFindings(t, session, replacing(first, "../use.py", "(3)", "(3, 1)"))
	p, _ := r.engine.Proposal(t.Context(), mended)
	equal(t, "the proposal's files", lists.Map(p.Changes, patch.Change.Path), []fspath.Rel{"pkg/lib.py", "use.py"})
	expectSaid(t, session, "verify", replacing(first, use, "(3)", "(3, 1)").String(), "verify: FAILED")
	expectSaid(t, session, "verify", `{"base_proposal_id":"`+first+`"}`, "give proposal_id")

	expectSaid(t, session, "validate_patch", replacing("nonsense", use, "3", "4").String(), "reject_request", "is unknown, or has ended")
	equal(t, "dismissing", r.engine.Dismiss(t.Context(), mended), nil)
	expectSaid(t, session, "validate_patch", replacing(mended, use, "3", "4").String(), "reject_request", "is unknown, or has ended")

	// The agent enters a worktree, and the server stays behind.
	r.git("worktree", "add", "-q", ".agent/w")
	worktree := r.top.Resolve(".agent/w")
	inWorktree := replacing("", worktree.Resolve("pkg/lib.py").OS(), "int)", "int, tax: int)")
	expectFindings(t, session, inWorktree, worktree.Child("use.py").OS()+" total(3)")
	inWorktree.Base = first
	expectSaid(t, session, "validate_patch", inWorktree.String(), "reject_request", "names a proposal for "+r.top.OS()+", and")

	s := r.serveIn(".")
	client := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil)
	client.AddRoots(&mcp.Root{URI: "file://" + worktree.OS()}) //nolint:staticcheck // as Claude Code does
	moved, err := client.Connect(t.Context(), &mcp.IOTransport{Reader: s.out, Writer: s.in}, nil)
	testenv.Must(t, err)
	defer moved.Close()
	p, _ = r.engine.Proposal(t.Context(), expectFindings(t, moved, replacing("", "pkg/lib.py", "int)", "int, tax: int)"), "use.py total(3)"))
	equal(t, "the proposal's root", p.Root, worktree)
	expectSaid(t, moved, "verify", `{}`, "Root: "+worktree.OS())
	expectSaid(t, moved, "inspect_workspace", `{}`, `"workspace_root":"`+worktree.OS())

	testenv.WriteFile(t, r.top.Resolve("pkg/lib.py").OS(), totalSource+"# saved\n")
	expectFindings(t, session, replacing(first, use, "(3)", "(3, 1)"))
	testenv.WriteFile(t, r.top.Resolve("pkg/lib.py").OS(), "# rewritten\n")
	expectSaid(t, session, "validate_patch", replacing(first, use, "3", "4").String(), "reject_request", "pkg/lib.py has changed on disk")
}

func TestAPatchIsJudgedInEveryProjectThatItBearsOn(t *testing.T) {
	r := newRepository(t, map[string]string{
		"pyproject.toml": "", "use.py": "from prices.lib import total\n\ntotal(3)\n", "shared.py": "RATE = 2\n",
		"prices/pyproject.toml": "[tool.ruff.lint]\nselect = ['T201']\n", "prices/lib.py": totalSource,
	})
	session := r.serveIn(".").connect("", nil)
	first := expectFindings(t, session, replacing("", "prices/lib.py", "int)", "int, tax: int)"), "use.py total(3)")
	p, _ := r.engine.Proposal(t.Context(), first)
	equal(t, "what an editor sees", []any{p.Root, p.Decision}, []any{r.top.Child("prices"), api.RevisePatch})
	expectSaid(t, session, "verify", `{"proposal_id":"`+first+`"}`, "Not tested: the code around this project, in "+r.top.OS())
	expectSaid(t, session, "verify", `{"proposal_id":"`+first+`","directory":"."}`, "verify: FAILED", "Root: "+r.top.OS()+"\n")

	both := expectFindings(t, session, replacing(first, "use.py", "(3)", "(3, 1)"))
	state, _ := r.engine.State()
	equal(t, "proposals", lists.Map(state.Proposals, func(p *api.Proposal) string { return p.ID }), []string{both})
	// Only the package's own settings forbid this.
	expectFindings(t, session, replacing(both, "prices/lib.py", "    return", "    print(tax)\n    return"), "prices/lib.py     print(tax)")
	// Only the project around it knows this module.
	expectFindings(t, session, replacing("", "prices/lib.py", "    return price", "    from shared import RATE\n\n    return price * RATE"))

	testenv.WriteFile(t, r.top.Child("pyproject.toml").OS(), "[tool.shadowlens]\nno_such_setting = 1\n")
	expectSaid(t, session, "validate_patch", replacing("", "prices/lib.py", "int)", "int, tax: int)").String(), "not_checked", "may be broken")
}

func TestAProjectThatImportsThePatchByItsOwnSettingsIsChecked(t *testing.T) {
	r := newRepository(t, map[string]string{
		"prices/pyproject.toml": "", "prices/lib.py": totalSource,
		"web/pyproject.toml": "[tool.pyright]\nextraPaths = ['../prices']\n", "web/use.py": "from lib import total\n\ntotal(3)\nold: int = ''\n",
	})
	session := r.serveIn(".").connect("", nil)
	first := expectFindings(t, session, replacing("", "prices/lib.py", "int)", "int, tax: int)"), "web/use.py total(3)")
	expectFindings(t, session, replacing(first, "prices/lib.py", "tax: int", "tax: int = 0"))

	// Code that goes to another project keeps its old findings.
	const old = "old: int = ''\n"
	moving := replacing("", "web/use.py", old, "")
	moving.Edits = append(moving.Edits, patch.Edit{Path: "prices/old.py", Content: new(old)})
	expectFindings(t, session, moving)
}

func TestOnlyAConciseServerTestsAPatchByItsAffectedTests(t *testing.T) {
	r := newRepository(t, map[string]string{"pyproject.toml": "", "lib.py": totalSource})
	const edits = `"edits":[{"path":"lib.py","content":""}]`
	for _, test := range []struct {
		concise      bool
		args         string
		wantAffected bool
	}{{true, edits, true}, {true, edits + `,"tests":"all"`, false}, {true, "", false}, {false, edits, false}} {
		r.opts.Concise = test.concise
		said := textOf(callTool(t, r.serveIn(".").connect("", nil), "verify", "{"+test.args+"}"))
		// Only a report on the affected tests says which commands it could not narrow.
		if !strings.HasPrefix(said, "verify: PASSED") || strings.Contains(said, "Run whole") != test.wantAffected {
			t.Errorf("%+v gave %s", test, said)
		}
	}
}
