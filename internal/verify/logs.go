package verify

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/rundir"
)

const (
	maxLogBytes = 64 << 20

	// The newest logs are kept, within all three limits.
	keptLogs     = 200
	keptLogBytes = 512 << 20
	keptLogAge   = 7 * 24 * time.Hour
)

var unsafeInName = regexp.MustCompile(`[^\w-]+`)

// createLog makes a file that only the user can read, and first makes room for it.
func createLog(runtimeDir fspath.Abs, name string) (*os.File, error) {
	runtimeDir, err := rundir.Ensure(runtimeDir)
	if err != nil {
		return nil, err
	}
	dir := runtimeDir.Child("logs").OS()
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	pruneLogs(dir)
	name = unsafeInName.ReplaceAllLiteralString(name, "_")
	return os.CreateTemp(dir, name[max(0, len(name)-64):]+"-*.log")
}

// pruneLogs ignores errors: another process may be pruning too, and the next command tries again.
func pruneLogs(dir string) {
	entries, _ := os.ReadDir(dir)
	var logs []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && filepath.Ext(entry.Name()) == ".log" {
			logs = append(logs, info)
		}
	}
	slices.SortFunc(logs, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var size int64
	for i, log := range logs {
		size += log.Size()
		if i+1 >= keptLogs || size > keptLogBytes || time.Since(log.ModTime()) > keptLogAge {
			_ = os.Remove(filepath.Join(dir, log.Name()))
		}
	}
}
