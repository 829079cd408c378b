package reply_test

import (
	"encoding/json"
	"strings"
	"testing"

	"shadowlens/internal/base/text"

	"shadowlens/internal/api"
	"shadowlens/internal/config"
	"shadowlens/internal/frontend/mcp/reply"
)

func hiding(literals ...string) config.Config {
	list, _ := json.Marshal(literals)
	settings, err := config.Default().WithOverrides(map[string]json.RawMessage{"secret_redaction_patterns": list})
	if err != nil {
		panic(err)
	}
	return settings
}

func TestASecretThatACutWouldSplitIsStillHidden(t *testing.T) {
	const token = "ghp_0123456789abcdefghijABCDEFGHIJ012345"
	for padding := 100; padding < 700; padding += 13 {
		f := typeError("a.py", 1)
		f.Message = strings.Repeat("x", padding) + " " + token + " " + strings.Repeat("y", 9000)
		r := build(outcome(f))
		if text := string(r.JSON()); strings.Contains(text, "ghp_") {
			t.Fatalf("part of the token is in %s", text)
		}
		equal(t, "redactions", r.Audit.RedactionsApplied, 1)
	}
}

func TestADiffThatWouldBeAlteredIsWithheld(t *testing.T) {
	for _, line := range []string{"+x = 'hunter2'\n", "+x = 'caf\xe9'\n"} {
		o := outcome(lint("a.py", 1))
		o.Config = hiding("hunter2")
		o.Effect.NormalizedPatch = line
		o.SafetyMode = config.PreviewSafeFixes
		o.Effect.SafeFixes = []api.SafeFix{
			{Tool: "ruff", File: "a.py", Codes: []string{"F401"}, Diff: line},
			{Tool: "ruff", File: "b.py", Codes: []string{"F401"}, Diff: "-import os\n"},
		}
		r := build(o)
		equal(t, "normalized patch", r.Impact.NormalizedPatch, nil)
		equal(t, "previews", r.FixPlan.SafeFixPreviews, []reply.Preview{{
			Tool: "ruff", Description: "Fixes F401; applies on top of the patch.",
			Files: []string{"b.py"}, DiffPreview: "-import os\n", IsSafe: true,
		}})
		contains(t, r.Summary.Detail, "normalized_patch is withheld")
		contains(t, r.Summary.Detail, "preview is withheld")
	}
}

func TestRedactionLeavesTheVerdictAlone(t *testing.T) {
	o := outcome(typeError("a.py", 1))
	o.Config = hiding("patch", "error", "standard")
	r := build(o)
	equal(t, "enums", []string{string(r.Decision), string(r.Mode), r.Blockers[0].Severity},
		[]string{"revise_patch", "standard", "error"})
}

func TestAFailedInspectionIsRedactedAndInvalid(t *testing.T) {
	got := string(text.CompactJSON(api.FailedInspection("/a/hunter2", "no hunter2 here", hiding("hunter2"))))
	contains(t, got, `"workspace_root":"/a/[REDACTED]"`)
	contains(t, got, `"config_valid":false,"config_issue":"no [REDACTED] here"`)
}
