package bench

import (
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/daemon/wire"
	"shadowlens/internal/frontend/mcp/reply"
	"shadowlens/internal/testenv"
)

// BenchmarkMypy measures mypy's part of validate_patch against incremental mypy with a warm cache, on a real package that changes
// on disk meanwhile. It compares every answer with two runs that have no cache, and a wrong one fails it.
func BenchmarkMypy(b *testing.B) {
	s := subject{name: "click", version: "8.1.8", later: "8.2.0"}
	b.Run(s.name, s.replayMypy)
}

func (s subject) replayMypy(b *testing.B) {
	r, a := newRig(b), newAuthor(sources(b, s.name, s.later))
	p, o := s.checkoutForMypy(b), &oracle{project: s.checkoutForMypy(b)}
	testenv.Must(b, r.command(p.root, "trust", "--yes").Run())
	agent := r.startRun(b, p)
	agent.validate(b, diff("probe.py", "", "x = 1\n"))
	agent.awaitMypy(b)

	var ownTimes, wholeTimes, plainTimes []float64
	exact, upstream := 0, 0
	version := o.version(b, o.root+"/.venv/bin/mypy")
	before := o.mypy(b)
	for n := range editsOr(10) {
		e := a.next(b, p.files, kindOf(n))
		c := agent.try(b, e)
		isWritten := false
		if e.kind == upstreamHunk || e.kind == upstreamFile {
			upstream++
			isWritten = upstream%2 == 1
		}
		if isWritten {
			p.apply(b, e)
		}
		agent.awaitMypy(b) // so that its work in the background does not slow the command line

		undo := o.apply(b, e)
		plain := timed(func() { o.mypy(b) })
		question := []any{version, s.name, s.version, o.files}
		after := cached(b, question, func() []fact { return o.mypy(b, "--cache-dir="+os.DevNull) })
		found := faults(onlyMypy(b, c.impact), []string{e.path}, before, after)
		if isWritten {
			before = after
		} else {
			o.apply(b, undo)
			o.mypy(b)
		}

		for _, f := range found {
			b.Errorf("%s of %s: %s", e.kind, e.path, f)
		}
		if len(found) == 0 {
			exact++
		}
		own := c.stages["all-of-mypy"]
		ownTimes = append(ownTimes, own)
		wholeTimes = append(wholeTimes, c.ms)
		plainTimes = append(plainTimes, plain)
		if testing.Verbose() {
			b.Logf("%5.1fx %6.0f ms, errors %d  %-14s %s  written=%t", plain/own, own, len(after), e.kind, e.path, isWritten)
		}
	}
	plain := quantile(plainTimes, 0.5)
	publish(b, "mypy",
		cell{"Package", s.title()},
		cell{"Exact answers", outOf(exact, len(ownTimes))},
		cell{"Incremental mypy", asTime(plain)},
		cell{"mypy's part of the answer", spreadOf(ownTimes).against(plain)},
		cell{"The whole answer", spreadOf(wholeTimes).against(plain)})
}

// checkoutForMypy lays a release out as a project that has mypy check it strictly.
func (s subject) checkoutForMypy(tb testing.TB) *project {
	tb.Helper()
	p := newProject(tb, sources(tb, s.name, s.version))
	testenv.Must(tb, os.RemoveAll(p.root+"/.venv"))
	testenv.MakeVenv(tb, p.root+"/.venv", "mypy")
	copyDependencies(tb, s.name, s.version, p.root+"/.venv/"+sitePackages)
	testenv.WriteFile(tb, p.root+"/mypy.ini", "[mypy]\nstrict = true\nfiles = "+s.name+"\n")
	return p
}

// awaitMypy returns once the daemon has done mypy's work between two requests.
func (s *benchRun) awaitMypy(tb testing.TB) {
	tb.Helper()
	for deadline := time.Now().Add(10 * time.Minute); ; time.Sleep(thinkTime / 4) {
		log, err := os.ReadFile(wire.LogPath(fspath.FromOS(s.rig.runtimeDir)).OS())
		testenv.Must(tb, err)
		if strings.Contains(string(log), "mypy is ready for an edit") {
			for _, line := range mypyDetour.FindAllString(string(log), -1) {
				tb.Log(line)
			}
			return
		}
		if time.Now().After(deadline) {
			tb.Fatalf("mypy did not get ready:\n%s", log)
		}
	}
}

var (
	mypyDetour = regexp.MustCompile(`mypy(?: needs a plain run|'s server|'s answer).*`)
	mypyError  = regexp.MustCompile(`(?m)^(.+?):(\d+): error: (.*)  \[([\w-]+)\]$`)
)

// mypy returns the errors of the project's own command line.
func (o *oracle) mypy(tb testing.TB, args ...string) (facts []fact) {
	tb.Helper()
	for _, m := range mypyError.FindAllStringSubmatch(string(o.output(tb, o.root+"/.venv/bin/mypy", args...)), -1) {
		line, err := strconv.Atoi(m[2])
		testenv.Must(tb, err)
		facts = append(facts, newFact("mypy", m[1], m[4], m[3], line))
	}
	return facts
}

// onlyMypy returns an answer's errors of mypy's, without their notes.
func onlyMypy(tb testing.TB, impact *reply.Impact) *reply.Impact {
	tb.Helper()
	if impact.IntroducedCount > len(impact.Introduced) || impact.FixedCount > len(impact.Fixed) {
		tb.Fatal("an answer has too many findings to be compared: choose another -seed")
	}
	errorsOf := func(findings []reply.Finding) []reply.Finding {
		kept := slices.DeleteFunc(slices.Clone(findings), func(f reply.Finding) bool { return f.Source != "mypy" || !f.Blocks() })
		for i := range kept {
			kept[i].Message, _, _ = strings.Cut(kept[i].Message, "\n")
		}
		return kept
	}
	return &reply.Impact{Introduced: errorsOf(impact.Introduced), Fixed: errorsOf(impact.Fixed)}
}
