package osutil

import (
	"os"
	"syscall"
)

// The signals that the os package does not name.
const (
	SignalTerminate  = syscall.SIGTERM
	SignalHangUp     = syscall.SIGHUP
	SignalBrokenPipe = syscall.SIGPIPE
)

// SignalNumber returns the number that a shell adds to 128 for a process that the signal ended.
func SignalNumber(sig os.Signal) int {
	number, _ := sig.(syscall.Signal)
	return int(number)
}
