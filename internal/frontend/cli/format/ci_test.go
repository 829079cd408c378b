package format

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/proc"
	"shadowlens/internal/finding"
	"shadowlens/internal/testenv"
)

func warning(file string, line int) finding.Finding {
	at := finding.Range{StartLine: line, StartColumn: 2, EndLine: line + 2, EndColumn: 4}
	return finding.Finding{Source: "ruff", Severity: finding.Warning, File: fspath.Rel(file), Message: "unused", Range: at}
}

func asText(r *api.Result) []byte {
	var p Page
	p.Result(r)
	return []byte(p.text.String())
}

func expectCount(t *testing.T, output []byte, part string, want int) {
	t.Helper()
	if got := strings.Count(string(output), part); got != want {
		t.Errorf("%q appears %d times, want %d, in %.2000s", part, got, want, output)
	}
}

func TestCIFormatsKeepTextAsText(t *testing.T) {
	f := warning("a:b,c.py", 1)
	f.Message = "100%\n::error::[x](y)"
	r := &api.Result{Effect: &api.Effect{Introduced: []finding.Finding{f}}}
	expectCount(t, GitHub(r, ""), "file=a%3Ab%2Cc.py,line=1,endLine=3::a:b,c.py:1: 100%25%0A::error::[x](y)\n", 1)
	expectCount(t, SARIF(r, "", "1"), `"uri":"./a:b,c.py"`, 1)
	expectCount(t, SARIF(r, "", "1"), `[x] (y)`, 1)
}

func TestOnlyTheTextIsCutAt200Findings(t *testing.T) {
	r := &api.Result{MaxDiagnostics: 200, Effect: &api.Effect{}}
	for line := range 450 {
		r.Effect.Introduced = append(r.Effect.Introduced, warning("a.py", line+1))
		r.Effect.Suppressions = append(r.Effect.Suppressions, api.Suppression{File: "a.py", Line: line + 1, Text: "# noqa"})
	}
	for _, output := range [][]byte{GitHub(r, "api"), SARIF(r, "api", "1")} {
		expectCount(t, output, "unused", 450)
		expectCount(t, output, "# noqa", 450)
		expectCount(t, output, "Lists", 0)
	}
	expectCount(t, asText(r), "unused", 200)
	expectCount(t, asText(r), "… and 250 more introduced, not listed", 1)
	expectCount(t, asText(r), " Lists 200 of 450 introduced and 0 of 0 fixed. Lists 200 of 450 suppressions.\n", 1)
}

func TestEveryFormatShowsTheNotesAndGaps(t *testing.T) {
	for _, r := range []*api.Result{{Effect: &api.Effect{FilesChecked: 1}}, {Failure: api.Failf(api.TimedOut, "late")}} {
		r.Notes = []api.Note{{Code: "unreadable_files", Text: "a.py"}}
		r.NotChecked = []api.Gap{{File: "page.ts", Reason: "unknown"}, {Checker: "mypy", Reason: "absent"}}
		r.Commands = []proc.Record{{StderrTruncated: true}}
		for _, output := range [][]byte{asText(r), GitHub(r, ""), SARIF(r, "", "1")} {
			expectCount(t, output, "unreadable files: a.py", 1)
			expectCount(t, output, "not checked: page.ts (unknown)", 1)
			expectCount(t, output, "not checked: mypy gave no answer: absent", 1)
			expectCount(t, output, "output truncated: ", 1)
		}
	}
}

func TestAResultWithAnUnfinishedCheckPassesInNoFormat(t *testing.T) {
	r := &api.Result{Effect: &api.Effect{FilesChecked: 1}, Checks: []api.CheckStatus{{Tool: "ruff", Required: true}}}
	expectCount(t, asText(r), "✗ Check did not finish. The patch was not checked.", 1)
	expectCount(t, GitHub(r, ""), "::error title=shadowlens fix_tooling::", 1)
	expectCount(t, SARIF(r, "", "1"), `"executionSuccessful":false`, 1)
}

func withMessage(message string) *api.Result {
	f := warning("a.py", 1)
	f.Message = message
	return &api.Result{Effect: &api.Effect{Introduced: []finding.Finding{f}}}
}

func decodeSARIF(t *testing.T, r *api.Result) (log sarifLog) {
	t.Helper()
	testenv.Must(t, json.Unmarshal(SARIF(r, "", "1"), &log))
	return log
}

func TestASARIFMessageHoldsNoPlaceholderLinkOrControl(t *testing.T) {
	for message, want := range map[string]string{
		"{0} is no {}":                 "{{0}} is no {{}}",
		`[a\](url)`:                    `[a\] (url)`,
		"[a]\x07(url)":                 "[a] (url)",
		"\x1b[31ma\x07b\u0085c\u202ed": "abcd",
	} {
		if got := decodeSARIF(t, withMessage(message)).Runs[0].Results[0].Message.Text; got != want {
			t.Errorf("%q became %q, want %q", message, got, want)
		}
	}
}

func TestASARIFLogHasWhatGitHubRequires(t *testing.T) {
	for _, r := range []*api.Result{withMessage("unused"), {Failure: api.Failf(api.TimedOut, "late")}} {
		log := decodeSARIF(t, r)
		run := log.Runs[0]
		if log.Schema == "" || len(run.Results) != 1 || len(run.Results[0].Locations) != 1 || len(run.Tool.Driver.Rules) != 1 {
			t.Fatalf("want a schema, and one result with a place and a rule; got %+v", log)
		}
		rule := run.Tool.Driver.Rules[0]
		if rule.ID != run.Results[0].RuleID || slices.Contains([]sarifMessage{rule.Short, rule.Full, rule.Help}, sarifMessage{}) {
			t.Errorf("the result %+v has the rule %+v", run.Results[0], rule)
		}
	}
	expectCount(t, SARIF(&api.Result{Effect: &api.Effect{FilesChecked: 1}}, "", "1"), `"results":[]`, 1)
}

func TestPrintedTextCommandsNoRunner(t *testing.T) {
	const message = "first\n::error::forged\n\u00a0::stop-commands::x\nsee ##[error]forged"
	text := asText(withMessage(message))
	expectCount(t, text, `\::`, 2)
	expectCount(t, text, "##[", 0)

	var decoded string
	testenv.Must(t, json.Unmarshal(JSON(message), &decoded))
	expectCount(t, JSON(message), "##[", 0)
	if decoded != message {
		t.Errorf("JSON changed the text to %q", decoded)
	}
}
