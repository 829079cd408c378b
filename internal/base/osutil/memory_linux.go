package osutil

import "golang.org/x/sys/unix"

// TotalMemory returns the machine's memory in bytes.
func TotalMemory() int64 {
	var info unix.Sysinfo_t
	_ = unix.Sysinfo(&info) // It fails only for a bad address.
	return int64(info.Totalram) * int64(info.Unit)
}
