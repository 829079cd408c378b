package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"shadowlens/internal/frontend/lsp/lsptest"
)

// BenchmarkEditor measures how long after the agent's reply its marks stand in the editor, and the daemon's own memory.
func BenchmarkEditor(b *testing.B) {
	const path, rounds = "rich/console.py", 20
	p, r := checkout(b, "rich", "13.7.1"), newRig(b)
	editor := lsptest.Start(b, r.command(p.root, "lsp"), lsptest.Plain())
	editor.Initialize(lsptest.Object{"workspaceFolders": lsptest.Folders(p.root)})
	editor.Open(p.root+"/"+path, p.files[path])
	agent := r.agent(b, p.root)
	agent.validate(b, diff("probe.py", "", "x = 1\n"), "strict")

	// Each round breaks another function, so that its mark cannot be taken for the last one.
	lines := strings.SplitAfter(p.files[path], "\n")
	var lags, calls []float64
	for i := 0; i < len(lines) && len(lags) < rounds; i++ {
		if !strings.HasPrefix(lines[i], "        return self.") {
			continue
		}
		broken := strings.Join(lines[:i], "") + strings.Replace(lines[i], "self.", "self.absent_", 1) + strings.Join(lines[i+1:], "")
		reply, took := agent.validate(b, diff(path, p.files[path], broken), "standard")
		replied := time.Now()
		if reply.Impact.IntroducedCount == 0 {
			b.Fatalf("line %d was broken, and nothing was found", i+1)
		}
		editor.AwaitMarks(p.root+"/"+path, fmt.Sprintf("%d:8-%d:%d", i, i, len(lines[i])-1))
		lags, calls = append(lags, milliseconds(time.Since(replied))), append(calls, milliseconds(took))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(quantile(lags, 0.5), "median-lag-ms")
	b.ReportMetric(quantile(lags, 1), "worst-lag-ms")
	b.ReportMetric(quantile(lags, 1)/quantile(calls, 0.5), "worst-lag/call")
	b.ReportMetric(megabytes(b, r.status(b).PID), "daemon-MB")
}
