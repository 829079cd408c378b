package vfs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/config"
	"shadowlens/internal/project"
)

// maxLinkDepth bounds the symlinked directories that one path may pass through.
const maxLinkDepth = 8

// maxWorkers bounds the goroutines that help with one scan, and so the files that it has open.
const maxWorkers = 4

// maxBatches bounds the batches in which one directory is handed to them, since a goroutine costs more than a stat.
const maxBatches = 64

// A repository's top has one of these entries.
const (
	gitMark = ".git"
	jjMark  = ".jj"
)

// Scanner takes snapshots, and reads again only the files and the directories of data whose stamps may have changed since its last one.
// The zero value is ready. It is not safe for concurrent use.
type Scanner struct {
	last Tree
	// settings are those of the last scan.
	settings config.Config
}

// Scan takes a snapshot of a workspace.
func (s *Scanner) Scan(ctx context.Context, p project.Project) (*Snapshot, error) {
	return s.ScanImportRoots(ctx, p, []fspath.Abs{p.Root})
}

// ScanImportRoots takes a snapshot of some directories in or around a workspace, for Snapshot.Including.
func (s *Scanner) ScanImportRoots(ctx context.Context, p project.Project, dirs []fspath.Abs) (*Snapshot, error) {
	if !s.settings.HidesSameFiles(p.Config) {
		*s = Scanner{settings: p.Config} // a file that was kept may now be excluded or secret
	}
	w := &walk{Project: p, started: time.Now(), snapshot: Unscanned(p), workers: make(chan struct{}, maxWorkers)}
	for _, path := range dirs {
		resolved, err := osutil.EvalSymlinks(path)
		if err != nil && path == p.Root {
			return nil, err
		} else if err != nil {
			continue // an import root need not exist
		}
		if resolved != path {
			w.snapshot.links[path] = resolved
		}
		w.start = path
		found, err := w.dir(ctx, location{path: path, resolved: resolved}, s.last.find(path).dir)
		if err != nil {
			return nil, err
		}
		w.snapshot.tree = w.snapshot.tree.Merge(Tree{}.replace(path, entry{dir: found}))
	}
	for _, list := range [][]fspath.Abs{
		w.snapshot.configs, w.snapshot.documents, w.snapshot.excluded, w.snapshot.repositories, w.snapshot.unreadable,
	} {
		slices.Sort(list)
	}
	s.last = w.snapshot.tree
	return w.snapshot, nil
}

// walk is the state of one scan.
type walk struct {
	project.Project
	started  time.Time
	snapshot *Snapshot
	// start is the directory from which exclusions count.
	start fspath.Abs
	bytes atomic.Int64
	// workers holds a token for each directory that is being scanned by a goroutine of its own.
	workers chan struct{}
	mu      sync.Mutex // guards the snapshot's links and its lists of paths
}

// location is a directory as the walk has reached it.
type location struct {
	path, resolved fspath.Abs
	// linkedFrom holds the real directories in which the walk followed a symlink on its way here.
	linkedFrom []fspath.Abs
}

// dir returns nil for a directory that is left out, and the previous scan's node if nothing in it has changed.
func (w *walk) dir(ctx context.Context, at location, previous *dir) (*dir, error) {
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	rel, isBelow := w.start.Rel(at.path)
	if isBelow && at.path == w.Root {
		return nil, nil // an import root encloses the workspace, which has a scan of its own
	}
	listed, err := w.list(at.path, previous)
	if isBelow && w.ExcludesDir(w.start, rel, listed.holds) {
		w.note(&w.snapshot.excluded, at.path)
		return nil, nil
	}
	if err != nil {
		return nil, w.leaveOut(at.path, err)
	}
	if listed.holds(gitMark) || listed.holds(jjMark) {
		w.note(&w.snapshot.repositories, at.path)
	}

	listed = w.withoutData(listed)
	entries, err := w.entries(ctx, at, listed.items, previous)
	if err != nil {
		return nil, err
	}
	listed = w.remember(listed, entries)
	if previous.isListed() && previous.listing == listed && slices.Equal(entries, previous.entries) {
		return previous, nil
	}
	return &dir{entries: slices.Clone(entries), listed: true, listing: listed}, nil
}

// entries returns those of a directory's items that the snapshot keeps.
func (w *walk) entries(ctx context.Context, at location, items []fs.DirEntry, previous *dir) ([]entry, error) {
	if len(items) == 0 {
		return nil, nil
	}
	entries := make([]entry, len(items))
	failures := make([]error, len(items))
	var opened *os.File
	if len(items) > maxBatches && previous != nil {
		opened, _ = osutil.OpenDir(at.path) // without it, each entry is looked up by its path
		defer opened.Close()
	}
	var running sync.WaitGroup
	size := 1 + len(items)/maxBatches
	for start := 0; start < len(items); start += size {
		batch := items[start:min(start+size, len(items))]
		visit := func() {
			for i, item := range batch {
				entries[start+i] = previous.get(item.Name())
				if !isUnchangedLeaf(opened, entries[start+i]) {
					entries[start+i], failures[start+i] = w.entry(ctx, at, item, entries[start+i])
				}
			}
		}
		if slices.ContainsFunc(batch, fs.DirEntry.IsDir) && w.takeWorker() {
			running.Go(func() {
				visit()
				<-w.workers
			})
		} else {
			visit()
		}
	}
	running.Wait()
	return slices.DeleteFunc(entries, func(e entry) bool { return !e.exists() }), cmp.Or(failures...)
}

// takeWorker reports, without waiting, whether another goroutine may be started.
func (w *walk) takeWorker() bool {
	select {
	case w.workers <- struct{}{}:
		return true
	default:
		return false
	}
}

func (w *walk) entry(ctx context.Context, parent location, item fs.DirEntry, previous entry) (found entry, err error) {
	name := item.Name()
	found.name = name
	switch {
	case item.IsDir():
		at := location{path: parent.path.Child(name), resolved: parent.resolved.Child(name), linkedFrom: parent.linkedFrom}
		found.dir, err = w.dir(ctx, at, previous.dir)
	case item.Type()&fs.ModeSymlink != 0:
		return w.link(ctx, parent, previous)
	case item.Type().IsRegular() && w.keeps(name):
		found.file, err = w.file(parent.path.Child(name), previous.file)
	}
	return found, err
}

func (w *walk) keeps(name string) bool {
	return w.Files.IsScanned(name) || w.Files.IsBinary(name) || w.Files.IsDocument(name)
}

// link follows a symlink as the checkers do, unless it dangles, loops or leads to a secret.
func (w *walk) link(ctx context.Context, parent location, previous entry) (entry, error) {
	found := entry{name: previous.name}
	at := location{path: parent.path.Child(found.name), linkedFrom: append(slices.Clone(parent.linkedFrom), parent.resolved)}
	info, err := os.Stat(at.path.OS())
	if err == nil && !info.IsDir() && !w.keeps(found.name) {
		return found, nil
	} else if err == nil {
		at.resolved, err = osutil.EvalSymlinks(at.path)
	}
	switch {
	case errors.Is(err, fs.ErrPermission) && w.Files.IsScanned(found.name):
		return found, w.leaveOut(at.path, err)
	case err != nil:
		return found, nil //nolint:nilerr // nothing is there to be checked
	case info.Mode().IsRegular() && w.keeps(found.name) && !w.Config.IsSecret(at.resolved.Base()):
		w.noteLink(at)
		found.file, err = w.file(at.path, previous.file)
	case info.IsDir() && len(at.linkedFrom) <= maxLinkDepth && !slices.ContainsFunc(at.linkedFrom, at.resolved.Contains):
		w.noteLink(at)
		found.dir, err = w.dir(ctx, at, previous.dir)
	}
	return found, err
}

// file returns nil for a file that is left out, and the previous scan's if its stamp proves it unchanged.
func (w *walk) file(path fspath.Abs, previous *File) (*File, error) {
	name := path.Base()
	// Matching the patterns costs more than a stat, and a file that the last scan kept has passed them.
	if previous == nil && w.Hides(w.start, path) {
		if w.Files.IsSource(name) {
			w.note(&w.snapshot.excluded, path)
		}
		return nil, nil
	}
	if w.Files.IsDocument(name) {
		w.note(&w.snapshot.documents, path)
		return nil, nil
	}
	if w.Files.IsBinary(name) {
		return cmp.Or(previous, NewFile("", false)), nil
	}
	stamp, err := osutil.Stat(path)
	if err != nil {
		return nil, w.leaveOut(path, err)
	}
	limit := int64(w.Config.MaxWorkspaceCopyBytes)
	if w.bytes.Add(stamp.Size) > limit {
		return nil, &config.LimitError{Subject: "the workspace's Python source", Key: "max_workspace_copy_bytes", Limit: limit}
	}

	file := previous
	if previous == nil || previous.stamp != stamp {
		content, mode, err := osutil.ReadUpTo(path, limit)
		if err != nil {
			return nil, w.leaveOut(path, err)
		}
		file = NewFile(string(content), osutil.IsExecutable(mode))
		if previous != nil && previous.Hash == file.Hash {
			file.Content = previous.Content // older snapshots keep that copy alive anyway
		}
		if stamp.SettledAt(w.started) {
			file.stamp = stamp
		}
	}
	if w.Files.IsConfig(name) {
		w.note(&w.snapshot.configs, path)
	}
	return file, nil
}

func (w *walk) note(list *[]fspath.Abs, path fspath.Abs) {
	w.mu.Lock()
	defer w.mu.Unlock()
	*list = append(*list, path)
}

func (w *walk) noteLink(at location) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.snapshot.links[at.path] = at.resolved
}

// leaveOut passes over what has vanished or is closed to us, as it is to the checkers.
// Any other failure ends the scan, since a snapshot with a hole could hide breakage.
func (w *walk) leaveOut(path fspath.Abs, err error) error {
	switch {
	case path == w.Root:
		return err
	case errors.Is(err, fs.ErrPermission):
		w.note(&w.snapshot.unreadable, path)
	case !osutil.IsMissing(err) && !errors.Is(err, osutil.ErrNotRegular):
		return fmt.Errorf("scan %s: %w", path, err)
	}
	return nil
}
