package compat

import (
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// An agent is a client of `shadowlens mcp`.
type agent struct {
	f       *fixture
	session *mcp.ClientSession
}

// startAgent takes variables for the server's environment.
func (f *fixture) startAgent(variables ...string) agent {
	f.Helper()
	server := &mcp.CommandTransport{Command: f.command(append(variables, "mcp")...)}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "agent"}, nil).Connect(f.Context(), server, nil)
	f.must(err)
	f.Cleanup(func() { f.must(session.Close()) })
	return agent{f, session}
}

func (a agent) result(tool string, arguments object) *mcp.CallToolResult {
	a.f.Helper()
	result, err := a.session.CallTool(a.f.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments})
	a.f.must(err)
	return result
}

// call returns the text of a tool's reply.
func (a agent) call(tool string, arguments object) []byte {
	a.f.Helper()
	return textOf(a.result(tool, arguments))
}

func textOf(result *mcp.CallToolResult) []byte {
	return []byte(result.Content[0].(*mcp.TextContent).Text)
}

// creation is the arguments for a patch that writes one file.
func creation(path, content string) object {
	return object{"edits": []object{{"path": path, "content": content}}}
}

func TestTheToolsKeepTheirArguments(t *testing.T) {
	f := newFixture(t)
	for tool, err := range f.startAgent().session.Tools(t.Context(), nil) {
		f.must(err)
		f.noteValues(tool.Name, f.encode(tool), "type", "enum", "required", "readOnlyHint", "destructiveHint")
	}
	f.expectRecorded("tools.txt")
}

func TestTheToolsRepliesKeepTheirMembers(t *testing.T) {
	f := newToolFixture(t)
	f.write("shop/old.py", "absent\n")
	a := f.startAgent()
	validate := func(name string, arguments object) {
		result := a.result("validate_patch", arguments)
		f.noteTypes("validate_patch", textOf(result))
		f.noteValues("validate_patch of "+name+": $", textOf(result), "decision", "kind", "source", "mode", "safety_mode", "introduced_count")
		f.noteValues("validate_patch of "+name+": $", f.encode(result), "isError", "decision")
	}
	validate("a breaking patch", object{"patch_unified_diff": f.read(f.path("shop/breaking.patch")), "workspace_root": f.root})
	validate("a fix", object{"patch_unified_diff": "--- a/old.py\n+++ b/old.py\n@@ -1,5 +1,5 @@\n-absent\n+a = 1  # noqa\n", "mode": "quick"})
	validate("what ruff can fix", object{
		"edits": []object{{"path": "new.py", "content": "import os\n"}}, "safety_mode": "preview_safe_fixes", "max_findings": 5, "request_id": "r",
	})
	validate("an applied edit", object{
		"edits": []object{{"path": "old.py", "old_string": "a = 1", "new_string": "absent"}}, "already_applied": true,
	})
	validate("files as they are", object{"changed_files": []string{"old.py"}, "config_overrides": object{"default_mode": "strict"}})
	validate("a misfit", object{"edits": []object{{"path": "old.py", "old_string": "other", "new_string": ""}}})
	validate("a secret file", creation(".env", "A=1\n"))
	validate("a loosened limit", object{"changed_files": []string{"old.py"}, "config_overrides": object{"max_patch_bytes": 1}})

	f.noteTypes("inspect_workspace", a.call("inspect_workspace", object{}))
	for name, arguments := range map[string]object{
		"the project":         {"directory": f.root, "wait_seconds": 60},
		"edits":               creation("new.py", ""),
		"an unknown proposal": {"proposal_id": "absent"},
	} {
		result := a.result("verify", arguments)
		opening := strings.Fields(string(textOf(result)))[:2]
		f.note("verify of %s starts with %q, and isError is %t", name, opening, result.IsError)
	}
	f.expectRecorded("replies.txt")
}
