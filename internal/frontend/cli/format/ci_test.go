package format

import (
	"strings"
	"testing"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/proc"
	"shadowlens/internal/finding"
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

func TestEveryFormatShowsTheNotes(t *testing.T) {
	for _, r := range []*api.Result{{Effect: &api.Effect{FilesChecked: 1}}, {Failure: api.Failf(api.TimedOut, "late")}} {
		r.Notes = []api.Note{{Code: "not_checked", Text: "plot.ipynb"}}
		r.Commands = []proc.Record{{StderrTruncated: true}}
		for _, output := range [][]byte{asText(r), GitHub(r, ""), SARIF(r, "", "1")} {
			expectCount(t, output, "not checked: plot.ipynb", 1)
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
