package vfs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/config"
)

// maxLinkDepth bounds the symlinked directories that one path may pass through.
const maxLinkDepth = 8

// Scanner takes snapshots, and reads again only the files that may have changed since its last one.
// The zero value is ready. It is not safe for concurrent use.
type Scanner struct {
	known map[string]knownFile
	last  *Snapshot
}

type knownFile struct {
	stamp   osutil.Stamp
	settled bool
	content string
}

// Scan takes a snapshot of a workspace.
func (s *Scanner) Scan(ctx context.Context, root string, cfg config.Config) (*Snapshot, error) {
	return s.scan(ctx, root, []string{root}, cfg)
}

// ScanNeighbours takes a snapshot of directories outside a workspace, for Snapshot.Including.
func (s *Scanner) ScanNeighbours(ctx context.Context, root string, dirs []string, cfg config.Config) (*Snapshot, error) {
	return s.scan(ctx, root, dirs, cfg)
}

func (s *Scanner) scan(ctx context.Context, root string, dirs []string, cfg config.Config) (*Snapshot, error) {
	w := &walk{
		cfg: cfg, started: time.Now(), previous: s.known, known: make(map[string]knownFile, len(s.known)),
		snapshot: newSnapshot(root, make(Files, len(s.known)), map[string]string{}),
	}
	for _, dir := range dirs {
		resolved, err := filepath.EvalSymlinks(dir)
		if err != nil && dir == root {
			return nil, err
		} else if err != nil {
			continue // an import root need not exist
		}
		if resolved != dir {
			w.snapshot.links[dir] = resolved
		}
		if err := w.dir(ctx, place{path: dir, resolved: resolved}); err != nil {
			return nil, err
		}
	}
	if s.last != nil && maps.EqualFunc(s.last.files, w.snapshot.files, func(_, _ string) bool { return true }) {
		w.snapshot.paths = s.last.paths
	}
	s.known, s.last = w.known, w.snapshot
	return w.snapshot, nil
}

// walk is the state of one scan.
type walk struct {
	cfg             config.Config
	started         time.Time
	previous, known map[string]knownFile
	snapshot        *Snapshot
	bytes           int64
}

// place is a directory or file as the walk has reached it.
type place struct {
	path, resolved string
	// rel is relative to where the walk began.
	rel string
	// linkedFrom holds the real directories in which the walk followed a symlink on its way here.
	linkedFrom []string
}

func (p place) child(name string) place {
	child := place{path: p.path + "/" + name, rel: name, linkedFrom: p.linkedFrom}
	if child.resolved = child.path; p.resolved != p.path {
		child.resolved = p.resolved + "/" + name
	}
	if p.rel != "" {
		child.rel = p.rel + "/" + name
	}
	return child
}

func (w *walk) dir(ctx context.Context, at place) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	if at.rel != "" && at.path == w.snapshot.root {
		return nil // a neighbour that encloses the workspace
	}
	entries, err := os.ReadDir(at.path)
	holds := func(name string) bool {
		_, found := slices.BinarySearchFunc(entries, name, func(e fs.DirEntry, name string) int { return strings.Compare(e.Name(), name) })
		return found
	}
	if at.rel != "" && w.cfg.ExcludesDir(at.rel, holds) {
		return nil
	}
	if err != nil {
		return w.leaveOut(at.path, err)
	}
	w.snapshot.files[at.path+"/"] = ""
	for _, entry := range entries {
		switch name := entry.Name(); {
		case entry.IsDir():
			err = w.dir(ctx, at.child(name))
		case entry.Type()&fs.ModeSymlink != 0:
			err = w.link(ctx, at, at.child(name))
		case entry.Type().IsRegular() && (isKept(name) || isNative(name)):
			err = w.file(at.child(name))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// link follows a symlink as the checkers do, unless it dangles, loops or leads to a secret.
func (w *walk) link(ctx context.Context, parent, at place) error {
	info, err := os.Stat(at.path)
	if err == nil {
		at.resolved, err = filepath.EvalSymlinks(at.path)
	}
	if errors.Is(err, fs.ErrPermission) && isKept(filepath.Base(at.path)) {
		return w.leaveOut(at.path, err)
	} else if err != nil {
		return nil //nolint:nilerr // nothing is there to be checked
	}
	if name := filepath.Base(at.path); info.Mode().IsRegular() && (isKept(name) || isNative(name)) {
		if w.cfg.IsSecret(filepath.Base(at.resolved)) {
			return nil
		}
		w.snapshot.links[at.path] = at.resolved
		return w.file(at)
	}
	at.linkedFrom = append(slices.Clone(at.linkedFrom), parent.resolved)
	loops := slices.ContainsFunc(at.linkedFrom, func(dir string) bool { return fspath.Abs(at.resolved).Contains(fspath.Abs(dir)) })
	if !info.IsDir() || loops || len(at.linkedFrom) > maxLinkDepth {
		return nil
	}
	w.snapshot.links[at.path] = at.resolved
	return w.dir(ctx, at)
}

func (w *walk) file(at place) error {
	name := filepath.Base(at.path)
	if w.cfg.IsSecret(name) || w.cfg.ExcludesFile(at.rel) {
		return nil
	}
	if isNative(name) {
		w.snapshot.files[at.path] = ""
		return nil
	}
	stat, err := osutil.Stat(fspath.Abs(at.path))
	if err != nil {
		return w.leaveOut(at.path, err)
	}
	limit := int64(w.cfg.MaxWorkspaceCopyBytes)
	if w.bytes += stat.Size; w.bytes > limit {
		return &config.LimitError{Subject: "the workspace's Python source", Key: "max_workspace_copy_bytes", Limit: limit}
	}
	file, now := w.previous[at.path], stat
	if !file.settled || file.stamp != now {
		content, _, err := osutil.ReadUpTo(fspath.Abs(at.path), limit)
		if err != nil {
			return w.leaveOut(at.path, err)
		}
		file.stamp, file.settled = now, now.SettledAt(w.started)
		if file.content != string(content) {
			file.content = string(content)
		}
	}
	w.known[at.path], w.snapshot.files[at.path] = file, file.content
	return nil
}

// leaveOut passes over what has vanished or is closed to us, as it is to the checkers.
// Any other failure ends the scan, since a snapshot with a hole could hide breakage.
func (w *walk) leaveOut(path string, err error) error {
	switch {
	case path == w.snapshot.root:
		return err
	case errors.Is(err, fs.ErrPermission):
		w.snapshot.unreadable = append(w.snapshot.unreadable, path)
	case !osutil.IsMissing(err) && !errors.Is(err, osutil.ErrNotRegular):
		return fmt.Errorf("scan %s: %w", path, err)
	}
	return nil
}
