package bench

import (
	"strings"
	"testing"
	"time"

	"shadowlens/internal/testenv"
)

// wholeRuns holds the milliseconds that the checkers' command lines take on a project.
type wholeRuns struct{ pyright, ty, mypy float64 }

func timed(work func()) float64 {
	start := time.Now()
	work()
	return milliseconds(time.Since(start))
}

// version returns a program's name and version.
func (o *oracle) version(tb testing.TB, program string) string {
	tb.Helper()
	return strings.Join(strings.Fields(string(o.output(tb, program, "--version")))[:2], " ")
}

// timeTy returns the median of some whole runs. Each is cold, since ty keeps no cache.
func (o *oracle) timeTy(tb testing.TB) float64 {
	tb.Helper()
	times := make([]float64, 3)
	for i := range times {
		times[i] = timed(func() {
			o.output(tb, testenv.Checker(tb, "ty"), "check", "--python", ".venv", "--output-format", "concise")
		})
	}
	return quantile(times, 0.5)
}

// timeMypy returns the median of mypy's runs after each of a replay's first edits, with the cache of the run before.
func (s subject) timeMypy(tb testing.TB, steps []*step) float64 {
	tb.Helper()
	const edits = 3
	o := &oracle{project: s.checkout(tb)}
	args := []string{"--python-executable", ".venv/bin/python", "--python-version", "3.12", s.name}
	if s.strict {
		args = append(args, "--strict")
	}
	check := func() { o.output(tb, testenv.Checker(tb, "mypy"), args...) }
	check()
	var times []float64
	for _, step := range steps[:min(edits, len(steps))] {
		o.applyAll(tb, step.edits)
		times = append(times, timed(check))
	}
	return quantile(times, 0.5)
}
