package patch

import (
	"errors"
	"fmt"
	"maps"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func swap(old, replacement string) Edit {
	return Edit{Path: "f.py", OldString: &old, NewString: &replacement}
}

func swapEachA(replacement string) Edit {
	e := swap("a", replacement)
	e.ReplaceAll = true
	return e
}

func whole(content string) Edit { return Edit{Path: "f.py", Content: &content} }

func enveloped(body string) string { return beginPatch + "\n" + body + endPatch + "\n" }

func updating(body string) string { return enveloped(updateFile + "f.py\n" + body) }

func searching(old, replacement string) string {
	return "f.py\n```python\n<<<<<<< SEARCH\n" + old + "=======\n" + replacement + ">>>>>>> REPLACE\n```\n"
}

// draftOf reads a text, an Edit or a list of them.
func draftOf(input any, options Options) (*Draft, error) {
	switch input := input.(type) {
	case Edit:
		return FromEdits([]Edit{input}, options)
	case []Edit:
		return FromEdits(input, options)
	default:
		return Parse(fmt.Sprint(input), options)
	}
}

func (f files) fit(input any, direction func(*Draft, func(string) (Original, error)) (*Patch, error)) (*Patch, error) {
	d, err := draftOf(input, Options{MaxFileBytes: 1000})
	if err != nil {
		return nil, err
	}
	return direction(d, f.read)
}

func TestNativeFormatsGiveTheFileAndADiffThatGitTakes(t *testing.T) {
	const latin = "# coding: latin-1\n"
	for name, c := range map[string]struct {
		before string
		input  any
		after  string
		repair string
		oneWay bool
	}{
		"edits see each other":   {"a = 1\n", []Edit{swap("1", "2 + x"), swap("x", "y")}, "a = 2 + y\n", "", false},
		"replace all":            {"a a\r\na\r\n", swapEachA("b\nc"), "b\r\nc b\r\nc\r\nb\r\nc\r\n", "", true},
		"LF text in a CRLF file": {"a\r\nb\r\nc\n", swap("\nb\nc", "\nB\nC"), "a\r\nB\r\nC\n", "", true},
		"spelt line ends":        {"a\r\nb\r\n", swap("a\r\nb\r\n", "a\nb\n"), "a\nb\n", "", true},
		"latin-1":                {latin + "s = '\xe9'\n", swap("é", "ü"), latin + "s = '\xfc'\n", "", false},
		"a BOM in the edit":      {"\ufeffa\n", swap("\ufeffa", "\ufeffb"), "\ufeffb\n", "", false},
		"content":                {xbit + "\ufeffa\r\n", whole("b\nc\n"), xbit + "\ufeffb\r\nc\r\n", "", true},
		"content in latin-1":     {latin, whole(latin + "é\n"), latin + "\xe9\n", "", true},
		"delete and write":       {"a\n", []Edit{{Path: "f.py", Delete: true}, swap("", "b\n")}, "b\n", "", true},

		"the first match":     {"a\na\n", updating("-a\n+b\n"), "b\na\n", "first", false},
		"an anchor":           {"a\nk\na\n", updating("@@ k\n-a\n+b\n"), "a\nk\nb\n", "", false},
		"the cursor":          {"a\nk\na\n", updating("@@\n-k\n+K\n@@\n-a\n+b\n"), "a\nK\nb\n", "", false},
		"exact beats earlier": {" a\na\n", updating("-a\n+b\n"), " a\nb\n", "", false},
		"no re-indenting":     {"  k\n  a\n", updating(" k\n-a\n+b\n"), "  k\nb\n", "indentation", true},
		"punctuation":         {"a – “b”\n", updating("-a - \"b\"\n+c\n"), "c\n", "punctuation", true},
		"the end of the file": {"a\na\n", updating("-a\n+b\n" + endOfFile + "\n"), "a\nb\n", "", false},
		"only additions":      {"k\nz\n", updating("@@ k\n+a\n@@\n+b\n"), "k\nz\na\nb\n", "end of the file", false},
		"a blank last line":   {"a\r\n", updating("-a\n+b\n\n"), "b\r\n", "", false},
		"a final newline":     {"a\nz", updating("-a\n+b\n"), "b\nz\n", "", true},
		"a here-document":     {"a\n", "apply_patch <<'EOF'\n" + crlf(updating("-a\n+b\n")) + "EOF\n", "b\n", "", false},
		"adding what exists":  {"a\n", enveloped(addFile + "f.py\n+b\n"), "b\n", "exists already", true},

		"blocks":           {"a\r\nb", "So:\n\n" + searching("a\n", "A\n") + searching("b\n", "B\nC\n")[len("f.py\n"):], "A\r\nB\r\nC", "", false},
		"lost indentation": {"  a\n    b\n", searching("a\n  b\n", "a\n\n  c\n"), "  a\n\n    c\n", "indentation", false},
		"an empty search":  {"a\n", searching("", "b\n"), "a\nb\n", "", false},
		"a diff as text":   {"a\n", searching("a\n", head), head, "", false},
	} {
		t.Run(name, func(t *testing.T) {
			before, after := files{"f.py": c.before}, files{"f.py": c.after}
			p, err := before.fit(c.input, (*Draft).Apply)
			must(t, err)
			expectResult(t, before, p.Normalized, after)
			if got := strings.Join(p.Repairs, "\n"); !strings.Contains(got, c.repair) || c.repair == "" && got != "" {
				t.Errorf("the repairs are %q, want %q", got, c.repair)
			}
			if _, err := draftOf(c.input, Options{Strict: true}); !strings.Contains(fmt.Sprint(err), "strict_patches") {
				t.Errorf("a strict parse gave %v", err)
			}
			if !c.oneWay {
				back, err := after.fit(c.input, (*Draft).Revert)
				must(t, err)
				expectResult(t, before, back.Normalized, after)
			}
		})
	}
}

func TestAnEnvelopeAddsMovesAndDeletes(t *testing.T) {
	kept := addFile + "n.py\n+n\n" + updateFile + "f.py\n" + moveTo + "g.py\n-a\n+b\n"
	before, after := files{"f.py": "a\n"}, files{"g.py": "b\n", "n.py": "n\n"}
	p, err := after.fit(enveloped(kept), (*Draft).Revert)
	must(t, err)
	expectResult(t, before, p.Normalized, after)

	before["d.py"], before["g.py"] = "d\n", "replaced\n"
	p, err = before.fit(enveloped(kept+deleteFile+"d.py\n"), (*Draft).Apply)
	must(t, err)
	expectResult(t, before, p.Normalized, after)
}

func TestANativePatchThatIsWrongIsToldWhy(t *testing.T) {
	workspace := files{"f.py": "def total(price):\n    return price\n\naaa\n"}
	for want, input := range map[string]any{
		"line 1 is `def total(price):` but old_string has `total(cost)`": swap("total(cost)", ""),
		"line 2 is `    return price` but old_string has `  return pr`":  swap("(price):\n  return pr", ""),
		"occurs 2 times, such as on lines 1 and 2":                       swap("price", "cost"),
		"on lines 4 and 4":                  swap("aa", "b"),
		"changes nothing":                   []Edit{swap("total", "sum"), swap("sum", "total")},
		"is empty":                          []Edit{},
		"but this one exists":               swap("", "x"),
		"edits[1]: the file does not exist": []Edit{{Path: "f.py", Delete: true}, swap("a", "b")},
		"has both delete and content":       Edit{Path: "f.py", Delete: true, Content: new("")},
		"but no new_string":                 Edit{Path: "f.py", OldString: new("")},
		"has only a path":                   Edit{Path: "f.py"},
		"too large":                         []Edit{swapEachA(strings.Repeat("a", 99)), swapEachA(strings.Repeat("a", 99))},
		"the `@@` line has `def total():`":  updating("@@ def total():\n-aaa\n"),
		"only below line 4":                 updating("-aaa\n@@\n-    return price\n"),
		"is marked":                         updating("-    return price\n" + endOfFile + "\n"),
		"cut short":                         beginPatch + "\n" + deleteFile + "f.py\n",
		"no hunk follows":                   updating(""),
		"changes directory":                 "cd sub && apply_patch <<EOF\n" + updating("-aaa\n"),
		"one format":                        updating("-aaa\n") + head + change,
		"the SEARCH text has `  return it`": searching("def total(price):\n  return it\n", ""),
		"several places":                    searching("aaa\n", "b\nb\n") + searching("b\n", "c\n"),
		"2 `=======` lines":                 searching("aaa\n=======\n", ""),
		"no file is named":                  searching("aaa\n", "")[len("f.py\n"):],
		"closes this block":                 "f.py\n<<<<<<< SEARCH\naaa\n=======\n",
	} {
		if _, err := workspace.fit(input, (*Draft).Apply); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAPatchWithoutAReverseSaysWhatItLacks(t *testing.T) {
	for want, input := range map[string]any{
		"what the file held before":  whole("b\nb\n"),
		"what the deleted file held": enveloped(deleteFile + "g.py\n"),
		"empty new_string":           swap("a", ""),
		"new_string occurs 2 times":  swapEachA("b"),
		"empty REPLACE":              searching("a\n", ""),
		"hunk 1 leaves no text":      updating("-a\n"),
		"does not show":              "diff --git a/g.py b/g.py\ndeleted file mode 100644\nindex 1234567..0000000\n",
		"was created with 0":         "diff --git a/f.py b/f.py\nnew file mode 100644\n",
	} {
		_, err := files{"f.py": "b\nb\n"}.fit(input, (*Draft).Revert)
		if misfit, ok := errors.AsType[*Error](err); !ok || !strings.Contains(misfit.Reason, want) || !strings.Contains(misfit.Reason, "already_applied") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestRevertingADiffRestoresEveryByte(t *testing.T) {
	plain := func(f files) files {
		for path := range f {
			f[path] = strings.TrimPrefix(f[path], xbit)
		}
		return f
	}
	rapid.Check(t, func(t *rapid.T) {
		before, changes := drawChanges(t)
		after := before.after(changes)
		p, err := after.fit(Diff(changes), (*Draft).Revert)
		must(t, err)
		var undo []Change
		for _, c := range p.Changes {
			undo = append(undo, Change{OldPath: c.NewPath, NewPath: c.OldPath, New: c.Old})
		}
		if got := plain(after.after(undo)); !maps.Equal(got, plain(before)) {
			t.Fatalf("got %q, want %q", got, before)
		}
	})
}

// Ten times the chunks in ten times the lines should take about ten times as long, though each fits only in the last pass.
func BenchmarkLenientChunks(b *testing.B) {
	for _, n := range []int{1000, 10_000} {
		workspace, input := files{"f.py": strings.Repeat("a – b\npass\n", n)}, updating(strings.Repeat("@@\n-a - b\n+c\n", n))
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				_, err := workspace.apply(input, false)
				must(b, err)
			}
		})
	}
}
