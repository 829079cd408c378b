package proc

import (
	"bytes"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

func leaderAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

func residentBytes(pgid int) int64 {
	// Positions in /proc/PID/stat, counted from the field after the name, which may itself hold spaces and brackets.
	const groupField, pagesField = 2, 21

	entries, _ := os.ReadDir("/proc")
	var pages int64
	for _, entry := range entries {
		if _, err := strconv.Atoi(entry.Name()); err != nil {
			continue
		}
		stat, _ := os.ReadFile(filepath.Join("/proc", entry.Name(), "stat")) // empty if the process has gone
		fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
		if len(fields) > pagesField && fields[groupField] == strconv.Itoa(pgid) {
			n, _ := strconv.ParseInt(fields[pagesField], 10, 64)
			pages += n
		}
	}
	return pages * int64(os.Getpagesize())
}
