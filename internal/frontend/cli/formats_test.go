package cli

import (
	"strings"
	"testing"

	"shadowlens/internal/finding"
	"shadowlens/internal/frontend/mcp/reply"
)

func TestCIFormatsKeepTextAsTextAndOwnUpToACut(t *testing.T) {
	r := &reply.Report{Impact: &reply.Impact{IntroducedCount: 3, Introduced: []finding.Finding{{
		Source: finding.Ruff, Severity: finding.Warning, File: "a:b,c.py", Message: "100%\n::error::[x](y)",
		Range: finding.Range{StartLine: 1, StartColumn: 2, EndLine: 3, EndColumn: 4},
	}}}}
	const cut = "2 of the 3 introduced findings are not listed."
	for got, wants := range map[string][]string{
		string(annotations(r, "")): {cut, "file=a%3Ab%2Cc.py,line=1,endLine=3::a:b,c.py:1: 100%25%0A::error::[x](y)\n"},
		string(sarif(r, "", "1")):  {cut, `"uri":"./a:b,c.py"`, `[x\\](y)`},
	} {
		for _, want := range wants {
			if !strings.Contains(got, want) {
				t.Errorf("%s lacks %s", got, want)
			}
		}
	}
}

func TestAMovedFilesEditsCanBeUndone(t *testing.T) {
	d := fileDiff{hunks: "@@ -1,0 +2 @@\n+new\n@@ -3 +4 @@\n-c\n\\ No newline at end of file\n+C\n"}
	if got := d.undo("a\nnew\nb\nC\n"); got != "a\nb\nc" {
		t.Errorf("undone to %q", got)
	}
}
