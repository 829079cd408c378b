package bench

import (
	"cmp"
	"flag"
	"slices"
	"strings"
	"testing"
	"time"
)

var (
	editCount = flag.Int("edits", 0, "warm edits per package, or of each kind per size; 0 leaves it to the benchmark")
	seed      = flag.Uint64("seed", 1, "chooses the edits")
	coldCount = flag.Int("cold", 3, "cold starts per package")
)

// subject is a package, with the release that is edited and a later one.
type subject struct {
	name, version, later string
	edits                int
	typed                bool
}

// BenchmarkReplay measures validate_patch against one pyright run, on real packages that change on disk meanwhile,
// and compares every answer with the command lines. A wrong answer in a typed package fails it.
func BenchmarkReplay(b *testing.B) {
	if *editCount < 0 || *coldCount < 1 {
		b.Fatal("-edits must not be negative, and -cold must be at least 1")
	}
	for _, s := range []subject{
		{"click", "8.1.8", "8.2.0", 30, true},
		{"rich", "13.7.1", "14.0.0", 30, true},
		{"httpx", "0.27.0", "0.28.1", 30, true},
		{"django", "5.0.8", "5.2", 10, false},
	} {
		b.Run(s.name, s.replay)
	}
}

func (s subject) replay(b *testing.B) {
	r, a := newRig(b), newAuthor(sources(b, s.name, s.later))
	p, o := checkout(b, s.name, s.version), newOracle(b, checkout(b, s.name, s.version))
	whole := o.timePyright(b, 2)

	// A cold start runs from the launch of the daemon to the first answer.
	var cold, warm []call
	var coldTimes []float64
	for range *coldCount {
		e, start := a.next(b, p.files, localEdit), time.Now()
		agent := r.startRun(b, p)
		cold = append(cold, agent.try(b, e))
		coldTimes = append(coldTimes, milliseconds(time.Since(start)))
		agent.end()
	}

	agent := r.startRun(b, p)
	agent.fillBaseline(b)
	written := map[edit]bool{}
	for n, upstream := 0, 0; n < cmp.Or(*editCount, s.edits); n++ {
		e := a.next(b, p.files, kindOf(n))
		time.Sleep(thinkTime)
		warm = append(warm, agent.try(b, e))
		if e.kind == upstreamHunk || e.kind == upstreamFile {
			if upstream++; upstream%2 == 1 {
				written[e] = true
				p.apply(b, e)
			}
		}
	}
	own, pyright := agent.memory(b)
	agent.end()

	s.grade(b, o, slices.Concat(cold, warm), written, whole)
	var speedUps []float64
	for _, c := range warm {
		speedUps = append(speedUps, whole/c.ms)
	}
	figure(b, whole, "pyright-run-ms")
	figure(b, whole/median(warm, duration), "median-speedup")
	figure(b, quantile(speedUps, 0.1), "p90-speedup")
	figure(b, whole/quantile(coldTimes, 0.5), "cold-speedup")
	figure(b, own, "daemon-MB")
	figure(b, pyright, "pyright-MB")
	for name, ms := range stageMedians(warm) {
		figure(b, ms, "stage-"+name+"-ms")
	}
}

// grade takes the oracle through the calls, and reports how their answers compare.
func (s subject) grade(b *testing.B, o *oracle, calls []call, written map[edit]bool, whole float64) {
	exact, counts := 0, map[string]float64{}
	for n, c := range calls {
		found := o.judge(b, c.edit, c.impact)
		if !s.typed {
			o.blameOrder(b, c.edit, found)
		}
		if written[c.edit] {
			o.apply(b, c.edit)
		}
		verdict, phase := "WRONG", "warm"
		if len(found) == 0 {
			verdict, exact = "exact", exact+1
		}
		if n < *coldCount {
			phase = "cold"
		}
		if testing.Verbose() {
			b.Logf("%s %s %6.1fx %6.0f ms +%-3d -%-3d %4d files  %-14s %s  written=%t %s", verdict, phase, whole/c.ms, c.ms,
				c.impact.IntroducedCount, c.impact.FixedCount, c.impact.FilesChecked, c.edit.kind, c.edit.path, written[c.edit], c.breakdown())
		}
		for _, f := range found {
			switch {
			case !f.byOrder:
				counts[f.kind]++
			case f.kind == falseAlarm:
				counts["false alarm by order"]++
			default:
				counts["other by order"]++
			}
			if s.typed {
				b.Errorf("%s of %s: %s", c.edit.kind, c.edit.path, f)
			} else {
				b.Logf("%s of %s: %s", c.edit.kind, c.edit.path, f)
			}
		}
	}
	figure(b, 100*float64(exact)/float64(len(calls)), "exact-%")
	if !s.typed {
		for _, kind := range []string{miss, falseAlarm, missedFix, falseFix, "false alarm by order", "other by order"} {
			figure(b, counts[kind], strings.ReplaceAll(kind, " ", "-"))
		}
	}
}
