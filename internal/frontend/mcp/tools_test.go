package mcp_test

import (
	"context"
	"encoding/json"
	"errors"
	"regexp"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"shadowlens/internal/api"
	"shadowlens/internal/frontend/mcp/reply"
	"shadowlens/internal/patch"
)

func TestToolsHaveFlatDescribedSchemasAndOnlyVerifyIsNotReadOnly(t *testing.T) {
	eachVersion(t, func(t *testing.T, version string) {
		session := serve(t, passing).connect(version, nil)
		greeting := session.InitializeResult()
		equal(t, "versions", []string{greeting.ProtocolVersion, greeting.ServerInfo.Version}, []string{version, "1.2.3"})
		equal(t, "has instructions", strings.Contains(greeting.Instructions, "validate_patch"), true)

		arguments := map[string]int{}
		for tool, err := range session.Tools(t.Context(), nil) {
			if err != nil {
				t.Fatal(err)
			}
			text, _ := json.Marshal(tool.InputSchema)
			var schema struct {
				Properties map[string]struct{ Type, Description string }
			}
			if err := json.Unmarshal(text, &schema); err != nil || regexp.MustCompile(`anyOf|oneOf|allOf|\$ref`).Match(text) {
				t.Errorf("%s has a schema that is not flat: %s", tool.Name, text)
			}
			for name, property := range schema.Properties {
				equal(t, name+" is typed and described", property.Type != "" && property.Description != "", true)
			}
			equal(t, "read-only", tool.Annotations.ReadOnlyHint, tool.Name != "verify")
			equal(t, "clients show all of the texts", max(len(tool.Description), len(greeting.Instructions)) < 2000, true)
			arguments[tool.Name] = len(schema.Properties)
		}
		equal(t, "tools", arguments, map[string]int{"validate_patch": 12, "inspect_workspace": 2, "verify": 7})
	})
}

func TestArgumentsReachTheServiceAndNullMeansAbsent(t *testing.T) {
	caller := api.Caller{Dir: "/shop"}
	eachVersion(t, func(t *testing.T, version string) {
		requests := make(chan api.Request, 1)
		session := serve(t, func(_ context.Context, req api.Request, _ func(api.Progress)) error {
			requests <- req
			return nil
		}).connect(version, nil)

		for arguments, want := range map[string]api.Request{
			`{"workspace_root":"/w","changed_files":["a.py"],"patch_unified_diff":"","mode":"fast","safety_mode":"apply_safe_fixes",
			  "request_id":"<r>","max_findings":3.0,"config_overrides":{"uv_offline":true}}`: {
				Target:       api.Target{Caller: caller, Root: "/w", Overrides: map[string]json.RawMessage{"uv_offline": []byte("true")}},
				ChangedFiles: []string{"a.py"}, Patch: new(""), Mode: "fast", SafetyMode: "apply_safe_fixes",
				RequestID: "<r>", MaxFindings: new(3),
			},
			`{"workspace_root":null,"changed_files":null,"patch_unified_diff":null,"mode":null,"max_findings":null,
			  "config_overrides":null,"other":null}`: {Target: api.Target{Caller: caller}},
			`{"already_applied":true,"edits":[{"path":"a.py","old_string":"a","new_string":"","replace_all":true,"content":null}]}`: {
				Target: api.Target{Caller: caller}, AlreadyApplied: true,
				Edits: []patch.Edit{{Path: "a.py", OldString: new("a"), NewString: new(""), ReplaceAll: true}},
			},
			`null`: {Target: api.Target{Caller: caller}},
		} {
			r := replyOf[reply.Report](t, callTool(t, session, "validate_patch", arguments))
			got := <-requests
			want.Author.ID, want.Author.Name = got.Author.ID, "test"
			equal(t, "request", got, want)
			equal(t, "the author has an id", got.Author.ID != "", true)
			equal(t, "reply", []string{r.RequestID, string(r.Decision)}, []string{want.RequestID, "apply_patch"})
		}
		inspection := replyOf[api.Inspection](t, callTool(t, session, "inspect_workspace", `{"workspace_root":"/w"}`))
		equal(t, "target", (<-requests).Target, api.Target{Caller: caller, Root: "/w"})
		equal(t, "inspection", inspection, api.Inspection{WorkspaceRoot: "/w", ConfigValid: true})
	})
}

func TestAnArgumentOfTheWrongTypeIsAnErrorThatNamesIt(t *testing.T) {
	session := serve(t, passing).connect("", nil)
	for arguments, want := range map[string]string{
		`{"patch_unified_diff":{},"mode":true}`: "patch_unified_diff must be a string, not an object\nmode must be a string, not a boolean",
		`{"changed_files":"a.py"}`:              "changed_files must be an array of strings, not a string",
		`{"changed_files":["a.py",null]}`:       "changed_files must be an array of strings, not this array",
		`{"max_findings":"3"}`:                  "max_findings must be an integer, not a string",
		`{"max_findings":1.5}`:                  "max_findings must be an integer, not this number",
		`{"config_overrides":[]}`:               "config_overrides must be an object, not this array",
		`"patch"`:                               "the arguments must be an object, not a string",
	} {
		result := callTool(t, session, "validate_patch", arguments)
		equal(t, "is an error", result.IsError, true)
		equal(t, "message", textOf(result), want)
	}
}

func TestAMisspeltArgumentIsRefused(t *testing.T) {
	session := serve(t, passing).connect("", nil)
	for _, name := range []string{"patch", "Patch_Unified_Diff"} {
		r := replyOf[reply.Report](t, callTool(t, session, "validate_patch", `{"changed_files":["a.py"],"`+name+`":"x"}`))
		refused(t, r, api.RejectRequest, api.KindRequest, "Rename or remove: "+name)
		equal(t, "defaults", []any{r.WorkspaceRoot, string(r.Mode), len(r.RequestID)}, []any{"/shop", "standard", 36})
	}
	inspection := replyOf[api.Inspection](t, callTool(t, session, "inspect_workspace", `{"root":"/w"}`))
	equal(t, "issue", inspection.ConfigIssue, new("The arguments are workspace_root, config_overrides. Rename or remove: root."))
}

func TestAFailureOrPanicCostsOneCallAndIsRedacted(t *testing.T) {
	eachVersion(t, func(t *testing.T, version string) {
		session := serve(t, func(_ context.Context, req api.Request, _ func(api.Progress)) error {
			switch req.Root {
			case "panics":
				panic("lost hunter2")
			case "fails":
				return errors.New("lost hunter2")
			}
			return nil
		}).connect(version, nil)
		for _, root := range []string{"panics", "fails"} {
			arguments := `{"workspace_root":"` + root + `","config_overrides":{"secret_redaction_patterns":["hunter2"]}}`
			r := replyOf[reply.Report](t, callTool(t, session, "validate_patch", arguments))
			refused(t, r, api.RequestHumanReview, api.KindHumanReview, "lost [REDACTED]")
			inspection := replyOf[api.Inspection](t, callTool(t, session, "inspect_workspace", arguments))
			equal(t, "names the cause", !inspection.ConfigValid && strings.Contains(*inspection.ConfigIssue, "lost [REDACTED]"), true)
		}
		equal(t, "next call", replyOf[reply.Report](t, callTool(t, session, "validate_patch", `{}`)).Decision, api.ApplyPatch)
	})
}

func TestAClientSeesProgressAndCanCancel(t *testing.T) {
	eachVersion(t, func(t *testing.T, version string) {
		events := make(chan string, 2)
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		session := serve(t, func(ctx context.Context, req api.Request, progress func(api.Progress)) error {
			progress(api.Progress{Message: "Checking", Done: 1, Total: 2})
			return hanging(events)(ctx, req, progress)
		}).connect(version, &mcp.ClientOptions{
			ProgressNotificationHandler: func(_ context.Context, req *mcp.ProgressNotificationClientRequest) {
				if req.Params.Message == "Checking (1/2)" {
					cancel()
				}
			},
		})
		params := &mcp.CallToolParams{Name: "validate_patch"}
		params.SetProgressToken(7)
		if _, err := session.CallTool(ctx, params); !errors.Is(err, context.Canceled) {
			t.Fatalf("got %v, want a cancellation", err)
		}
		equal(t, "events", []string{<-events, <-events}, []string{"started", "cancelled"})
	})
}
