package bench

import (
	"fmt"
	"io"
	"strings"
	"syscall"
	"testing"
	"time"

	"shadowlens/internal/finding"
	"shadowlens/internal/patch"
	"shadowlens/internal/python"
	"shadowlens/internal/testenv"
)

// numbered joins a format's text for each of so many numbers, so far apart.
func numbered(format string, count, stride int) string {
	var out strings.Builder
	for i := range count {
		fmt.Fprintf(&out, format, i*stride)
	}
	return out.String()
}

const (
	oldAssignment = "value_%06[1]d = old(%[1]d)\n"
	newAssignment = "value_%06[1]d = new(%[1]d)\n"
)

// An inputJob prepares work on a file with so many lines and changes.
type inputJob func(b *testing.B, lines, changes int) func()

func applying(draft func(path string, changes, stride int) (*patch.Draft, error)) inputJob {
	return func(b *testing.B, lines, changes int) func() {
		content := []byte(numbered(oldAssignment, lines, 1))
		return func() {
			d, err := draft("m.py", changes, lines/changes)
			testenv.Must(b, err)
			_, err = d.Apply(func(string) (patch.Original, error) { return patch.Original{Content: content}, nil })
			testenv.Must(b, err)
		}
	}
}

func applyingText(opening, change, closing string) inputJob {
	return applying(func(path string, changes, stride int) (*patch.Draft, error) {
		return patch.Parse(fmt.Sprintf(opening, path)+numbered(change, changes, stride)+closing, patch.Options{})
	})
}

func draftEdits(path string, changes, stride int) (*patch.Draft, error) {
	edits := make([]patch.Edit, changes)
	for i := range edits {
		edits[i] = patch.Edit{Path: path, OldString: new(fmt.Sprintf(oldAssignment, i*stride)), NewString: new(fmt.Sprintf(newAssignment, i*stride))}
	}
	return patch.FromEdits(edits, patch.Options{})
}

// comparing has the same finding on every line, which is the hardest to pair.
func comparing(b *testing.B, lines, changes int) func() {
	before := numbered(oldAssignment, lines, 1)
	rewritten, findings := strings.SplitAfter(before, "\n"), make([]finding.Finding, lines)
	for i := range findings {
		findings[i] = finding.Finding{File: "m.py", Message: "unknown", Range: finding.Range{StartLine: i + 1, StartColumn: 1, EndLine: i + 1, EndColumn: 6}}
		if i%(lines/changes) == 0 {
			rewritten[i] = fmt.Sprintf(newAssignment, i)
		}
	}
	after := strings.Join(rewritten, "")
	return func() {
		if d := finding.Compare(findings, findings, []*finding.Revision{finding.NewRevision("m.py", "m.py", before, after, python.Anchors)}); !d.Empty() {
			b.Fatalf("%d findings were not paired", len(d.Introduced))
		}
	}
}

// processorTime is what this process has used. Unlike the clock, it leaves out other work on the machine.
func processorTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	testenv.Must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkInputGrowth reports the time for ten times the lines, the changes or both, as a multiple of that for
// 20 changes in 2,000 lines. Each edit and block searches the text that the one before it left, so for them both multiply.
func BenchmarkInputGrowth(b *testing.B) {
	for name, job := range map[string]inputJob{
		"hunks":    applyingText("--- a/%[1]s\n+++ b/%[1]s\n", "@@ -1 +1 @@\n-"+oldAssignment+"+"+newAssignment, ""),
		"envelope": applyingText("*** Begin Patch\n*** Update File: %s\n", "@@\n-"+oldAssignment+"+"+newAssignment, "*** End Patch\n"),
		"blocks":   applyingText("%s\n", "<<<<<<< SEARCH\n"+oldAssignment+"=======\n"+newAssignment+">>>>>>> REPLACE\n", ""),
		"edits":    applying(draftEdits),
		"findings": comparing,
	} {
		b.Run(name, func(b *testing.B) {
			best := func(lines, changes int) float64 {
				work, times := job(b, lines, changes), make([]float64, 3)
				for i := range times {
					start := processorTime(b)
					work()
					times[i] = milliseconds(processorTime(b) - start)
				}
				return quantile(times, 0)
			}
			for b.Loop() {
				usual := best(2000, 20)
				figure(b, usual, "usual-ms")
				figure(b, best(20_000, 20)/usual, "lines/usual")
				figure(b, best(2000, 200)/usual, "changes/usual")
				figure(b, best(20_000, 200)/usual, "both/usual")
			}
		})
	}
}

// BenchmarkOversizedInput reports the peak memory for refusing a gigabyte, as a multiple of that for 100 MB.
func BenchmarkOversizedInput(b *testing.B) {
	const call = `{"jsonrpc":"2.0","method":"ping","params":{"x":"`
	r, dir, megabyte := newRig(b), b.TempDir(), strings.Repeat("x", 1<<20)
	peak := func(command string, size int) float64 {
		parts := []io.Reader{strings.NewReader(call)}
		for range size {
			parts = append(parts, strings.NewReader(megabyte))
		}
		cmd := r.command(dir, command, "--no-daemon")
		cmd.Stdin = io.MultiReader(append(parts, strings.NewReader(`"},"id":1}`+"\n"))...)
		output, kilobytes := runForPeak(b, cmd)
		if !strings.Contains(output, "over") {
			b.Fatalf("%s did not refuse: %.500s", command, output)
		}
		return kilobytes
	}
	for b.Loop() {
		for _, command := range []string{"check", "mcp", "hook"} {
			figure(b, peak(command, 1024)/peak(command, 100), command+"/small")
		}
	}
}
