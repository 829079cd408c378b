package proc

import (
	"context"
	"fmt"
	"strings"
	"syscall"
	"time"
)

func leaderAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

// residentBytes asks ps, because the system's own interface needs cgo. It is 0 if ps fails.
func residentBytes(pgid int) int64 {
	ps := Command{Path: "/bin/ps", Args: []string{"-A", "-o", "pgid=", "-o", "rss="}}
	result, _ := Run(context.Background(), ps, 5*time.Second)
	var total int64
	for line := range strings.Lines(string(result.Stdout)) {
		var group int
		var kilobytes int64
		if _, err := fmt.Sscan(line, &group, &kilobytes); err == nil && group == pgid {
			total += kilobytes << 10
		}
	}
	return total
}
