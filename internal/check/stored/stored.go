// Package stored keeps baselines in the runtime directory, so that they outlive the daemon and serve other worktrees.
// They only save time. One that is missing or damaged is passed over.
package stored

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/base/rundir"
	"shadowlens/internal/finding"
	"shadowlens/internal/vfs"
)

const (
	// maxKept bounds the baselines of all projects, and maxLoaded those that are read for one key.
	maxKept   = 32
	maxLoaded = 8
	dirName   = "baselines"
)

// Baseline is what a checker has found in one state of a workspace. A path outside the workspace is absolute.
type Baseline struct {
	// Files has the hash of each file that the checker could read, and Dirs each directory.
	Files map[fspath.Rel]vfs.Hash
	Dirs  map[fspath.Rel]bool
	// Findings has an entry for each file whose findings are all known.
	Findings map[fspath.Rel][]finding.Finding
}

// Save replaces the baseline that a workspace has under a key. The key stands for all else that decides the findings.
func Save(runtimeDir fspath.Abs, key string, root fspath.Abs, baseline Baseline) error {
	var content bytes.Buffer
	if err := gob.NewEncoder(&content).Encode(baseline); err != nil {
		return err
	}
	dir, err := rundir.EnsurePrivate(runtimeDir.Child(dirName))
	if err != nil {
		return err
	}
	err = osutil.WriteAtomic(dir.Child(digest(key)+"-"+digest(string(root))), content.Bytes(), 0o600)
	files := newestFirst(dir, "")
	for _, old := range files[min(len(files), maxKept):] {
		err = errors.Join(err, os.RemoveAll(old.OS()))
	}
	return err
}

// Load returns the baselines that any workspace has under a key, the newest first.
func Load(runtimeDir fspath.Abs, key string) (baselines []Baseline) {
	runtimeDir, err := rundir.Ensure(runtimeDir) // Nobody else may have put them there.
	if err != nil {
		return nil
	}
	files := newestFirst(runtimeDir.Child(dirName), digest(key))
	for _, file := range files[:min(len(files), maxLoaded)] {
		var baseline Baseline
		if content, err := osutil.ReadFile(file); err == nil && gob.NewDecoder(bytes.NewReader(content)).Decode(&baseline) == nil {
			baselines = append(baselines, baseline)
		}
	}
	return baselines
}

func digest(text string) string { return fmt.Sprintf("%.16x", sha256.Sum256([]byte(text))) }

func newestFirst(dir fspath.Abs, prefix string) (files []fspath.Abs) {
	entries, _ := os.ReadDir(dir.OS()) // It is made by the first Save.
	written := map[fspath.Abs]int64{}
	for _, entry := range entries {
		if file := dir.Child(entry.Name()); strings.HasPrefix(entry.Name(), prefix) {
			stamp, _ := osutil.Lstat(file)
			written[file] = stamp.Modified
			files = append(files, file)
		}
	}
	slices.SortFunc(files, func(a, b fspath.Abs) int { return cmp.Compare(written[b], written[a]) })
	return files
}
