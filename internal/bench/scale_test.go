package bench

import (
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"shadowlens/internal/testenv"
)

var moduleCount = flag.Int("files", 10_000, "modules in the larger generated workspace; the smaller has a tenth")

// BenchmarkScale measures how a warm edit grows with the workspace, beside a bare stat walk of the same tree.
func BenchmarkScale(b *testing.B) {
	if *moduleCount < 200 {
		b.Fatal("-files must be at least 200")
	}
	for _, modules := range []int{*moduleCount / 10, *moduleCount} {
		b.Run(strconv.Itoa(modules), func(b *testing.B) { measureSize(b, modules) })
	}
}

func measureSize(b *testing.B, modules int) {
	r := newRig(b)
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
	for _, i := range rand.New(rand.NewPCG(*seed, 0)).Perm(l.width)[:min(editsOr(5), l.width)] {
		locals, signatures = append(locals, try(l.local(p.files, i))), append(signatures, try(l.signature(p.files, i)))
	}

	own, pyright := agent.memory(b)
	publish(b, "scale",
		cell{"Modules", strconv.Itoa(modules)},
		cell{"Local edit", asTime(medianTime(locals))},
		cell{"Signature edit", asTime(medianTime(signatures))},
		cell{"A bare stat walk", asTime(quantile(walks, 0.5))},
		cell{"The daemon", asMemory(max(filled, own))},
		cell{"Its pyright", asMemory(pyright)})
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
