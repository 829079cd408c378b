package patch

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/text"
	"shadowlens/internal/testenv"
)

// drawContent edits a file at random, with lines that could be taken for parts of a diff.
func drawContent(t *rapid.T, content string) string {
	line := rapid.SampledFrom([]string{
		"a\n", "b\n", "c\n", "a\r\n", "\n", " \n", "\r\n", "x\ry\n", "é\n", "\xff\n", "\ufeffa\n", "- \n", "-- a/f.py\n", "++ b/f.py\n",
		"@@ -1 +1 @@\n", "```\n", noNewline + "\n", "diff --git a/f.py b/f.py\n", "*** Begin Patch\n", "It is prose.\n", "end",
	})
	lines := text.Lines(content)
	for range rapid.IntRange(0, 4).Draw(t, "edits") {
		start := rapid.IntRange(0, len(lines)).Draw(t, "start")
		end := rapid.IntRange(start, min(start+3, len(lines))).Draw(t, "end")
		lines = slices.Replace(lines, start, end, rapid.SliceOfN(line, 0, 10).Draw(t, "lines")...)
	}
	return strings.Join(lines, "")
}

// drawChanges makes a workspace, and at least one real change to it.
func drawChanges(t *rapid.T) (files, []Change) {
	paths := rapid.Permutation([]string{
		"f.py", "a/g.py", "b/a/h.py", "with space.py", "x b/y.py", "日本.py", "tab\there", `q"uote`, "new\nline", "end ",
	}).Draw(t, "paths")
	before := files{}
	var changes []Change
	for i := range rapid.IntRange(1, 3).Draw(t, "files") {
		old := drawContent(t, drawContent(t, ""))
		c := Change{
			OldPath: fspath.Rel(paths[i]), NewPath: fspath.Rel(paths[i]), Old: []byte(old), New: []byte(drawContent(t, old)),
			OldExecutable: rapid.Bool().Draw(t, "was executable"), NewExecutable: rapid.Bool().Draw(t, "is executable"),
		}
		switch rapid.SampledFrom([]string{"edit", "edit", "create", "delete", "move"}).Draw(t, "kind") {
		case "create":
			c.OldPath, c.Old, c.OldExecutable = "", nil, false
		case "delete":
			c.NewPath, c.New, c.NewExecutable = "", nil, false
		case "move":
			c.NewPath, c.Copy = fspath.Rel(paths[i+3]), rapid.Bool().Draw(t, "copy")
		}
		if c.IsIdle() {
			c.NewExecutable = !c.OldExecutable
		}
		if c.OldPath != "" {
			before.set(string(c.OldPath), c.Old, c.OldExecutable)
		}
		changes = append(changes, c)
	}
	return before, changes
}

func TestOurDiffsRoundTripAndGitTakesThem(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		before, changes := drawChanges(t)
		input := Diff(changes)
		p := expectResult(t, before, input, before.after(changes))
		slices.SortFunc(changes, func(a, b Change) int { return strings.Compare(string(a.Path()), string(b.Path())) })
		if p.Normalized != "" || Diff(p.Changes) != Diff(changes) {
			t.Fatalf("repairs %q turned\n%s\ninto\n%s", p.Repairs, input, Diff(p.Changes))
		}
	})
}

func TestValuesAndARepositorysDiffGiveWhatAParsedDiffGives(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		before, changes := drawChanges(t)
		parsed, err := before.apply(Diff(changes), false)
		must(t, err)
		values, err := FromChanges(parsed.Changes, Options{})
		must(t, err)
		repository, err := ParseRepository(Diff(changes), Options{})
		must(t, err)
		for _, draft := range []*Draft{values, repository} {
			p, err := draft.Apply(before.read)
			must(t, err)
			if Diff(p.Changes) != Diff(parsed.Changes) {
				t.Fatalf("got\n%s\nwant\n%s", Diff(p.Changes), Diff(parsed.Changes))
			}
		}
	})
}

func TestGitsDiffsApplyWithoutRepair(t *testing.T) {
	testenv.NeedsTools(t, "git")
	rapid.Check(t, func(t *rapid.T) {
		before, changes := drawChanges(t)
		after := before.after(changes)
		d := newDirectory(t, before)
		d.git("", "init", "-q", "--template=")
		d.git("", "add", "-A")
		base := strings.TrimSpace(d.git("", "write-tree"))
		d.write(after)
		d.git("", "add", "-A")
		context := rapid.SampledFrom([]string{"-U3", "-U1"}).Draw(t, "context")
		moves := rapid.SampledFrom([]string{"--no-renames", "-M", "--find-copies-harder"}).Draw(t, "moves")
		input := d.git("", "diff", "--cached", "--text", context, moves, base)
		if p := expectResult(t, before, input, after); p.Normalized != "" {
			t.Fatalf("repairs %q for\n%s", p.Repairs, input)
		}
	})
}

// Whatever happens to a diff, it is refused, or git gives the same result as Apply.
func TestADamagedDiffIsRefusedOrAgreesWithGit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		before, changes := drawChanges(t)
		lines := text.Lines(Diff(changes))
		i := rapid.IntRange(0, len(lines)-1).Draw(t, "line")
		cut := rapid.IntRange(0, len(lines[i])-1).Draw(t, "column")
		lines[i] = rapid.SampledFrom([]string{
			"", "\n", "@@\n", lines[i] + lines[i], lines[i] + "\n", lines[i][1:], lines[i][:cut] + "\n", crlf(lines[i]),
			lines[i][:cut] + "1" + lines[i][cut+1:], lines[i][:cut] + " " + lines[i][cut:],
		}).Draw(t, "damage")
		input := strings.Join(lines, "")
		p, err := before.apply(input, false)
		if err != nil {
			if _, ok := errors.AsType[*Error](err); !ok {
				t.Fatalf("%v is no *Error", err)
			}
			return
		}
		after := before.after(p.Changes)
		if CheckPaths(slices.Collect(maps.Keys(after))) == nil {
			expectResult(t, before, input, after)
		}
	})
}

// Ten times the hunks in ten times the lines should take about ten times as long.
func BenchmarkMisnumberedHunks(b *testing.B) {
	for _, n := range []int{1000, 10_000} {
		workspace := files{"f.py": strings.Repeat(abc+strings.Repeat("pass\n", 7), n)}
		var input strings.Builder
		for i := range n {
			fmt.Fprintf(&input, "@@ -%d,3 +%[1]d,3 @@\n%s", 10*i+2, change)
		}
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				_, err := workspace.apply(head+input.String(), false)
				must(b, err)
			}
		})
	}
}
