package finding_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"shadowlens/internal/finding"
	"shadowlens/internal/python"
)

// A longLine is a statement of one line, with a finding on the "bad" in each of its links.
type longLine struct{ start, link, end string }

func longLines() map[string]longLine {
	return map[string]longLine{
		"attributes": {"x = a", ".bad(%d)", ""},
		"arguments":  {"x = a", ".f%d(bad)", ""},
		"sum":        {"x = f(a", " + bad[%d]", ")"},
		"keywords":   {"x = f(", "k%d=bad, ", ")"},
		"string":     {`x = "`, "bad %d ", `"`},
		"strings":    {"x = (", `"bad %d" `, ")"},
		"unparsed":   {"x = [", "bad%d, ", ")"},
	}
}

// comparison returns the work of pairing the findings through an edit to the start of the line.
func (l longLine) comparison(links int) func() finding.Difference {
	var source strings.Builder
	source.WriteString(l.start)
	var findings []finding.Finding
	for i := range links {
		link := fmt.Sprintf(l.link, i)
		column := source.Len() + strings.Index(link, "bad") + 1
		findings = append(findings, finding.Finding{
			File: "a.py", Severity: finding.Error, Message: "not assignable",
			Range: finding.Range{StartLine: 1, StartColumn: column, EndLine: 1, EndColumn: column + len("bad")},
		})
		source.WriteString(link)
	}
	before := source.String() + l.end + "\n"
	return func() finding.Difference {
		return finding.Compare(findings, findings, []*finding.Revision{finding.NewRevision("a.py", "a.py", before, "y"+before[1:], python.Anchors)})
	}
}

func allocatedBy(work func() finding.Difference) float64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return float64(after.TotalAlloc - before.TotalAlloc)
}

func TestTheMemoryForFindingsOnOneLineGrowsWithThemAndNoFaster(t *testing.T) {
	for name, line := range longLines() {
		if growth := allocatedBy(line.comparison(1600)) / allocatedBy(line.comparison(400)); growth > 6 {
			t.Errorf("%s: four times the findings take %.0f times the memory", name, growth)
		}
	}
}

func TestAVeryLongChainIsStillToldFromAnother(t *testing.T) {
	chain := strings.Repeat(".f()", 200)
	at := finding.Range{StartLine: 1, StartColumn: len("x = a.b."+chain) + 1, EndLine: 1, EndColumn: len("x = a.b.bad"+chain) + 1}
	findings := []finding.Finding{{File: "a.py", Severity: finding.Error, Message: "unknown", Range: at}}
	for start, pairs := range map[string]bool{"y = a.b": true, "x = a.c": false} {
		revision := finding.NewRevision("a.py", "a.py", "x = a.b"+chain+".bad\n", start+chain+".bad\n", python.Anchors)
		if d := finding.Compare(findings, findings, []*finding.Revision{revision}); d.Empty() != pairs {
			t.Errorf("%s: got %s", start, summary(d))
		}
	}
}

// BenchmarkOneLongLine reports the time and memory for 20,000 findings on one line, as multiples of those for 2,000.
func BenchmarkOneLongLine(b *testing.B) {
	for name, line := range longLines() {
		b.Run(name, func(b *testing.B) {
			short, long := line.comparison(2000), line.comparison(20_000)
			var shortTime, longTime time.Duration
			for b.Loop() {
				started := time.Now()
				shortBytes := allocatedBy(short)
				between := time.Now()
				b.ReportMetric(allocatedBy(long)/shortBytes, "memory/short")
				shortTime += between.Sub(started)
				longTime += time.Since(between)
			}
			b.ReportMetric(longTime.Seconds()/shortTime.Seconds(), "time/short")
		})
	}
}
