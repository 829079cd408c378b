package env

import (
	"io/fs"
	"os"
	"time"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
)

// maxTextBytes bounds what is read of one file.
const maxTextBytes = 1 << 20

// observer reads the disk and records what it saw, so that a few stats can later show that nothing has changed.
// Like Python's start-up, it treats what it cannot read as absent. Once filled it is only read, and so can be shared.
type observer struct {
	began  time.Time
	stamps map[fspath.Abs]osutil.Stamp
	// realDirs holds the answers of realDir. What those directories contain was not looked at.
	realDirs map[fspath.Abs]fspath.Abs
}

func newObserver() *observer {
	return &observer{began: time.Now(), stamps: map[fspath.Abs]osutil.Stamp{}, realDirs: map[fspath.Abs]fspath.Abs{}}
}

func (o *observer) unchanged() bool {
	for path, before := range o.realDirs {
		if realDir(path) != before {
			return false
		}
	}
	for path, before := range o.stamps {
		if now, _ := osutil.Stat(path); now != before || !before.SettledAt(o.began) {
			return false
		}
	}
	return true
}

// stamp returns the zero Stamp for a path that is absent.
func (o *observer) stamp(path fspath.Abs) osutil.Stamp {
	if _, known := o.stamps[path]; !known {
		o.stamps[path], _ = osutil.Stat(path)
	}
	return o.stamps[path]
}

func (o *observer) exists(path fspath.Abs) bool { return o.stamp(path) != osutil.Stamp{} }

func (o *observer) realDir(path fspath.Abs) fspath.Abs {
	o.realDirs[path] = realDir(path)
	return o.realDirs[path]
}

// realDir returns the real path of a directory, or "" for anything else.
func realDir(path fspath.Abs) fspath.Abs {
	if !osutil.IsDir(path) {
		return ""
	}
	return osutil.RealPath(path)
}

// text returns the start of a regular file.
func (o *observer) text(path fspath.Abs) string {
	o.stamp(path)
	return readText(path)
}

func readText(path fspath.Abs) string {
	content, _, _ := osutil.ReadUpTo(path, maxTextBytes)
	return string(content)
}

// list returns a directory's entries, sorted by name.
func (o *observer) list(dir fspath.Abs) []fs.DirEntry {
	o.stamp(dir)
	entries, _ := os.ReadDir(dir.OS())
	return entries
}
