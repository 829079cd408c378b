package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	wiring "shadowlens/internal/app"
)

// The script stands in for a worker that the Go runtime ends in mid-answer.
func TestAHookWhoseWorkerCrashesLetsTheAgentThrough(t *testing.T) {
	worker := filepath.Join(t.TempDir(), "worker")
	if err := os.WriteFile(worker, []byte("#!/bin/sh\necho '{\"decision\":'\nexit 2\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	var stdout, stderr strings.Builder
	status := Main(t.Context(), Process{
		Core: wiring.New().Core, Executable: worker, Args: []string{"hook"}, Environ: []string{"SHADOWLENS_RUNTIME_DIR=" + t.TempDir()},
		Stdin: strings.NewReader(`{"hook_event_name":"Stop"}`), Stdout: &stdout, Stderr: &stderr,
	})
	if status != 0 || stdout.Len() > 0 || !strings.Contains(stderr.String(), "nothing was checked") {
		t.Errorf("status %d, output %q and complaint %q; want 0, none and that nothing was checked", status, &stdout, &stderr)
	}
}
