package mcp_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/rs/zerolog"

	"shadowlens/internal/api"
	"shadowlens/internal/app"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/testenv"
	"shadowlens/internal/verify"
)

func TestVerifyAnswersInTextAndTellsOfItsProgress(t *testing.T) {
	testenv.NeedsTools(t, "sh", "sleep")
	project := t.TempDir()
	const profiles = `{"timeoutMs": 60000, "profiles": {"demo": {"markers": ["v.json"], "commands": ["until [ -e open ]; do sleep 0.01; done"]}}}`
	equal(t, "writing the profiles", os.WriteFile(project+"/v.json", []byte(profiles), 0o600), nil)
	runner := verify.NewRunner(verify.Options{
		Language:   app.New().Language,
		RuntimeDir: fspath.Abs(t.TempDir()), Environ: []string{"PATH=" + os.Getenv("PATH"), "VERIFY_MCP_CONFIG=" + project + "/v.json"},
	})
	defer runner.Close()
	session := serveWith(t, passing, runner, zerolog.Nop()).connect("2025-06-18", &mcp.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, req *mcp.ProgressNotificationClientRequest) {
			if strings.HasPrefix(req.Params.Message, "demo: until") {
				equal(t, "letting the command end", os.WriteFile(project+"/open", nil, 0o600), nil)
			}
		},
	})

	for arguments, want := range map[string]string{
		fmt.Sprintf(`{"directory":%q,"wait_seconds":0}`, project):        "verify: RUNNING",
		fmt.Sprintf(`{"directory":%q,"patch_unified_diff":""}`, project): "verify error: ",
		`{"directory":1}`:                              "verify error: directory must be a string",
		`{"dir":"."}`:                                  "verify error: The arguments are",
		`{"tests":"some"}`:                             `verify error: tests is "some", and must be all or affected`,
		`{"tests":true}`:                               "verify error: tests must be a string",
		`{"wait_seconds":-1}`:                          "verify error: wait_seconds",
		`{"edits":[{"file_path":"a"}]}`:                `verify error: edits[0] has the unknown key "file_path"`,
		`{"edits":[{"path":1}]}`:                       "verify error: edits must be an array of objects",
		`{"proposal_id":"p"}`:                          "verify error: unknown proposal",
		`{"proposal_id":"p","patch_unified_diff":"x"}`: "verify error: give",
	} {
		result := callTool(t, session, "verify", arguments)
		if !strings.HasPrefix(textOf(result), want) || result.IsError != strings.Contains(want, "error") || result.StructuredContent != nil {
			t.Errorf("%s gave %q, with isError %v", arguments, textOf(result), result.IsError)
		}
	}

	params := &mcp.CallToolParams{Name: "verify", Arguments: map[string]string{"directory": project}}
	params.SetProgressToken("t")
	result, err := session.CallTool(t.Context(), params)
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "the first line", strings.Split(textOf(result), "\n")[0], "verify: PASSED — demo ✓")
}

func TestVerifyNamesTheAffectedTestsThatAnEditBreaks(t *testing.T) {
	testenv.NeedsTools(t, "pytest")
	project := testenv.TempDir(t)
	home := t.TempDir()
	testenv.WriteFile(t, home+"/v.json", `{"timeoutMs": 600000, "profiles": {"demo": {"markers": ["lib.py"], "commands": ["pytest"]}}}`)
	testenv.WriteFile(t, project+"/lib.py", "def one():\n    return 1\n")
	testenv.WriteFile(t, project+"/test_lib.py", "import lib\n\ndef test_one():\n    assert lib.one() == 1\n\ndef test_far():\n    pass\n")
	runner := verify.NewRunner(verify.Options{
		Language: app.New().Language, RuntimeDir: fspath.FromOS(t.TempDir()),
		Environ: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "VERIFY_MCP_CONFIG=~/v.json"},
	})
	defer runner.Close()
	session := serveWith(t, passing, runner, zerolog.Nop()).connect("", nil)
	const edits = `[{"path":"lib.py","content":"def one():\n    return 2\n"}]`
	got := textOf(callTool(t, session, "verify", fmt.Sprintf(`{"directory":%q,"tests":"affected","edits":%s}`, project, edits)))
	for _, want := range []string{"verify: FAILED", "Affected tests: 1 of 2 ran, with 1 new failure.", "`test_lib.py:4` `test_one`"} {
		if !strings.Contains(got, want) {
			t.Errorf("%q is missing from:\n%s", want, got)
		}
	}
}

// verifyIn returns a session whose verify finds no profile to run, and the server's log.
func verifyIn(t *testing.T, s service) (*mcp.ClientSession, *bytes.Buffer) {
	runner := verify.NewRunner(verify.Options{Language: app.New().Language, RuntimeDir: fspath.FromOS(t.TempDir()), Environ: []string{"HOME=" + t.TempDir()}})
	t.Cleanup(runner.Close)
	var log bytes.Buffer
	return serveWith(t, s, runner, zerolog.New(zerolog.SyncWriter(&log))).connect("", nil), &log
}

func TestAnEmptyArgumentOfVerifyGivesWayToAnother(t *testing.T) {
	project := testenv.TempDir(t)
	session, _ := verifyIn(t, passing)
	const misfit = `"--- a/absent.py\n+++ b/absent.py\n@@ -1 +1 @@\n-a\n+b\n"`
	for arguments, want := range map[string]string{
		`"proposal_id":"","edits":[],"patch_unified_diff":` + misfit:                            "absent.py",
		`"proposal_id":"","patch_unified_diff":"","edits":[{"path":"absent.py","delete":true}]`: "absent.py",
		`"proposal_id":"p","patch_unified_diff":"","edits":[]`:                                  `unknown proposal "p"`,
		`"proposal_id":"","patch_unified_diff":"","edits":[]`:                                   "verify: ",
		`"proposal_id":""`: "verify error: ",
		`"edits":[]`:       "verify error: ",
	} {
		got := textOf(callTool(t, session, "verify", fmt.Sprintf(`{"directory":%q,%s}`, project, arguments)))
		if !strings.Contains(got, want) {
			t.Errorf("%s gave %q, want %q", arguments, got, want)
		}
	}
}

func TestVerifyLogsAFaultButNotTheCallersMistake(t *testing.T) {
	session, log := verifyIn(t, func(_ context.Context, req api.Request, _ func(api.Progress)) error {
		if req.RequestID == "unreachable" {
			return errors.New("the daemon failed")
		}
		return nil
	})
	misfit := fmt.Sprintf(`{"directory":%q,"edits":[{"path":"absent.py","delete":true}]}`, testenv.TempDir(t))
	for _, mistake := range []string{`{"proposal_id":"p"}`, `{"wait_seconds":-1}`, misfit} {
		equal(t, mistake+" is an error", callTool(t, session, "verify", mistake).IsError, true)
	}
	equal(t, "the log", log.String(), "")
	got := textOf(callTool(t, session, "verify", `{"proposal_id":"unreachable"}`))
	if !strings.Contains(got, "the daemon failed") || !strings.Contains(log.String(), "the daemon failed") {
		t.Errorf("the reply is %q, and the log has %q", got, log)
	}
}
