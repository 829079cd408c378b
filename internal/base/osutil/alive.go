package osutil

import (
	"errors"
	"syscall"
)

// IsAlive reports whether a process with this id exists, whoever owns it. The id must be positive.
func IsAlive(pid int) bool { return !errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) }

// Kill ends a process at once, unless it has ended already. The id must be positive.
func Kill(pid int) { _ = syscall.Kill(pid, syscall.SIGKILL) }
