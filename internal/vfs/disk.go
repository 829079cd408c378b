package vfs

import (
	"io/fs"
	"maps"
	"os"
	"sync"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
)

// disk answers for what a scan does not keep, such as a lock file or a configuration above the root.
// It asks the system once for each path, so that the snapshots which share it see one disk, whatever happens meanwhile.
type disk struct {
	files    memo[*File]
	listings memo[[]fs.DirEntry]
	links    memo[fspath.Abs]

	mu sync.Mutex // guards stamps
	// stamps holds the one that each file had before it was read.
	stamps map[fspath.Abs]osutil.Stamp
}

func (d *disk) read(path fspath.Abs) (*File, error) {
	return d.files.get(path, func() (*File, error) {
		d.noteStamp(path)
		content, err := osutil.ReadFile(path)
		if err != nil {
			return nil, err
		}
		info, err := os.Stat(path.OS())
		if err != nil {
			return nil, err
		}
		return NewFile(string(content), osutil.IsExecutable(info.Mode())), nil
	})
}

// Consulted returns the files outside the scan that have been asked for so far, present or not, with the stamps that they had.
func (s *Snapshot) Consulted() map[fspath.Abs]osutil.Stamp {
	s.disk.mu.Lock()
	defer s.disk.mu.Unlock()
	return maps.Clone(s.disk.stamps)
}

func (d *disk) noteStamp(path fspath.Abs) {
	stamp, _ := osutil.Stat(path) // an absent file has the zero stamp
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.stamps == nil {
		d.stamps = map[fspath.Abs]osutil.Stamp{}
	}
	d.stamps[path] = stamp
}

func (d *disk) list(path fspath.Abs) ([]fs.DirEntry, error) {
	return d.listings.get(path, func() ([]fs.DirEntry, error) { return os.ReadDir(path.OS()) })
}

func (d *disk) evalSymlinks(path fspath.Abs) (fspath.Abs, error) {
	return d.links.get(path, func() (fspath.Abs, error) { return osutil.EvalSymlinks(path) })
}

// memo keeps the first answer for each path. It is safe for concurrent use.
type memo[T any] struct {
	mu      sync.Mutex // guards answers
	answers map[fspath.Abs]func() (T, error)
}

func (m *memo[T]) get(path fspath.Abs, ask func() (T, error)) (T, error) {
	m.mu.Lock()
	if m.answers == nil {
		m.answers = map[fspath.Abs]func() (T, error){}
	}
	answer, known := m.answers[path]
	if !known {
		answer = sync.OnceValues(ask)
		m.answers[path] = answer
	}
	m.mu.Unlock()
	return answer()
}
