package bench

import (
	"cmp"
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"shadowlens/internal/testenv"
)

var moduleCount = flag.Int("files", 10_000, "modules in the larger generated workspace; the smaller has a tenth")

// timings holds the median milliseconds at one size.
type timings struct{ local, signature, walk float64 }

// BenchmarkScale measures how a warm edit grows with the workspace, against a bare stat walk of the same tree.
// A growth is the ratio of the two sizes' times. What is added is their difference: 1 means that it is just the walk's.
func BenchmarkScale(b *testing.B) {
	if *moduleCount < 200 || *editCount < 0 {
		b.Fatal("-files must be at least 200, and -edits must not be negative")
	}
	r := newRig(b)
	small, large := measureSize(b, r, *moduleCount/10), measureSize(b, r, *moduleCount)
	growth, added := large.walk/small.walk, large.walk-small.walk
	figure(b, large.local/small.local/growth, "local-growth/walk-growth")
	figure(b, large.signature/small.signature/growth, "signature-growth/walk-growth")
	figure(b, (large.local-small.local)/added, "local-added/walk-added")
	figure(b, (large.signature-small.signature)/added, "signature-added/walk-added")
}

func measureSize(b *testing.B, r *rig, modules int) timings {
	l := layered{width: modules / layerCount}
	p := newProject(b, l.files())
	agent := r.startRun(b, p)
	defer agent.end()
	agent.fillBaseline(b)
	filled, _ := agent.memory(b)

	var walks []float64
	try := func(e edit, want []string) call {
		time.Sleep(thinkTime)
		walks = append(walks, statWalk(b, p))
		c := agent.try(b, e)
		var got []string
		for _, f := range c.impact.Introduced {
			got = append(got, fmt.Sprintf("%s:%d %s", f.File, f.Range.StartLine, f.Code))
		}
		slices.Sort(got)
		slices.Sort(want)
		if !slices.Equal(got, want) || c.impact.IntroducedCount != len(want) || c.impact.FixedCount != 0 {
			b.Errorf("%s of %s: introduced %q and fixed %d, want %q and none", e.kind, e.path, got, c.impact.FixedCount, want)
		}
		if testing.Verbose() {
			b.Logf("%d modules %6.0f ms %4d files  %-13s %s  %s", modules, c.ms, c.impact.FilesChecked, e.kind, e.path, c.breakdown())
		}
		return c
	}
	var locals, signatures []call
	for _, i := range rand.New(rand.NewPCG(*seed, 0)).Perm(l.width)[:min(cmp.Or(*editCount, 9), l.width)] {
		locals, signatures = append(locals, try(l.local(p.files, i))), append(signatures, try(l.signature(p.files, i)))
	}

	own, pyright := agent.memory(b)
	t := timings{median(locals, duration), median(signatures, duration), quantile(walks, 0.5)}
	for unit, value := range map[string]float64{
		"local-ms": t.local, "signature-ms": t.signature, "walk-ms": t.walk, "daemon-MB": max(filled, own), "pyright-MB": pyright,
	} {
		figure(b, value, fmt.Sprintf("%s@%d", unit, modules))
	}
	return t
}

// statWalk returns the milliseconds that it takes one thread to list and stat a generated project's sources.
func statWalk(tb testing.TB, p *project) float64 {
	tb.Helper()
	start := time.Now()
	testenv.Must(tb, filepath.WalkDir(p.root+"/app", func(_ string, entry fs.DirEntry, err error) error {
		if err == nil {
			_, err = entry.Info()
		}
		return err
	}))
	return milliseconds(time.Since(start))
}
