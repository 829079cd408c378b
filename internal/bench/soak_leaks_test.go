package bench

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/daemon/wire"
	"shadowlens/internal/testenv"
)

const (
	// maxHeapGrowth is the ratio of the daemon's live heap, at the end to after the warm-up, that fails the soak.
	maxHeapGrowth = 1.25
	// maxMoreOpen is how many more goroutines or descriptors it may have by then. That allows for one more checker process.
	maxMoreOpen = 15
)

// usage returns the least that the daemon holds over a few seconds, in which its background work comes and goes.
// It leaves the heap profile among the benchmark's artifacts.
func (s *soak) usage(b *testing.B, name string) (least wire.Usage) {
	const looks = 10
	conn, err := wire.Connect(b.Context(), wire.Dir{Path: fspath.FromOS(s.runtimeDir)}, zerolog.Nop())
	testenv.Must(b, err)
	defer conn.Close()
	for i := range looks {
		time.Sleep(time.Second / 2)
		now, err := wire.Measure.Call(b.Context(), conn, wire.None{})
		testenv.Must(b, err)
		if i == 0 {
			least = now
		}
		if now.HeapBytes < least.HeapBytes {
			least.HeapBytes = now.HeapBytes
			least.HeapProfile = now.HeapProfile
		}
		least.Goroutines = min(least.Goroutines, now.Goroutines)
		least.Descriptors = min(least.Descriptors, now.Descriptors)
	}
	testenv.Must(b, os.WriteFile(filepath.Join(b.ArtifactDir(), name+".pprof"), least.HeapProfile, 0o600))
	return least
}

func expectNoLeak(b *testing.B, warm, last wire.Usage) {
	growth := float64(last.HeapBytes) / float64(warm.HeapBytes)
	if growth > maxHeapGrowth {
		b.Errorf("the daemon's live heap grew from %d to %d KB", warm.HeapBytes>>10, last.HeapBytes>>10)
	}
	figure(b, float64(last.HeapBytes>>10), "heap-KB")
	figure(b, growth, "heap-growth")
	for name, more := range map[string]int{"goroutines": last.Goroutines - warm.Goroutines, "descriptors": last.Descriptors - warm.Descriptors} {
		if more > maxMoreOpen {
			b.Errorf("the daemon has %d more %s", more, name)
		}
		figure(b, float64(more), "more-"+name)
	}
}
