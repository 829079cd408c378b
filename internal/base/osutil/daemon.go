package osutil

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

// StartDaemon starts a command in a session of its own, and returns a function that reports whether it has exited.
// The command gets none of the descriptors that this process inherited: whoever reads such a pipe would wait for the daemon's end.
func StartDaemon(cmd *exec.Cmd) (hasExited func() bool, err error) {
	entries, _ := os.ReadDir("/dev/fd")
	for _, entry := range entries {
		if fd, err := strconv.Atoi(entry.Name()); err == nil && fd > syscall.Stderr {
			syscall.CloseOnExec(fd)
		}
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return func() bool {
		exited, _ := syscall.Wait4(cmd.Process.Pid, nil, syscall.WNOHANG, nil)
		return exited > 0
	}, cmd.Start()
}

// LowerPriority makes a command that StartDaemon has started, and all that it starts, yield the processor to other programs.
func LowerPriority(cmd *exec.Cmd) error {
	const niceness = 5 // with more, it would starve on a busy machine while someone waits for it
	return syscall.Setpriority(syscall.PRIO_PGRP, cmd.Process.Pid, niceness)
}

// IsNotListening reports whether the error of a dial says that no process listens on the socket.
func IsNotListening(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, syscall.ENOTSOCK)
}
