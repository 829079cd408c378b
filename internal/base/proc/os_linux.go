package proc

import (
	"fmt"
	"os"
	"strconv"
	"syscall"
)

func leaderAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

// residentBytes asks for the group of each process, which is one cheap call, and opens a file only for the members.
// Following the leader's children would miss a member whose parent has exited, as after `(server &)`.
func residentBytes(pgid int) int64 {
	entries, _ := os.ReadDir("/proc")
	var total int64
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		if group, _ := syscall.Getpgid(pid); group != pgid {
			continue
		}
		statm, _ := os.ReadFile("/proc/" + entry.Name() + "/statm") // empty if the process has gone
		var size, residentPages int64
		_, _ = fmt.Sscan(string(statm), &size, &residentPages)
		total += residentPages * int64(os.Getpagesize())
	}
	return total
}
