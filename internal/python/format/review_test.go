package format

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"shadowlens/internal/base/lists"
	"shadowlens/internal/finding"
	"shadowlens/internal/testenv"
)

func formatWith(t *testing.T, content string, command ...string) version {
	t.Helper()
	run := exec.Command(command[0], command[1:]...)
	run.Stdin = strings.NewReader(content)
	run.Stderr = t.Output()
	formatted, err := run.Output()
	testenv.Must(t, err)
	return version{content, string(formatted)}
}

func byRuff(t *testing.T, content string, options ...string) version {
	t.Helper()
	testenv.NeedsTools(t, "ruff")
	return formatWith(t, content, append([]string{"ruff", "format", "--isolated", "-"}, options...)...)
}

func expect[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestOnlyThePatchsOwnLinesAreRewritten(t *testing.T) {
	for name, c := range map[string]struct{ before, after, fixed string }{
		"beside an old fault":                  {"a=1\n", "a=1\nb=2\n", "a=1\nb = 2\n"},
		"between old faults":                   {"a=1\nc=3\n", "a=1\nb=2\nc=3\n", "a=1\nb = 2\nc=3\n"},
		"an edited old fault":                  {"a=1\n", "a=2\n", "a=2\n"},
		"a moved old fault":                    {"a=1\nb = 2\nc = 3\n", "b = 2\nc = 3\na=1\n", "b = 2\nc = 3\na=1\n"},
		"in place of an old fault's neighbour": {"a=1\nb = 2\n", "a=1\nb=3\n", "a=1\nb = 3\n"},
		"in a statement with an old fault": {
			"a = [\n    1 ,\n    2,\n]\n", "a = [\n    1 ,\n    2,\n    3 ,\n]\n", "a = [\n    1 ,\n    2,\n    3 ,\n]\n",
		},
		"both brackets of a statement": {"f(\n    1,\n)\nb=2\n", "f(\n    1\n)\nb=2\n", "f(1)\nb=2\n"},
		"a deletion in a statement":    {"f(\n    1,\n    2,\n)\n", "f(\n)\n", "f()\n"},
		"a deletion between two":       {"a = 1\n\n\nb = 2\n\n\nc = 3\n", "a = 1\n\n\n\n\nc = 3\n", "a = 1\n\n\nc = 3\n"},
		"blank lines around a function": {
			"a=1\nb=2\n", "a=1\ndef f():\n    pass\nb=2\n", "a=1\n\n\ndef f():\n    pass\n\n\nb=2\n",
		},
		"blank lines that were missing":  {"a = 1\ndef f():\n    pass\n", "a = 2\ndef g():\n    pass\n", "a = 2\ndef g():\n    pass\n"},
		"a decorator":                    {"def f():\n    a=1\n", "@g( 1 )\ndef f():\n    a=1\n", "@g(1)\ndef f():\n    a=1\n"},
		"statements that are split":      {"a=1\n", "a=1\nif a: b; c\nelse: d\n", "a=1\nif a:\n    b\n    c\nelse:\n    d\n"},
		"statements that are joined":     {"", "class A:\n    ...\n", "class A: ...\n"},
		"a block with other indentation": {"if a:\n  b\n", "if a:\n  b\n  c\n", "if a:\n  b\n  c\n"},
		"a new block beside such a one":  {"if a:\n  b\n", "if a:\n  b\nif c:\n  d\n", "if a:\n  b\nif c:\n    d\n"},
		"a comment":                      {"#old\na = 1\n", "#old\na = 1\n#new\n", "#old\na = 1\n# new\n"},
		"only comments":                  {"", "#new\n", "# new\n"},
		"no final newline":               {"a = 1\n", "a = 1\nb = 2", "a = 1\nb = 2\n"},
		"all but blank lines removed":    {"a = 1\n\nb = 2\n", "\n\n", "\n"},
		"CRLF and a BOM":                 {"\ufeffa = 1\r\n", "\ufeffa = 1\r\nb='é'\r\n", "\ufeffa = 1\r\nb = \"é\"\r\n"},
		"another line ending":            {"a = 1\r\n", "a = 1\r\nb = 2\n", "a = 1\r\nb = 2\r\n"},
	} {
		t.Run(name, func(t *testing.T) {
			findings, fixed := review(byRuff(t, c.after), new(byRuff(t, c.before)))
			expect(t, "the text", fixed, c.fixed)
			expect(t, "whether there are findings", len(findings) > 0, c.fixed != c.after)
		})
	}
}

func TestAFindingMarksTheLinesAndQuotesTheFix(t *testing.T) {
	source := "a = [\n    1,\n    'é',\n]\ndef f():\n    b = (\n        1\n    )\n\n\n\nc = [" + strings.Repeat("1000, ", 20) + "]\nd = 1"
	findings, _ := review(byRuff(t, source), nil)
	describe := func(f finding.Finding) string {
		return fmt.Sprint(f.Range, strings.TrimPrefix(f.Message, "The formatter would"))
	}
	expect(t, "findings", lists.Map(findings, describe), []string{
		"{3 5 3 9} write this line as:\n    \"é\",",
		"{5 1 5 9} add 2 blank lines above this line",
		"{6 5 8 6} write these 3 lines as:\n    b = 1",
		"{11 1 11 1} remove this line",
		"{12 1 12 127} rewrite this line; run it on the file",
		"{13 1 13 6} end this line as it does the others",
	})
}

func TestTheLineEndingsOfAWholeFileCountOnlyForANewOne(t *testing.T) {
	toLF := []string{"--config", "format.line-ending='lf'"}
	now := byRuff(t, "a = 1\r\nb = 2\r\nc=3\r\n", toLF...)
	findings, fixed := review(now, nil)
	expect(t, "the findings of a new file", findings, []finding.Finding{aboutLineEndings()})
	expect(t, "the new file", fixed, "a = 1\nb = 2\nc = 3\n")

	_, fixed = review(now, new(byRuff(t, "a = 1\r\n", toLF...)))
	expect(t, "the old file", fixed, "a = 1\r\nb = 2\r\nc = 3\r\n")
}

func TestAFileKeepsItsEncoding(t *testing.T) {
	const header = "# coding: latin-1\n"
	findings, fixed := review(formatWith(t, header+"a='\xe9'\n", testenv.Checker(t, "black"), "--quiet", "-"), nil)
	expect(t, "the text", fixed, header+"a = \"\xe9\"\n")
	expect(t, "the message", findings[0].Message, "The formatter would write this line as:\na = \"é\"")
}
