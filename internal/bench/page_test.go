package bench

import (
	"flag"
	"fmt"
	"math"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"shadowlens/internal/base/lists"
	"shadowlens/internal/testenv"
)

var write = flag.Bool("write", false, "write the results into the README and docs/performance.md, and refuse a busy machine")

const (
	performancePage = "../../docs/performance.md"
	readme          = "../../README.md"
	endMarker       = "<!-- /bench -->"
)

// A cell is one figure of a row, under its column's heading.
type cell struct{ heading, text string }

// publish prints a row of a table in the performance page and, with -write, puts it there. The first cell names the row.
func publish(b *testing.B, table string, row ...cell) {
	b.Helper()
	b.ReportMetric(0, "ns/op")
	// The log of a benchmark that passes is cut at ten lines.
	fmt.Printf("\n%s\n", strings.Join(withRow(nil, row), "\n"))
	if *write {
		writeRow(b, performancePage, table, row)
	}
}

func writeRow(tb testing.TB, page, table string, row []cell) {
	tb.Helper()
	content, err := os.ReadFile(page)
	testenv.Must(tb, err)
	marker := "<!-- bench: " + table + " -->"
	above, rest, _ := strings.Cut(string(content), marker)
	old, below, isMarked := strings.Cut(rest, endMarker)
	if !isMarked {
		tb.Fatalf("%s needs %s, and %s after it", page, marker, endMarker)
	}
	lines := withRow(strings.Split(strings.TrimSpace(old), "\n"), row)
	testenv.WriteFile(tb, page, above+marker+"\n"+strings.Join(lines, "\n")+"\n\n"+endMarker+below)
}

// withRow returns a table's lines with a row added, or in the place of its namesake. Rows under other headings are dropped.
func withRow(lines []string, row []cell) []string {
	line := func(of func(cell) string) string { return "| " + strings.Join(lists.Map(row, of), " | ") + " |" }
	headings := line(func(c cell) string { return c.heading })
	if len(lines) == 0 || lines[0] != headings {
		lines = []string{headings, strings.Repeat("|---", len(row)) + "|"}
	}
	added := line(func(c cell) string { return c.text })
	at := slices.IndexFunc(lines, func(old string) bool { return strings.HasPrefix(old, "| "+row[0].text+" |") })
	if at < 0 {
		return append(lines, added)
	}
	lines[at] = added
	return lines
}

// publishCost gives a benchmark's row in the table of those that have a single result.
func publishCost(b *testing.B, benchmark, measure, result string) {
	b.Helper()
	publish(b, "costs", cell{"Benchmark", "`" + benchmark + "`"}, cell{"Measure", measure}, cell{"Result", result})
}

// publishMachine says where and when the latest figures were taken.
func publishMachine(b *testing.B, versions ...string) {
	b.Helper()
	publish(b, "machine",
		cell{"Measured", "last run"},
		cell{"Date", time.Now().Format(time.DateOnly)},
		cell{"Machine", fmt.Sprintf("%d cores of %s, %s", runtime.NumCPU(), processorName(), runtime.GOOS)},
		cell{"Checkers", strings.Join(versions, ", ")})
}

// significant writes a number with two significant digits, or with all those before its point.
func significant(value float64) string {
	decimals := 0
	if size := math.Abs(value); size > 0 && size < 10 {
		decimals = 1 - int(math.Floor(math.Log10(size)))
	}
	return strconv.FormatFloat(value, 'f', decimals, 64)
}

func asTime(ms float64) string {
	if ms >= 10_000 {
		return significant(ms/1000) + " s"
	}
	return significant(ms) + " ms"
}

func asRatio(ratio float64) string      { return significant(ratio) + "×" }
func asMemory(megabytes float64) string { return fmt.Sprintf("%.0f MB", megabytes) }
func outOf(part, all int) string        { return fmt.Sprintf("%d of %d", part, all) }

func TestARowReplacesItsNamesakeAndNothingElse(t *testing.T) {
	const (
		above = "Above.\n\n<!-- bench: a -->\n"
		below = "\n<!-- /bench -->\n\n<!-- bench: b -->\n| Name | Time |\n|---|---|\n| x | kept |\n<!-- /bench -->\n"
	)
	page := t.TempDir() + "/page.md"
	testenv.WriteFile(t, page, above+below)
	for _, step := range []struct {
		row  []cell
		want string
	}{
		{[]cell{{"Name", "x, wide"}, {"Time", asTime(12_400)}}, "| Name | Time |\n|---|---|\n| x, wide | 12 s |\n"},
		{[]cell{{"Name", "x"}, {"Time", asTime(1234.5)}}, "| Name | Time |\n|---|---|\n| x, wide | 12 s |\n| x | 1234 ms |\n"},
		{[]cell{{"Name", "x"}, {"Time", asTime(2.34)}}, "| Name | Time |\n|---|---|\n| x, wide | 12 s |\n| x | 2.3 ms |\n"},
		{[]cell{{"Name", "y"}, {"Ratio", asRatio(0.0567)}}, "| Name | Ratio |\n|---|---|\n| y | 0.057× |\n"},
	} {
		writeRow(t, page, "a", step.row)
		got, err := os.ReadFile(page)
		testenv.Must(t, err)
		if want := above + step.want + below; string(got) != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
}
