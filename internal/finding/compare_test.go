package finding_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/finding"
	"shadowlens/internal/python"
)

// marked returns a text without its marks, and a finding for each «marked» span.
// A mark may end in |message, and that in |code. A finding with a code in capitals is a linter's warning.
func marked(file, source string) (string, []finding.Finding) {
	var findings []finding.Finding
	end := func(s string) (line, column int) {
		return strings.Count(s, "\n") + 1, len(s) - strings.LastIndex(s, "\n")
	}
	for strings.Contains(source, "«") {
		head, rest, _ := strings.Cut(source, "«")
		mark, tail, _ := strings.Cut(rest, "»")
		span, about, _ := strings.Cut(mark, "|")
		message, code, _ := strings.Cut(about, "|")
		f := finding.Finding{Source: "pyright", Severity: finding.Error, File: fspath.Rel(file), Code: code, Message: cmp.Or(message, "wrong")}
		if code != "" && code == strings.ToUpper(code) {
			f.Severity = finding.Warning
		}
		f.Range.StartLine, f.Range.StartColumn = end(head)
		f.Range.EndLine, f.Range.EndColumn = end(head + span)
		findings = append(findings, f)
		source = head + span + tail
	}
	return source + "\n", findings
}

func summary(d finding.Difference) string {
	var words []string
	for _, f := range d.Fixed {
		words = append(words, fmt.Sprintf("-%s:%d", f.File, f.Range.StartLine))
	}
	for _, f := range d.Introduced {
		words = append(words, fmt.Sprintf("+%s:%d", f.File, f.Range.StartLine))
	}
	return strings.Join(words, " ")
}

func TestOnlyAFindingThatMovesIsPaired(t *testing.T) {
	for _, c := range []struct{ name, before, after, renamed, want string }{
		{name: "lines are added above", before: "x = «bad»", after: "import a\n\nx = «bad»"},
		{name: "a line moves past others", before: "x = «bad»\na()\nb()\nc()", after: "a()\nb()\nc()\nx = «bad»"},
		{name: "a line is indented", before: "x = «bad»", after: "if a:\n    x = «bad»"},
		{name: "a line shifts inside one hunk", before: "a()\nx = «1»\nb()", after: "c()\nd()\nx  =  «1»\ne()"},
		{name: "the target is renamed", before: "x = «bad»", after: "longer = «bad»"},
		{name: "the function is renamed", before: "def a(): return «1»", after: "def b(): return «1»"},
		{name: "a line is repeated", before: "f(«bad»)", after: "f(«bad»)\nf(«bad»)", want: "+a.py:2"},
		{name: "one of three goes", before: "f(«bad»)\nf(«bad»)\nf(«bad»)", after: "f(«bad»)\nf(«bad»)", want: "-a.py:3"},
		{name: "a line gains an equal finding", before: "f(«bad»)", after: "f(«bad», «bad»)", want: "+a.py:1"},
		{
			name: "an error goes from one function and comes to another", want: "-a.py:2 +a.py:5",
			before: "def a():\n    return «'a'»\n\ndef b():\n    return 2", after: "def a():\n    return 1\n\ndef b():\n    return «'b'»",
		},
		{
			name: "both functions are in one hunk", want: "-a.py:1 +a.py:2",
			before: "def a(): return «bad»\ndef b(): return 2", after: "def a(): return 1\ndef b(): return «bad»",
		},
		{
			name: "both functions have the same faulty line", want: "-a.py:2 +a.py:5",
			before: "def a():\n    return «None»\n\ndef b():\n    return 2", after: "def a():\n    return 1\n\ndef b():\n    return «None»",
		},
		{
			name: "a line moves into a new function", before: "def a():\n    f(«bad»)\n    g()\n    h()",
			after: "def a():\n    b()\n    g()\n    h()\ndef b():\n    f(«bad»)",
		},
		{
			name: "a line leaves one function, and breaks another", want: "-a.py:2 +a.py:5", before: "def a():\n    f(«bad»)\n    g()\ndef b():\n    h()",
			after: "def a():\n    g()\ndef b():\n    h()\n    f(«bad»)",
		},
		{
			name: "a result is extracted", before: "def a():\n    return «bad»\ng()\nh()",
			after: "def a():\n    return b()\ng()\nh()\ndef b():\n    return «bad»",
		},
		{
			name: "a result is inlined", before: "def a():\n    return b()\ng()\nh()\ndef b():\n    return «bad»",
			after: "def a():\n    return «bad»\ng()\nh()",
		},
		{name: "two statements of a hunk share a literal", before: "x = «1»\ny = 2", after: "x = ''\ny = «1»", want: "-a.py:1 +a.py:2"},
		{name: "the message changes", before: "x = «a|one»", after: "x = «a|two»", want: "-a.py:1 +a.py:1"},
		{name: "the message quotes a line", before: "«a|defined on line 9»", after: "b()\n«a|defined on line 10»"},
		{name: "the message has another number", before: "«a|expected 1»", after: "b()\n«a|expected 2»", want: "-a.py:1 +a.py:2"},
		{name: "the file is renamed", before: "«a|cycle in a.py»", after: "«a|cycle in b.py»", renamed: "b.py"},
		{name: "a renamed file changes", before: "«a|one»\nb", after: "a\n«b|two»", renamed: "b.py", want: "-a.py:1 +b.py:2"},
		{name: "the file does not parse", before: "def (\nx = «bad»", after: "def (\na()\nx = «bad»"},
	} {
		t.Run(c.name, func(t *testing.T) {
			newFile := cmp.Or(c.renamed, "a.py")
			oldText, before := marked("a.py", c.before)
			newText, after := marked(newFile, c.after)
			d := finding.Compare(before, after, []*finding.Revision{finding.NewRevision("a.py", fspath.Rel(newFile), oldText, newText, python.Anchors)})
			if got := summary(d); got != c.want || d.Empty() != (c.want == "") {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestInAnUnchangedFileAnyDifferenceMakesAnotherFinding(t *testing.T) {
	_, before := marked("a.py", "x = «bad»")
	if d := finding.Compare(before, before, nil); !d.Empty() {
		t.Errorf("a finding differs from itself: %s", summary(d))
	}
	for field, change := range map[string]func(*finding.Finding){
		"file":     func(f *finding.Finding) { f.File = "b.py" },
		"code":     func(f *finding.Finding) { f.Code = "other" },
		"source":   func(f *finding.Finding) { f.Source = "ruff" },
		"severity": func(f *finding.Finding) { f.Severity = finding.Warning },
		"line":     func(f *finding.Finding) { f.Range.StartLine++ },
		"column":   func(f *finding.Finding) { f.Range.StartColumn++ },
	} {
		after := slices.Clone(before)
		change(&after[0])
		if d := finding.Compare(before, after, nil); len(d.Fixed) != 1 || len(d.Introduced) != 1 {
			t.Errorf("another %s gives %q", field, summary(d))
		}
	}
}
