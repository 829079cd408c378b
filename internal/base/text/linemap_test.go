package text

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// TestMain seeds the property tests. The flag -rapid.seed=0 explores at random.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// letters makes a file with one letter on each line.
func letters(s string) string { return strings.Join(strings.Split(s, ""), "\n") + "\n" }

func TestLinesThatAreNotKeptStandByTheirHunk(t *testing.T) {
	m := NewLineMap(letters("abcdefg"), letters("XaYZcdWeg"))
	describe := func(follow func(int) (int, bool), lines int) string {
		var out []string
		for i := range lines {
			to, kept := follow(i)
			out = append(out, fmt.Sprint(to)+map[bool]string{false: "!"}[kept])
		}
		return strings.Join(out, " ")
	}
	if got, want := describe(m.Forward, 8), "1 2! 4 5 7 7! 8 9"; got != want {
		t.Errorf("forward: %s, want %s", got, want)
	}
	if got, want := describe(m.Backward, 10), "0! 0 1! 1! 2 3 3! 4 6 7"; got != want {
		t.Errorf("backward: %s, want %s", got, want)
	}
	var identity *LineMap
	if got := describe(identity.Forward, 2) + " " + describe(identity.Backward, 2); got != "0 1 0 1" || identity.Hunks() != nil {
		t.Errorf("a nil map gave %s", got)
	}
}

func TestKeptLinesMapBothWaysAndAreAsManyAsCanBe(t *testing.T) {
	file := rapid.SliceOfN(rapid.SampledFrom([]string{"a\n", "b\n", "c\r\n", "d\r", "\n", "\xff\n", "e"}), 0, 40)
	rapid.Check(t, func(t *rapid.T) {
		before, after := strings.Join(file.Draw(t, "before"), ""), strings.Join(file.Draw(t, "after"), "")
		a, b, m := PythonLines(before), PythonLines(after), NewLineMap(before, after)
		if got := rebuild(a, b, m.Hunks()); !slices.Equal(got, b) {
			t.Fatalf("the hunks give %q", got)
		}
		count := 0
		for i := range a {
			if j, kept := m.Forward(i); kept {
				count++
				if back, kept := m.Backward(j); a[i] != b[j] || back != i || !kept {
					t.Fatalf("line %d went to %d and came back to %d", i, j, back)
				}
			}
		}
		if want := longestCommon(a, b); count != want {
			t.Fatalf("kept %d lines of a possible %d", count, want)
		}
	})
}

func rebuild(a, b []string, hunks []Hunk) []string {
	var out []string
	next := 0
	for _, h := range hunks {
		out = append(append(out, a[next:h.OldStart]...), b[h.NewStart:h.NewStart+h.NewLines]...)
		next = h.OldStart + h.OldLines
	}
	return append(out, a[next:]...)
}

func longestCommon(a, b []string) int {
	row := make([]int, len(b)+1)
	for _, x := range a {
		above := slices.Clone(row)
		for j, y := range b {
			if row[j+1] = max(row[j], above[j+1]); x == y {
				row[j+1] = above[j] + 1
			}
		}
	}
	return row[len(b)]
}

func randomLines(seed uint64, n, distinct int) []string {
	random := rand.New(rand.NewPCG(seed, 0))
	lines := make([]string, n)
	for i := range lines {
		lines[i] = fmt.Sprintln(random.IntN(distinct))
	}
	return lines
}

func TestEditsOfBigFilesTouchLittleMoreThanWhatChanged(t *testing.T) {
	const changed, slack = 2 + 40 + 3000, 4 // Within a run of equal lines, a window cannot see which alignment is best.
	for _, distinct := range []int{1, 3, 300, 5000, 1 << 30} {
		a := randomLines(1, 20_000, distinct)
		a[7] = "moved\n"
		b := slices.Concat(a[:7], a[8:4000], a[4040:9000], slices.Repeat([]string{"new\n"}, 3000), a[9000:19_000], a[7:8], a[19_000:])
		hunks, touched := Compare(a, b), 0
		for _, h := range hunks {
			touched += h.OldLines + h.NewLines
		}
		if touched > changed+slack || !slices.Equal(rebuild(a, b, hunks), b) {
			t.Errorf("with %d distinct lines, %d hunks touch %d lines", distinct, len(hunks), touched)
		}
	}
}

func TestRewritesOfBigFilesAreStillExact(t *testing.T) {
	for _, distinct := range []int{2, 300, 5000, 1 << 30} {
		a, b := randomLines(1, 5000, distinct), randomLines(2, 3000, distinct)
		if !slices.Equal(rebuild(a, b, Compare(a, b)), b) || !slices.Equal(rebuild(b, a, Compare(b, a)), a) {
			t.Errorf("with %d distinct lines, the hunks do not give the other side", distinct)
		}
	}
}

// Ten times the lines should take about ten times as long.
func BenchmarkRewrite(b *testing.B) {
	for _, distinct := range []int{2, 5000, 1 << 30} {
		for _, n := range []int{10_000, 100_000} {
			before, after := randomLines(1, n, distinct), randomLines(2, n, distinct)
			b.Run(fmt.Sprintf("distinct=%d/lines=%d", distinct, n), func(b *testing.B) {
				for b.Loop() {
					Compare(before, after)
				}
			})
		}
	}
}
