package osutil

import (
	"errors"
	"syscall"
)

// IsAlive reports whether a process with this id exists, whoever owns it. The id must be positive.
func IsAlive(pid int) bool { return !errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) }
