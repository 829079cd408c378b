package osutil

import (
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// TotalMemory returns the bytes of memory that the machine has or, if that is less, that the process's container may use.
func TotalMemory() int64 {
	var info unix.Sysinfo_t
	_ = unix.Sysinfo(&info) // It fails only for a bad address.
	return withinCgroups(os.DirFS("/"), int64(info.Totalram)*int64(info.Unit))
}

// withinCgroups lowers an amount of memory to the limits of the process's control group, and of those around it.
func withinCgroups(system fs.FS, amount int64) int64 {
	groups, _ := fs.ReadFile(system, "proc/self/cgroup") // Without it there is no limit to find.
	for line := range strings.Lines(string(groups)) {
		_, rest, _ := strings.Cut(strings.TrimSpace(line), ":")
		controller, group, _ := strings.Cut(rest, ":")
		name := "memory.max"
		if controller == "memory" {
			name = "memory.limit_in_bytes" // That is the first version's name.
		} else if controller != "" {
			continue
		}
		for dir := path.Join("/", group); ; dir = path.Dir(dir) {
			content, _ := fs.ReadFile(system, path.Join("sys/fs/cgroup", controller, dir, name)) // A container may see only the top.
			if limit, err := strconv.ParseInt(strings.TrimSpace(string(content)), 10, 64); err == nil {
				amount = min(amount, limit)
			}
			if dir == "/" {
				break
			}
		}
	}
	return amount
}
