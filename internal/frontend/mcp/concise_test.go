package mcp_test

import (
	"encoding/json"
	"strings"
	"testing"

	"shadowlens/internal/api"
	mcpserver "shadowlens/internal/frontend/mcp"
	"shadowlens/internal/frontend/mcp/reply"
)

func TestTheFirstLineOfTheInstructionsSaysWhenToCallWhat(t *testing.T) {
	for _, concise := range []bool{false, true} {
		session := serveAs(t, mcpserver.Options{Service: service(passing), Concise: concise}).connect("", nil)
		first, _, _ := strings.Cut(session.InitializeResult().Instructions, "\n")
		if !strings.Contains(first, "Before you change Python code, call validate_patch") || !strings.Contains(first, "call verify") {
			t.Errorf("the first line is %q", first)
		}
	}
}

func TestAConciseServerIsDescribedInFourThousandBytes(t *testing.T) {
	session := serveAs(t, mcpserver.Options{Service: service(passing), Concise: true}).connect("", nil)
	list, err := session.ListTools(t.Context(), nil)
	equal(t, "error", err, nil)
	described, _ := json.Marshal(list)
	if size := len(described) + len(session.InitializeResult().Instructions); size > 4000 || len(list.Tools) != 3 {
		t.Errorf("%d tools take %d bytes", len(list.Tools), size)
	}
	equal(t, "an argument has no type", strings.Contains(string(described), `"type":""`), false)
}

func TestACallChoosesItsFormatOverTheServers(t *testing.T) {
	const unlisted = `"mode":"quick","safety_mode":"read_only","changed_files":["a.py"],"max_findings":1,"request_id":"r","config_overrides":{}`
	for _, test := range []struct {
		conciseServer bool
		format        string
		wantFull      bool
	}{{false, "", true}, {false, "concise", false}, {true, "", false}, {true, "full", true}} {
		opts := mcpserver.Options{Service: service(passing), Caller: api.Caller{Dir: "/shop"}, Concise: test.conciseServer}
		session := serveAs(t, opts).connect("", nil)
		got := replyOf[map[string]any](t, callTool(t, session, "validate_patch", `{`+unlisted+`,"response_format":"`+test.format+`"}`))
		equal(t, "decision and format", []any{got["decision"], got["evidence"] != nil}, []any{"apply_patch", test.wantFull})
	}
	session := serveAs(t, mcpserver.Options{Service: service(passing), Concise: true}).connect("", nil)
	got := replyOf[reply.Concise](t, callTool(t, session, "validate_patch", `{"response_format":"short"}`))
	equal(t, "refusal", []any{got.Decision, got.Error}, []any{api.RejectRequest, `response_format is "short", and must be full or concise.`})
}
