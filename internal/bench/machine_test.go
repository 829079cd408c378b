package bench

import (
	"flag"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

var quietShare = flag.Float64("quiet", 0.85, "the share of the cores that must be free for the machine to count as quiet")

// needQuiet refuses a busy machine if figures are to be written, and otherwise says that it is busy.
// It looks again when the benchmark has ended.
func needQuiet(b *testing.B) {
	b.Helper()
	flag.Visit(func(f *flag.Flag) {
		keepsMethod := strings.HasPrefix(f.Name, "test.") || slices.Contains([]string{"write", "quiet", "thorough"}, f.Name)
		if *write && !keepsMethod {
			b.Fatalf("the pages describe the usual run: leave out -write or -%s", f.Name)
		}
	})
	if share := freeShare(b); share < *quietShare {
		if *write {
			b.Fatalf("only %.0f%% of the cores are free: stop the other work, or measure without writing, with BENCHFLAGS=", 100*share)
		}
		b.Logf("the machine is busy: only %.0f%% of the cores are free", 100*share)
		return
	}
	b.Cleanup(func() {
		if share := freeShare(b); share < *quietShare {
			b.Errorf("the machine has become busy, with %.0f%% of the cores free: run this benchmark again", 100*share)
		}
	})
}

// freeShare returns the share of all cores that this process can get, in the best of a few tries.
// The load average would not do, since it still holds the benchmark that ran before.
func freeShare(b *testing.B) (best float64) {
	const tries, span = 5, 600 * time.Millisecond
	for try := 0; try < tries && best < *quietShare; try++ {
		start := time.Now()
		used := processorTime(b)
		var spinners sync.WaitGroup
		for range runtime.NumCPU() {
			spinners.Go(func() {
				for time.Since(start) < span { //nolint:revive // it is there to keep a core busy
				}
			})
		}
		spinners.Wait()
		best = max(best, float64(processorTime(b)-used)/float64(time.Since(start))/float64(runtime.NumCPU()))
	}
	return best
}

var modelName = regexp.MustCompile(`(?m)^model name\s*: (.+)$`)

func processorName() string {
	info, _ := os.ReadFile("/proc/cpuinfo") // only Linux has it
	if match := modelName.FindSubmatch(info); match != nil {
		return string(match[1])
	}
	return runtime.GOARCH
}
