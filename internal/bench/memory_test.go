package bench

import (
	"bytes"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"shadowlens/internal/testenv"
)

// runForPeak runs a command, which may fail, and returns its output and the most memory that it was seen to hold.
// It samples with ps, since on Linux the peak in a child's rusage starts at that of its parent.
func runForPeak(tb testing.TB, cmd *exec.Cmd) (output string, kilobytes float64) {
	tb.Helper()
	var printed bytes.Buffer
	cmd.Stdout = &printed
	cmd.Stderr = &printed
	testenv.Must(tb, cmd.Start())
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	for {
		select {
		case <-ended:
			if kilobytes == 0 {
				tb.Fatalf("%s ended before its memory was seen: %.500s", cmd, &printed)
			}
			return printed.String(), kilobytes
		default:
		}
		// Both steps fail once the process has ended.
		sample, _ := exec.CommandContext(tb.Context(), "ps", "-o", "rss=", "-p", strconv.Itoa(cmd.Process.Pid)).Output()
		resident, _ := strconv.ParseFloat(strings.TrimSpace(string(sample)), 64)
		kilobytes = max(kilobytes, resident)
	}
}
