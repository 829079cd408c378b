package format

import (
	"regexp"
	"strings"
	"testing"
	"unicode"

	"shadowlens/internal/api"
	"shadowlens/internal/finding"
)

func TestTheMarkStandsUnderTheRange(t *testing.T) {
	x := strings.Repeat
	for name, test := range map[string]struct {
		source              string
		start, endLine, end int
		wantLine, wantMarks string
	}{
		"plain":            {"a = b + 1", 5, 7, 10, "a = b + 1", "    ^^^^^"},
		"after a tab":      {"\tf(x)", 4, 7, 5, "    f(x)", "      ^"},
		"wide characters":  {"名前 = 値", 6, 7, 7, "名前 = 値", "       ^^"},
		"a combining mark": {"e\u0301 = x", 6, 7, 7, "e\u0301 = x", "    ^"},
		"an empty range":   {"f(", 3, 7, 3, "f(", "  ^"},
		"past the end":     {"f(", 9, 7, 12, "f(", "  ^"},
		"several lines":    {"x = f(\r\n", 5, 9, 2, "x = f(", "    ^^"},
		"before a secret":  {"f(x, '[REDACTED]')", 3, 7, 4, "f(x, '[REDACTED]')", "  ^"},
		"after a secret":   {"f('[REDACTED]', x)", 47, 7, 48, "f('[REDACTED]', x)", ""},
		"a long line":      {x("a", 500) + "b" + x("c", 500), 501, 7, 502, "…" + x("a", 80) + "b" + x("c", 80) + "…", x(" ", 81) + "^"},
		"a long range":     {x("a", 500) + "b", 1, 7, 501, x("a", 120) + "…", x("^", 121)},
	} {
		var p Page
		p.excerpt(test.source, finding.Range{StartLine: 7, StartColumn: test.start, EndLine: test.endLine, EndColumn: test.end}, Red)
		want := "  7 | " + test.wantLine + "\n"
		if test.wantMarks != "" {
			want += "    | " + test.wantMarks + "\n"
		}
		if got := p.text.String(); got != want {
			t.Errorf("%s: got\n%swant\n%s", name, got, want)
		}
	}
}

func TestOnlyThePagesOwnEscapesReachTheTerminal(t *testing.T) {
	const hostile = "a\x1b[2J\x1b]0;title\a\u009b1A\r\b\u202e\n✓ Checks passed."
	f := finding.Finding{ID: "i", Source: hostile, Severity: hostile, Code: hostile, Message: hostile, File: hostile}
	f.Range = finding.Range{StartLine: 1, StartColumn: 3, EndLine: 1, EndColumn: 5}
	effect := &api.Effect{
		Introduced: []finding.Finding{f}, Fixed: []finding.Finding{f}, Repairs: []string{hostile}, SourceLines: map[string]string{"i": hostile},
	}
	failure := &api.Failure{Code: api.MissingTool, Detail: hostile, Remedy: []string{hostile}}
	ownEscape := regexp.MustCompile(`\x1b\[[0-9;]+m`)
	for _, result := range []*api.Result{{Effect: effect}, {Failure: failure}} {
		result.Notes = []api.Note{{Code: hostile, Text: hostile}}
		p := Page{Colour: true}
		p.Result(result)
		got := ownEscape.ReplaceAllString(p.text.String(), "")
		if strings.ContainsFunc(got, func(r rune) bool { return r != '\n' && unicode.In(r, unicode.Cc, unicode.Cf) }) {
			t.Errorf("a control character got through: %q", got)
		}
		if strings.Contains(got, "\n✓") {
			t.Errorf("a line passes for the verdict:\n%s", got)
		}
	}
}

func TestARemedyCanBePastedIntoAShell(t *testing.T) {
	got := commandLine([]string{"/opt/my tools/uv", "--python=3.12", "it's", "$HOME", ""})
	if want := `'/opt/my tools/uv' --python=3.12 'it'\''s' '$HOME' ''`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
