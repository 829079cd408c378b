package overlay

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/text"
	"shadowlens/internal/finding"
	"shadowlens/internal/patch"
	"shadowlens/internal/project"
)

var python = project.FileTypes{Sources: []string{".py"}}

func modify(before, after string) patch.Change {
	return patch.Change{OldPath: "a.py", NewPath: "a.py", Old: []byte(before), New: []byte(after)}
}

func at(file string, line, from, to int) []finding.Finding {
	return []finding.Finding{{File: fspath.Rel(file), Range: finding.Range{StartLine: line, StartColumn: from, EndLine: line, EndColumn: to}}}
}

func applied(now *Text, edits []Edit) string {
	content := now.String()
	offset := func(p Point) int {
		return len(strings.Join(now.lines[:p.Line], "")) + text.Convert(now.line(p.Line), p.Column, text.CodePoints, text.Bytes)
	}
	for _, e := range slices.Backward(edits) {
		content = content[:offset(e.Span.Start)] + e.Text + content[offset(e.Span.End):]
	}
	return content
}

func TestAFindingStandsWhereTheUserSeesItsLine(t *testing.T) {
	const sjis = "# coding: shift_jis\nf('\x93\xfa\x96\x7b', x)\n"
	for name, c := range map[string]struct {
		change    patch.Change
		found     []finding.Finding
		now, want string
	}{
		"a kept line":      {modify("a\nbcd\n", "new\na\nbcd\n"), at("a.py", 3, 2, 3), "x\r\ny\r\na\r\nbcd", "{{3 1} {3 2}}"},
		"a replaced line":  {modify("a\n  b\nc\n", "a\nx\ny\n"), at("a.py", 3, 1, 2), "a\n  b\nc\n", "{{1 2} {1 3}}"},
		"an inserted line": {modify("a\nb\n", "a\nx\nb\n"), at("a.py", 2, 1, 2), "a\nb\n", "{{0 0} {0 1}}"},
		"an empty file":    {modify("", "x\n"), at("a.py", 1, 1, 2), "", "{{0 0} {0 0}}"},
		"an edited line":   {modify("a\nb\n", "x\nb\n"), at("a.py", 2, 1, 2), "a\nB\n", "none"},
		"no position":      {modify("a\nb\n", "a\nx\n"), at("a.py", 0, 0, 0), "a\nb\n", "{{0 0} {0 0}}"},
		"lone returns":     {modify("a\rb\r", "x\ra\rb\r"), at("a.py", 3, 1, 2), "a\nb\n", "{{1 0} {1 1}}"},
		"another encoding": {modify(sjis, sjis+"y\n"), at("a.py", 2, 11, 12), "# coding: shift_jis\nf('日本', x)\n", "{{1 8} {1 9}}"},
		"a rename":         {patch.Change{OldPath: "a.py", NewPath: "b.py", Old: []byte("a\n"), New: []byte("a\n")}, at("b.py", 1, 1, 2), "a\n", "{{0 0} {0 1}}"},
		"a copy":           {patch.Change{OldPath: "a.py", NewPath: "b.py", Copy: true, Old: []byte("a\n"), New: []byte("a\n")}, at("b.py", 1, 1, 2), "a\n", "none"},
	} {
		file := New(&api.Proposal{Changes: []patch.Change{c.change}, Introduced: c.found}, python).Files[0]
		got := "none"
		if span, ok := file.OverlayOn(FromBuffer(c.now)).FindingSpan(file.Findings[0]); ok {
			got = fmt.Sprint(span)
		}
		if got != c.want {
			t.Errorf("%s: marked at %s, want %s", name, got, c.want)
		}
	}
}

func TestAFindingPointsAtTheHunkThatDefinesItsName(t *testing.T) {
	p := New(&api.Proposal{
		Changes:    []patch.Change{modify("def f(): ...\n\ndef g(\n  a,\n): ...\n", "def f(x): ...\n\ndef g(\n  b,\n): ...\n")},
		Introduced: at("b.py", 1, 1, 7), Sources: map[fspath.Rel][]byte{"b.py": []byte("g(a=1)\n")},
	}, python)
	if cause := p.Files[1].Findings[0].Cause; cause.lines.OldStart != 3 {
		t.Errorf("the cause is %+v, not the parameter of g", cause.lines)
	}
}

func TestEditsFitThePresentTextOrSayWhyNot(t *testing.T) {
	const latin = "# coding: latin-1\n'\xe9'\n"
	for name, c := range map[string]struct{ before, after, now, want string }{
		"other line ends":        {"a\nb\n", "a\nx\ny\n", "a\r\nb\r\n", "a\r\nx\r\ny\r\n"},
		"an empty file's line":   {"", "a\n", "\n", "a\n"},
		"a BOM":                  {"\ufeffa\n", "\ufeffb\n", "a\n", "b\n"},
		"a lost final newline":   {"a\n", "a\nb\n", "a", "a\nb\n"},
		"lines after the last":   {"a\nb", "a\nx", "a\nb\nmine\n", "a\nx\nmine\n"},
		"a line inside the hunk": {"a\nb\n", "x\n", "a\nmine\nb\n", "has been edited"},
		"a rival insertion":      {"a\nb\n", "a\nx\nb\n", "a\nx\nb\n", "has been edited"},
		"Latin-1":                {latin, latin + "'\xe8'\n", "# coding: latin-1\n'é'\n", "# coding: latin-1\n'é'\n'è'\n"},
		"Latin-1 read as UTF-8":  {latin, "#!\n" + latin, "# coding: latin-1\n'\ufffd'\n", "has misread"},
		"bytes that are no text": {"a\n", "\xff\n", "a\n", "not UTF-8"},
	} {
		now := FromBuffer(c.now)
		if edits, err := changedFile(modify(c.before, c.after)).Edits(now); err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: %v", name, err)
		} else if err == nil && applied(now, edits) != c.want {
			t.Errorf("%s: got %q, want %q", name, applied(now, edits), c.want)
		}
	}
}

func TestAHunkIsNeverAppliedToALookalikeOfItsLines(t *testing.T) {
	const (
		f, g, h = "def f():\n  pass\n", "def g():\n  pass\n", "def h():\n  return\n"
		fixed   = "def f():\n  work()\n"
		refusal = "cannot be told"
	)
	for name, c := range map[string]struct{ before, after, now, want string }{
		"a twin added below":         {"a\n" + f + "z\n", "a\n" + fixed + "z\n", "A\n" + f + g + "z\n", refusal},
		"a twin below a new heading": {f, fixed, "def f(x):\n  pass\n" + g, refusal},
		"a twin added above":         {"@a\n" + f, "@b\n" + f, "@a\n" + h + "@a\n" + f, refusal},
		"its function deleted":       {"a\n" + g + f, "a\n" + g + fixed, "A\n" + g, refusal},
		"a twin out of reach":        {f + h, fixed + h, f + h + g, fixed + h + g},
		"other lines next to it":     {f, fixed, "#\n" + f + h, "#\n" + fixed + h},
	} {
		now := FromBuffer(c.now)
		if edits, err := changedFile(modify(c.before, c.after)).Edits(now); err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: %v", name, err)
		} else if err == nil && applied(now, edits) != c.want {
			t.Errorf("%s: got %q, want %q", name, applied(now, edits), c.want)
		}
	}
}

func TestEditsTurnAnUnchangedFileIntoThePatchedOne(t *testing.T) {
	content := rapid.StringOf(rapid.SampledFrom([]rune("ab🙂\n\n\r")))
	rapid.Check(t, func(t *rapid.T) {
		before, after := content.Draw(t, "before"), content.Draw(t, "after")
		now := FromBuffer(before)
		if edits, err := changedFile(modify(before, after)).Edits(now); err != nil || applied(now, edits) != after {
			t.Fatalf("got %q, %v", applied(now, edits), err)
		}
	})
}
