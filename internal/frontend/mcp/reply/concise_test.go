package reply_test

import (
	"fmt"
	"strings"
	"testing"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/finding"
	"shadowlens/internal/frontend/mcp/reply"
)

func expectConcise(t *testing.T, r raw, most int, want ...string) {
	t.Helper()
	if r.Effect != nil {
		r.Effect.ProposalID = "6f1c2a9e-1b7d-4c55-9d0e-3a8f5b2c7e41"
	}
	result := r.Finish(r.Config)
	if effect := result.Effect; effect != nil && len(effect.Introduced) > 0 {
		effect.SourceLines = map[string]string{effect.Introduced[0].ID: "print(total(3))"}
	}
	got := string(reply.BuildConcise(result, r.MaxFindings, "/home/dev/shop").JSON())
	if len(got) > most {
		t.Errorf("the reply takes %d bytes, over %d: %.1000s", len(got), most, got)
	}
	for _, words := range want {
		if !strings.Contains(got, words) {
			t.Errorf("the reply lacks %q: %s", words, got)
		}
	}
}

func TestAConcisePassKeepsWhatQualifiesIt(t *testing.T) {
	long := strings.Repeat("very long ", 500)
	for want, change := range map[string]func(*raw){
		`"decision":"apply_patch","proposal_id":"6f1c`: func(*raw) {},
		"Nothing was checked":                          func(r *raw) { r.Effect.NoneCovered = true },
		"Quick mode":                                   func(r *raw) { r.Mode = "quick" },
		`"not_checked":["page.ts (very long`:           func(r *raw) { r.NotChecked = []api.Gap{{File: "page.ts", Reason: long}} },
		"mypy gave no answer: run `shadowlens trust`":  func(r *raw) { r.NotChecked = []api.Gap{{Checker: "mypy", Reason: "run `shadowlens trust`"}} },
		`"notes":["unresolved_importer: very`:          func(r *raw) { r.Notes = []api.Note{{Code: "unresolved_importer", Text: long}} },
		`"suppressions_added":["a.py:3 # noqa"]`:       func(r *raw) { r.Effect.Suppressions = []api.Suppression{{File: "a.py", Line: 3, Text: "# noqa"}} },
	} {
		r := outcome()
		change(&r)
		expectConcise(t, r, 300, want)
	}
}

func TestAConciseFindingComesWithItsLineAndItsFix(t *testing.T) {
	r := outcome(found("ruff", finding.Warning, "I001", "app.py", 3))
	r.Effect.SafeFixes = []api.SafeFix{{Tool: "ruff", File: "app.py", Codes: []string{"I001"}, Diff: "--- a/app.py\n+++ b/app.py\n@@ -1 +1 @@\n-b\n+a\n"}}
	expectConcise(t, r, 700, `"revise_patch"`, `"file":"app.py","line":3`, `"source_line":"print(total(3))"`, `"fixes":["--- a/app.py`)

	r.Root += "/api"
	expectConcise(t, r, 700, `"file":"api/app.py"`, `"workspace_root":"/home/dev/shop/api"`)
	r.Effect.Introduced[0].Message = strings.Repeat("very long ", 500)
	expectConcise(t, r, 700, "print(total(3))", "Not all fixes fit")
}

func TestAConciseFailureHasItsCauseAndItsRemedy(t *testing.T) {
	r := stopped(api.MissingTool, "pyright is not installed.")
	r.Failure.Remedy = []string{"shadowlens", "tools", "install"}
	expectConcise(t, r, 300, `"fix_tooling"`, "was not checked", `"error":"pyright is not installed."`, `"remedy":["shadowlens","tools","install"]`)
}

func TestAConciseReplyHasABoundWhateverItHolds(t *testing.T) {
	long := strings.Repeat("é\"", 3000)
	r := outcome()
	r.Failure = &api.Failure{Code: api.ToolFailed, Detail: long}
	for i := range 300 {
		f := found("pyright", finding.Error, "reportCallIssue", fmt.Sprint(i, ".py"), 1)
		r.Effect.Introduced = append(r.Effect.Introduced, f)
		r.Effect.Suppressions = append(r.Effect.Suppressions, api.Suppression{File: f.File, Text: long[:300]})
	}
	for i := range 10 {
		r.Notes = append(r.Notes, api.Note{Code: "note", Text: long})
		r.NotChecked = append(r.NotChecked, api.Gap{File: fspath.Rel(long), Reason: fmt.Sprint(i)})
	}
	r.MaxFindings = new(200)
	expectConcise(t, r, reply.MaxBytes, "found 300 errors", " of 300 findings.", `"and 294 more"`, `"and 4 more"`)
}
