package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"shadowlens/internal/frontend/lsp/lsptest"
)

// BenchmarkEditor measures how long after the agent's reply its marks stand in the editor.
func BenchmarkEditor(b *testing.B) {
	const path = "rich/console.py"
	p, r := checkout(b, "rich", "13.7.1"), newRig(b)
	editor := lsptest.Start(b, r.command(p.root, "lsp"), lsptest.Plain())
	editor.Initialize(lsptest.Object{"workspaceFolders": lsptest.Folders(p.root)})
	editor.Open(p.root+"/"+path, p.files[path])
	agent := r.agent(b, p.root)
	agent.validate(b, diff("probe.py", "", "x = 1\n"))

	// Each round breaks another function, so that its mark cannot be taken for the last one.
	lines := strings.SplitAfter(p.files[path], "\n")
	var lags []float64
	for i := 0; i < len(lines) && len(lags) < editsOr(20); i++ {
		if !strings.HasPrefix(lines[i], "        return self.") {
			continue
		}
		broken := strings.Join(lines[:i], "") + strings.Replace(lines[i], "self.", "self.absent_", 1) + strings.Join(lines[i+1:], "")
		reply, _ := agent.validate(b, diff(path, p.files[path], broken))
		replied := time.Now()
		if reply.Impact.IntroducedCount == 0 {
			b.Fatalf("line %d was broken, and nothing was found", i+1)
		}
		editor.AwaitMarks(p.root+"/"+path, fmt.Sprintf("%d:8-%d:%d", i, i, len(lines[i])-1))
		lags = append(lags, milliseconds(time.Since(replied)))
	}
	publishCost(b, "Editor", "from the agent's reply to the marks in an editor, for patches that break rich's `console.py`",
		fmt.Sprintf("median %s, worst %s", asTime(quantile(lags, 0.5)), asTime(quantile(lags, 1))))
}
