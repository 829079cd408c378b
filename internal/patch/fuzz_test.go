package patch

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"shadowlens/internal/base/text"
)

func addRevisions(f *testing.F) {
	f.Add("a\nb\nc\n", "a\nB\nc\n")
	f.Add("a\r\nb", "\ufeffa\r\n\xff\n")
	f.Add("-- a/f.py\n++ b/f.py\n", "@@ -1 +1 @@\n```\n"+noNewline+"\n")
	f.Add("# coding: latin-1\n\xe9\n", "# coding: latin-1\n\xe8\n")
	f.Add("x = '\x1b[1m'\n\n", "\x1b[1mdiff --git a/g b/g\n*** End Patch\n")
}

func expectText(t *testing.T, input any, p *Patch, err error, want string) {
	t.Helper()
	if err != nil || len(p.Changes) != 1 || string(p.Changes[0].New) != want {
		t.Fatalf("got %+v, %v; want %q from\n%q", p, err, want, input)
	}
}

// isPlain reports whether content is its own text, with LF after each line: what the formats of agents can spell exactly.
func isPlain(content string) bool {
	_, encoding, err := text.Decode([]byte(content))
	return err == nil && encoding == text.Encoding{} && utf8.ValidString(content) &&
		strings.HasSuffix(content, "\n") && !strings.Contains(content, "\r")
}

func signed(sign, content string) string {
	return sign + strings.Join(text.Lines(content), sign)
}

func FuzzADiffGivesTheTextThatItWasMadeFrom(f *testing.F) {
	addRevisions(f)
	f.Fuzz(func(t *testing.T, before, after string) {
		if before == after || strings.HasPrefix(before, xbit) {
			return
		}
		input := Diff([]Change{{OldPath: "f.py", NewPath: "f.py", Old: []byte(before), New: []byte(after)}})
		p, err := files{"f.py": before}.apply(input, false)
		if _, encoding, _ := text.Decode([]byte(before)); encoding != (text.Encoding{}) {
			return // A hunk may then be meant as text, which keeps the file's encoding.
		}
		expectText(t, input, p, err, after)
	})
}

func FuzzEachFormatOfAgentsGivesTheTextThatItWasMadeFrom(f *testing.F) {
	addRevisions(f)
	f.Fuzz(func(t *testing.T, before, after string) {
		if before == after || !isPlain(before) || !isPlain(after) || strings.HasPrefix(before, xbit) {
			return
		}
		workspace := files{"f.py": before}
		inputs := []string{
			beginPatch + "\n" + updateFile + "f.py\n@@\n" + signed("-", before) + signed("+", after) + endPatch + "\n",
			beginPatch + "\n" + addFile + "f.py\n" + signed("+", after) + endPatch + "\n",
		}
		if !slices.ContainsFunc(text.Lines(before+after), func(line string) bool {
			return searchMarker.MatchString(line) || dividerMarker.MatchString(line) || replaceMarker.MatchString(line)
		}) {
			inputs = append(inputs, "f.py\n<<<<<<< SEARCH\n"+before+"=======\n"+after+">>>>>>> REPLACE\n")
		}
		for _, input := range inputs {
			p, err := workspace.apply(input, false)
			expectText(t, input, p, err, after)
		}
		for _, e := range []Edit{{Path: "f.py", OldString: &before, NewString: &after}, {Path: "f.py", Content: &after}} {
			d, err := FromEdits([]Edit{e}, Options{})
			must(t, err)
			p, err := d.Apply(workspace.read)
			expectText(t, e, p, err, after)
		}
	})
}

func FuzzAnyInputIsRefusedOrGivesChangesThatFitTheFiles(f *testing.F) {
	for _, input := range []string{
		head + "@@ -1,3 +1,3 @@\n" + change, crlf(head + "@@\n" + change), coloured, mailHead + "\n---\n" + head + change + "-- \n2.0\n",
		"diff --git a/f.py b/g.py\nold mode 100644\nnew mode 100755\nrename from f.py\nrename to g.py\n",
		"--- \"a/f.py\"\n+++ /dev/null\n@@ -1,3 +0,0 @@\n-a\n-b\n-c\n" + noNewline,
		"*** Begin Patch\n*** Update File: f.py\n*** Move to: g.py\n@@ a\n-b\n+B\n c\n\n*** End of File\n*** Add File: h\n+h\n*** End Patch",
		"f.py\n```\n<<<<<<< SEARCH\nb\n=======\nB\n>>>>>>> REPLACE\n<<<<<<< SEARCH\n=======\nd\n>>>>>>> REPLACE\n```\n",
	} {
		f.Add(input, abc)
	}
	f.Fuzz(func(t *testing.T, input, content string) {
		workspace := files{"f.py": content}
		p, err := workspace.apply(input, false)
		if _, refused := errors.AsType[*Error](err); refused {
			return
		}
		must(t, err)
		for _, c := range p.Changes {
			if old, _ := workspace.read(string(c.OldPath)); string(old.Content) != string(c.Old) || c.IsIdle() {
				t.Fatalf("%+v does not start from the file", c)
			}
		}
		after := workspace.after(p.Changes)
		if p.Normalized == "" || !isPlain(content) || CheckPaths(slices.Collect(maps.Keys(after))) != nil {
			return
		}
		again, err := workspace.apply(p.Normalized, false)
		if err != nil || !maps.Equal(workspace.after(again.Changes), after) {
			t.Fatalf("the normalized patch gives %+v, %v; want %q from\n%q", again, err, after, p.Normalized)
		}
	})
}

func FuzzAnEditIsRefusedOrReplacesItsText(f *testing.F) {
	f.Add("a\r\nb\nb\r\n", "\nb", "x\n", true)
	f.Add("\ufeffab\n", "\ufeffa", "", false)
	f.Add(abc, "b\nd", "c", false)
	f.Add(abc, "b", "c", false)
	f.Fuzz(func(t *testing.T, content, old, replacement string, all bool) {
		d, err := FromEdits([]Edit{{Path: "f.py", OldString: &old, NewString: &replacement, ReplaceAll: all}}, Options{})
		must(t, err)
		p, err := d.Apply(func(string) (Original, error) { return Original{Content: []byte(content)}, nil })
		if _, refused := errors.AsType[*Error](err); refused {
			return
		}
		if must(t, err); isPlain(content) && strings.Contains(content, old) {
			expectText(t, old, p, err, strings.ReplaceAll(content, old, replacement))
		}
	})
}
