package replica

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
)

const (
	maxKeptBytes = 4 << 30
	maxKeptCount = 64
	maxUnused    = 14 * 24 * time.Hour
	// measureEvery spares most runs a walk of their slot.
	measureEvery = time.Hour
)

// usage is what must be known of a slot to prune it.
type usage struct {
	Workspace fspath.Abs `json:"workspace"`
	Used      time.Time  `json:"used"`
	Bytes     int64      `json:"bytes"`
	Measured  time.Time  `json:"measured"`
}

func usageFile(slotDir fspath.Abs) fspath.Abs { return slotDir.Child("usage.json") }

// readUsage returns zero for a damaged file, which makes the slot look long unused.
func readUsage(slotDir fspath.Abs) (u usage) {
	_ = json.Unmarshal([]byte(readText(usageFile(slotDir))), &u)
	return u
}

func (u usage) save(slotDir fspath.Abs) error {
	content, err := json.Marshal(u)
	if err != nil {
		return err
	}
	return osutil.WriteAtomic(usageFile(slotDir), content, 0o600)
}

// measure tidies the slot's bytecode and notes its size, unless that was done lately.
func (s *slot) measure() error {
	if time.Since(s.usage.Measured) < measureEvery {
		return nil
	}
	if err := (bytecode{prefix: s.bytecode()}).removeOrphans(); err != nil {
		return err
	}
	s.usage.Measured = time.Now()
	s.usage.Bytes = 0
	_ = filepath.WalkDir(s.dir.OS(), func(path string, _ fs.DirEntry, _ error) error { // the function returns no error
		stamp, _ := osutil.Lstat(fspath.FromOS(path))
		s.usage.Bytes += stamp.Size
		return nil
	})
	return s.usage.save(s.dir)
}

// prune removes the slots whose workspace has gone, those long unused, and the least recently used beyond the bounds.
// It passes over a slot that is taken.
func prune(parent fspath.Abs, maxBytes int64) error {
	entries, err := os.ReadDir(parent.OS())
	var slots []slot
	for _, found := range entries {
		if dir := parent.Child(found.Name()); found.IsDir() {
			slots = append(slots, slot{dir: dir, usage: readUsage(dir)})
		}
	}
	slices.SortFunc(slots, func(a, b slot) int { return b.usage.Used.Compare(a.usage.Used) })
	var kept amount
	for _, s := range slots {
		with := amount{entries: kept.entries + 1, bytes: kept.bytes + s.usage.Bytes}
		inUse := time.Since(s.usage.Used) < maxUnused && osutil.IsDir(s.usage.Workspace)
		if inUse && !with.exceeds(amount{entries: maxKeptCount, bytes: maxBytes}) {
			kept = with
			continue
		}
		free, lockErr := trySlot(s.dir)
		if free != nil {
			lockErr = free.remove()
		}
		err = errors.Join(err, lockErr)
	}
	return err
}
