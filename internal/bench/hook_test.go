package bench

import (
	"os"
	"strings"
	"testing"
	"time"

	"shadowlens/internal/testenv"
)

// BenchmarkHookOnAnUncoveredFile times the whole process, in turns with one that only prints its version.
func BenchmarkHookOnAnUncoveredFile(b *testing.B) {
	const (
		rounds  = 100
		limitMS = 20
		payload = `{"session_id":"s","hook_event_name":"PreToolUse","tool_name":"Write","tool_input":{"file_path":"notes.md","content":"text"}}`
	)
	r, project := newRig(b), b.TempDir()
	timed := func(arg string) float64 {
		cmd := r.command(project, arg)
		cmd.Stdin = strings.NewReader(payload)
		start := time.Now()
		testenv.Must(b, cmd.Run())
		return milliseconds(time.Since(start))
	}
	var hooks, versions []float64
	for range rounds {
		hooks, versions = append(hooks, timed("hook")), append(versions, timed("--version"))
	}
	if _, err := os.Stat(r.runtimeDir); err == nil {
		b.Error("the hook used the runtime directory")
	}
	median := quantile(hooks, 0.5)
	if median >= limitMS {
		b.Errorf("the median is not under %d ms", limitMS)
	}
	figure(b, median, "median-ms")
	figure(b, quantile(hooks, 0.95), "p95-ms")
	figure(b, median/quantile(versions, 0.5), "x-version")
}
