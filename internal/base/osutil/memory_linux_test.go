package osutil

import (
	"testing"
	"testing/fstest"
)

func TestAContainersLimitLowersTheMemory(t *testing.T) {
	const machine = 1000
	for _, c := range []struct {
		name, groups, file, limit string
		want                      int64
	}{
		{"no limit", "0::/\n", "memory.max", "max\n", machine},
		{"a limit above the machine's", "0::/\n", "memory.max", "2000\n", machine},
		{"a container", "0::/\n", "memory.max", "200\n", 200},
		{"a group around the process's", "0::/user/shell\n", "user/memory.max", "200\n", 200},
		{"another group", "0::/user/shell\n", "system/memory.max", "200\n", machine},
		{"a container of the first version", "4:memory:/docker/1\n1:cpu:/\n", "memory/memory.limit_in_bytes", "200\n", 200},
	} {
		system := fstest.MapFS{
			"proc/self/cgroup":        {Data: []byte(c.groups)},
			"sys/fs/cgroup/" + c.file: {Data: []byte(c.limit)},
		}
		if got := withinCgroups(system, machine); got != c.want {
			t.Errorf("%s: got %d, want %d", c.name, got, c.want)
		}
	}
}
