package bench

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"shadowlens/internal/base/lists"
	"shadowlens/internal/testenv"
)

var (
	editCount = flag.Int("edits", 0, "edits in each series, all of which are compared; 0 leaves it to the benchmark")
	seed      = flag.Uint64("seed", 1, "chooses the edits")
	thorough  = flag.Bool("thorough", false, "compare every answer, and add the whole suite of networkx")
)

// A series says how many edits are timed, and how many of them, from the first on, are compared with the command lines.
// Each comparison costs a whole run, unless its answer is cached.
type series struct{ timed, compared int }

// sized returns the series as the flags have it.
func (s series) sized() series {
	if s.timed > 0 && *editCount > 0 {
		return series{*editCount, *editCount}
	}
	if *thorough {
		s.compared = s.timed
	}
	return s
}

// subject is a package, with the release that is edited and a later one.
type subject struct {
	name, version, later string
	// single edits touch one file, and wide ones several.
	single, wide series
	strict       bool
	untyped      bool
}

// BenchmarkReplay measures validate_patch against whole runs of the checkers, on real packages that change on disk meanwhile,
// and compares its answers with the command lines. A wrong answer in a typed package fails it.
func BenchmarkReplay(b *testing.B) {
	for _, s := range []subject{
		{name: "click", version: "8.1.8", later: "8.2.0", single: series{30, 15}},
		{name: "rich", version: "13.7.1", later: "14.0.0", single: series{30, 5}},
		{name: "mcp", version: "1.19.0", later: "1.25.0", single: series{20, 5}, wide: series{10, 3}, strict: true},
		{name: "django", version: "5.0.8", later: "5.2", single: series{10, 2}, untyped: true},
	} {
		b.Run(s.name, s.replay)
	}
}

func (s subject) title() string {
	if s.strict {
		return s.name + " " + s.version + ", strict"
	}
	return s.name + " " + s.version
}

func (s subject) checkout(tb testing.TB) *project {
	tb.Helper()
	p := checkout(tb, s.name, s.version)
	if s.strict {
		testenv.WriteFile(tb, p.root+"/pyproject.toml", strings.Replace(pyproject, "\n", "\ntypeCheckingMode = \"strict\"\n", 1))
	}
	return p
}

// A step is a call of a replay.
type step struct {
	call
	isWritten, isCompared, isExact bool
}

func (s subject) replay(b *testing.B) {
	r := newRig(b)
	a := newAuthor(sources(b, s.name, s.later))
	p := s.checkout(b)
	fileCount := len(p.files)

	// A cold start runs from the launch of the daemon to the first answer. Its edit has a draw of its own.
	first := newAuthor(nil).next(b, p.files, localEdit)
	coldStart := func(p *project) (*benchRun, float64) {
		start := time.Now()
		agent := r.startRun(b, p)
		agent.try(b, first)
		return agent, milliseconds(time.Since(start))
	}
	agent, cold := coldStart(p)

	agent.fillBaseline(b)
	// The edits replace the stored baseline, and the other checkout has none of them.
	baselines, kept := r.runtimeDir+"/baselines", b.TempDir()
	testenv.Must(b, os.CopyFS(kept, os.DirFS(baselines)))
	single := playSingle(b, agent, a, s.single.sized())
	wide := playWide(b, agent, a, s.wide.sized())
	own, pyright := agent.memory(b)
	agent.end()

	testenv.Must(b, os.RemoveAll(baselines), os.CopyFS(baselines, os.DirFS(kept)))
	agent, restarted := coldStart(s.checkout(b))
	agent.end()

	o := newOracle(b, s.checkout(b))
	o.timePyright(b)
	runs := wholeRuns{ty: o.timeTy(b), mypy: s.timeMypy(b, single)}
	s.grade(b, o, slices.Concat(single, wide))
	runs.pyright = quantile(o.wholeTimes, 0.5)

	publishMachine(b, o.version(b, "pyright"), o.version(b, testenv.Checker(b, "ty")), o.version(b, testenv.Checker(b, "mypy")))
	publish(b, "runs",
		cell{"Package", s.title()},
		cell{"Files", strconv.Itoa(fileCount)},
		cell{"Whole pyright", asTime(runs.pyright)},
		cell{"Whole ty", asTime(runs.ty)},
		cell{"Incremental mypy", asTime(runs.mypy)})
	publishSeries(b, s.title(), single, runs)
	if len(wide) > 0 {
		publishSeries(b, s.title()+", wide changes", wide, runs)
	}
	publish(b, "start",
		cell{"Package", s.title()},
		cell{"Cold start", asTime(cold)},
		cell{"Faster than pyright", asRatio(runs.pyright / cold)},
		cell{"With a stored baseline", asTime(restarted)},
		cell{"The daemon", asMemory(own)},
		cell{"Its pyright", asMemory(pyright)})
}

// playSingle sends edits of one file, and writes every second one that the package's authors made.
func playSingle(b *testing.B, agent *benchRun, a *author, size series) (steps []*step) {
	upstream := 0
	for n := range size.timed {
		e := a.next(b, agent.project.files, kindOf(n))
		time.Sleep(thinkTime)
		s := &step{call: agent.try(b, e), isCompared: n < size.compared}
		if e.kind == upstreamHunk || e.kind == upstreamFile {
			upstream++
			s.isWritten = upstream%2 == 1
		}
		if s.isWritten {
			agent.project.apply(b, e)
		}
		steps = append(steps, s)
	}
	return steps
}

// playWide sends changes of several files, and writes each before the next, as commits are.
func playWide(b *testing.B, agent *benchRun, a *author, size series) (steps []*step) {
	for n := range size.timed {
		edits := a.wide(b, agent.project.files)
		time.Sleep(thinkTime)
		steps = append(steps, &step{call: agent.try(b, edits...), isWritten: true, isCompared: n < size.compared})
		agent.project.applyAll(b, edits)
	}
	return steps
}

// grade takes the oracle through the steps, and marks those that it finds exact.
func (s subject) grade(b *testing.B, o *oracle, steps []*step) {
	for _, c := range steps {
		what := c.edits[0].kind + " of " + strings.Join(pathsOf(c.edits), ", ")
		if testing.Verbose() {
			b.Logf("%6.0f ms +%-3d -%-3d %4d files  %s  written=%t %s",
				c.ms, c.impact.IntroducedCount, c.impact.FixedCount, c.impact.FilesChecked, what, c.isWritten, c.breakdown())
		}
		if c.isCompared {
			found := o.judge(b, c.edits, c.impact)
			c.isExact = len(found) == 0
			report := b.Errorf
			if s.untyped {
				o.blameOrder(b, c.edits, found)
				report = b.Logf
			}
			for _, f := range found {
				report("%s: %s", what, f)
			}
		}
		if c.isWritten {
			o.applyAll(b, c.edits)
		}
	}
}

// spread holds the milliseconds of some calls. Nine calls in ten take no longer than the slowest tenth.
type spread struct{ median, slowestTenth, worst float64 }

func spreadOf(times []float64) spread {
	return spread{quantile(times, 0.5), quantile(times, 0.9), quantile(times, 1)}
}

// against writes how many times faster than a run the three are.
func (s spread) against(run float64) string {
	return fmt.Sprintf("%s / %s / %s", asRatio(run/s.median), asRatio(run/s.slowestTenth), asRatio(run/s.worst))
}

func count[T any](items []T, holds func(T) bool) (n int) {
	for _, item := range items {
		if holds(item) {
			n++
		}
	}
	return n
}

func publishSeries(b *testing.B, title string, steps []*step, runs wholeRuns) {
	times := spreadOf(lists.Map(steps, func(s *step) float64 { return s.ms }))
	exact := count(steps, func(s *step) bool { return s.isExact })
	compared := count(steps, func(s *step) bool { return s.isCompared })
	beatTy := count(steps, func(s *step) bool { return s.ms < runs.ty })

	name := cell{"Package", title}
	median := cell{"Median", asTime(times.median)}
	slowestTenth := cell{"Slowest tenth", asTime(times.slowestTenth)}
	ahead := cell{"Calls that beat a whole ty run", outOf(beatTy, len(steps))}
	publish(b, "calls",
		name,
		cell{"Exact, of those compared", outOf(exact, compared)},
		median,
		slowestTenth,
		cell{"Worst", asTime(times.worst)},
		ahead)
	publish(b, "ratios",
		name,
		cell{"Whole pyright", times.against(runs.pyright)},
		cell{"Whole ty", times.against(runs.ty)},
		cell{"Incremental mypy", times.against(runs.mypy)})
	if *write {
		writeRow(b, readme, "headline", []cell{name, median, slowestTenth, {"A whole pyright run", asTime(runs.pyright)}, ahead})
	}
}

// editsOr returns the number of edits that -edits asks for, or else the benchmark's own.
func editsOr(usual int) int { return cmp.Or(max(*editCount, 0), usual) }
