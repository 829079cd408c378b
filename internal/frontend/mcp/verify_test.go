package mcp_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/verify"
)

func TestVerifyAnswersInTextAndTellsOfItsProgress(t *testing.T) {
	project := t.TempDir()
	const profiles = `{"timeoutMs": 60000, "profiles": {"demo": {"markers": ["v.json"], "commands": ["until [ -e open ]; do sleep 0.01; done"]}}}`
	equal(t, "writing the profiles", os.WriteFile(project+"/v.json", []byte(profiles), 0o600), nil)
	runner := verify.NewRunner(verify.Options{
		RuntimeDir: fspath.Abs(t.TempDir()), Environ: []string{"PATH=" + os.Getenv("PATH"), "VERIFY_MCP_CONFIG=" + project + "/v.json"},
	})
	defer runner.Close()
	session := serveWith(t, passing, runner).connect("2025-06-18", &mcp.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, req *mcp.ProgressNotificationClientRequest) {
			if strings.HasPrefix(req.Params.Message, "demo: until") {
				equal(t, "letting the command end", os.WriteFile(project+"/open", nil, 0o600), nil)
			}
		},
	})

	for arguments, want := range map[string]string{
		fmt.Sprintf(`{"directory":%q,"wait_seconds":0}`, project):        "verify: RUNNING",
		fmt.Sprintf(`{"directory":%q,"patch_unified_diff":""}`, project): "verify error: ",
		`{"directory":1}`:                             "verify error: directory must be a string",
		`{"dir":"."}`:                                 "verify error: The arguments are",
		`{"wait_seconds":-1}`:                         "verify error: wait_seconds",
		`{"edits":[{"file_path":"a"}]}`:               `verify error: edits[0] has the unknown key "file_path"`,
		`{"edits":[{"path":1}]}`:                      "verify error: edits must be an array of objects",
		`{"proposal_id":"p"}`:                         "verify error: unknown proposal",
		`{"proposal_id":"p","patch_unified_diff":""}`: "verify error: give",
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
