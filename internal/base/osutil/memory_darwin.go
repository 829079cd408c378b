package osutil

import "golang.org/x/sys/unix"

// TotalMemory returns the machine's memory in bytes.
func TotalMemory() int64 {
	bytes, _ := unix.SysctlUint64("hw.memsize") // Every release of macOS has this key.
	return int64(bytes)
}
