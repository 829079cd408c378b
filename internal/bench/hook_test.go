package bench

import (
	"fmt"
	"os"
	"strings"
	"testing"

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
	process := func(arg string) float64 {
		cmd := r.command(project, arg)
		cmd.Stdin = strings.NewReader(payload)
		return timed(func() { testenv.Must(b, cmd.Run()) })
	}
	var hooks, versions []float64
	for range rounds {
		hooks, versions = append(hooks, process("hook")), append(versions, process("--version"))
	}
	if _, err := os.Stat(r.runtimeDir); err == nil {
		b.Error("the hook used the runtime directory")
	}
	median := quantile(hooks, 0.5)
	if median >= limitMS {
		b.Errorf("the median is not under %d ms", limitMS)
	}
	publishCost(b, "Hook", "`shadowlens hook` on an edit to a file that no checker covers",
		fmt.Sprintf("median %s, slowest tenth %s; `shadowlens --version` takes %s",
			asTime(median), asTime(quantile(hooks, 0.9)), asTime(quantile(versions, 0.5))))
}
