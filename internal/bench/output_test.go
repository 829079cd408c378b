package bench

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"shadowlens/internal/testenv"
)

// BenchmarkOutput reports the peak memory of verify on 1 GB of output, as a multiple of that on 10 MB.
func BenchmarkOutput(b *testing.B) {
	r, project := newRig(b), b.TempDir()
	settings := project + "/profiles.json"
	r.environ = append(r.environ, "VERIFY_MCP_CONFIG="+settings)
	peak := func(source string, bytes int) float64 {
		command := fmt.Sprintf("%s | head -c %d; exit 1", source, bytes)
		testenv.Must(b, os.WriteFile(settings, fmt.Appendf(nil,
			`{"timeoutMs": 600000, "profiles": {"loud": {"markers": ["profiles.json"], "commands": [%q]}}}`, command), 0o600))
		// The command fails on purpose, so that its tail is kept.
		report, kilobytes := runForPeak(b, r.command(project, "verify", "--no-daemon"))
		if !strings.Contains(report, "exit 1,") || !strings.Contains(report, "[truncated") {
			b.Fatalf("not the report of a loud failure: %.500s", report)
		}
		return kilobytes
	}
	const lines, oneLine = `awk 'BEGIN { for (;;) print "step", n++, "of a job that has a great deal to say about itself" }'`, `tr '\0' x </dev/zero`
	small := peak(lines, 10<<20)
	publishCost(b, "Output", "the peak memory of `verify` on 1 GB of output, over that on 10 MB",
		fmt.Sprintf("%.2f× in lines, %.2f× as one line", peak(lines, 1<<30)/small, peak(oneLine, 1<<30)/small))
}
