package finding_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/finding"
	"shadowlens/internal/python"
	"shadowlens/internal/testenv"
)

// compareSides compares the files of a case, which testdata/pairs.txtar describes.
func compareSides(files string) finding.Difference {
	var before, after []finding.Finding
	var revisions []*finding.Revision
	for file := range strings.SplitSeq(files, "\nfile ") {
		oldFile, newFile := "a.py", "a.py"
		if names, rest, _ := strings.Cut(strings.TrimPrefix(file, "file "), "\n"); strings.Contains(names, ".py") && strings.Contains(names, " > ") {
			oldFile, newFile, _ = strings.Cut(strings.ReplaceAll(names, "none", ""), " > ")
			file = rest
		}
		oldSide, newSide, _ := strings.Cut(file, "===")
		oldText, oldFindings := marked(oldFile, strings.TrimSuffix(oldSide, "\n"))
		newText, newFindings := marked(newFile, strings.Trim(newSide, "\n"))
		before, after = append(before, oldFindings...), append(after, newFindings...)
		revisions = append(revisions, finding.NewRevision(fspath.Rel(oldFile), fspath.Rel(newFile), oldText, newText, python.Anchors))
	}
	return finding.Compare(before, after, revisions)
}

func TestAFindingFollowsItsCodeAndNoOther(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/pairs.txtar")
	testenv.Must(t, err)
	for _, c := range archive.Files {
		name, want, _ := strings.Cut(c.Name, ": ")
		t.Run(name, func(t *testing.T) {
			if got := summary(compareSides(string(c.Data))); got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}

func TestHundredsOfEqualFindingsFollowTheirFunctions(t *testing.T) {
	var oldFunctions, newFunctions []string
	for i := range 300 {
		oldFunctions = append(oldFunctions, fmt.Sprintf("def old_%d(user):\n    return user.«upper»()\n", i))
		newFunctions = append(newFunctions, fmt.Sprintf("def new_%d(user):\n    return user.«upper»()\n", i))
	}
	slices.Reverse(newFunctions)
	files := "file a.py > none\n" + strings.Join(oldFunctions, "") + "===\n\nfile none > b.py\n===\n" + strings.Join(newFunctions, "")
	if d := compareSides(files); !d.Empty() {
		t.Errorf("got %s", summary(d))
	}
}

func FuzzAnyRangeInAnyTextPairsWithItself(f *testing.F) {
	f.Add("def f(a, *b):\n    return (a.b[0], f'{a!r:>{b}}' 'c').d(e=1)  # note\n", "from ..a import (b,)\n", 2, 38, 2, 39)
	f.Add("from . import a\nclass A(): x = y = 1; z: int\n", "def (", 1, 8, 9, 0)
	f.Add("", "\ufeff# only a comment", 0, 0, 1, 3)
	f.Fuzz(func(t *testing.T, source, other string, startLine, startColumn, endLine, endColumn int) {
		findings := []finding.Finding{{
			File: "a.py", Severity: finding.Error, Message: "not assignable",
			Range: finding.Range{StartLine: max(startLine, 1), StartColumn: startColumn, EndLine: endLine, EndColumn: endColumn},
		}}
		compare := func(after string) finding.Difference {
			return finding.Compare(findings, findings, []*finding.Revision{finding.NewRevision("a.py", "a.py", source, after, python.Anchors)})
		}
		if d := compare(source); !d.Empty() {
			t.Errorf("an unchanged text gives %s", summary(d))
		}
		if d := compare(other); len(d.Introduced) != len(d.Fixed) {
			t.Errorf("the pairs are not one for one: %s", summary(d))
		}
	})
}
