package replica

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/suite"
)

// batchSize is how many entries of a directory one worker takes. Workers that share a directory wait for its lock.
const batchSize = 128

// A syncer makes the disk agree with a layout. It never writes through a link, and replaces a file instead of writing in it.
type syncer struct {
	// manifest is nil for a temporary replica.
	manifest *manifest
	bytecode bytecode
	copier   osutil.Copier
}

// A pass is one walk of a syncer.
type pass struct {
	*syncer
	workers *errgroup.Group
	began   time.Time
	// thorough says that the disk may hold anything. Otherwise only what differs from the last layout is touched.
	thorough bool
	// uncompiled says that there is no bytecode yet.
	uncompiled bool
}

// start does the first sync. sites are the directories of installed packages.
func (s *syncer) start(ctx context.Context, want layout, sites []fspath.Abs) error {
	if s.manifest == nil {
		return s.syncAll(ctx, want)
	}
	for _, site := range s.manifest.changedSites(sites) {
		// An installer would have removed this bytecode, and a package's new files may have the size and the time of the old.
		if err := s.bytecode.removeKept(site); err != nil {
			return err
		}
	}
	if err := s.syncAll(ctx, want); err != nil {
		return err
	}
	s.manifest.keepOnly(want)
	return s.manifest.save()
}

// syncAll looks at everything, and removes what the layout lacks.
func (s *syncer) syncAll(ctx context.Context, want layout) error {
	return s.run(ctx, want, nil)
}

// syncChanges touches only what differs between two layouts. That is little, so it is never left half done for ctx.
func (s *syncer) syncChanges(ctx context.Context, want, last layout) error {
	return s.run(context.WithoutCancel(ctx), want, last.root)
}

func (s *syncer) run(ctx context.Context, want layout, last *node) error {
	workers, ctx := errgroup.WithContext(ctx)
	workers.SetLimit(min(runtime.GOMAXPROCS(0), 8) + 1)
	p := &pass{syncer: s, workers: workers, began: time.Now(), thorough: last == nil}
	p.uncompiled = p.thorough && !osutil.Exists(s.bytecode.dirOf(want.dir))
	workers.Go(func() error { return p.syncDir(ctx, want.dir, want.root, last) })
	return workers.Wait()
}

func (p *pass) syncDir(ctx context.Context, dir fspath.Abs, want, last *node) error {
	entries, err := p.enter(dir)
	if err != nil {
		return err
	}
	present := map[string]bool{}
	for _, found := range entries {
		name := found.Name()
		switch child := want.child(name); {
		case child != nil && child.kind == found.Type():
			present[name] = true
		case p.thorough || child != last.child(name):
			if err := p.remove(dir.Child(name)); err != nil {
				return err
			}
		}
	}
	for names := range slices.Chunk(slices.Collect(maps.Keys(want.children)), batchSize) {
		work := func() error {
			for _, name := range names {
				if err := p.syncNode(ctx, dir.Child(name), want.child(name), last.child(name), present[name]); err != nil {
					return err
				}
			}
			return nil
		}
		if !p.workers.TryGo(work) {
			if err := work(); err != nil {
				return err
			}
		}
	}
	return nil
}

// enter lists a directory. It makes one where there is none, and opens one that a command has made read-only.
func (p *pass) enter(dir fspath.Abs) ([]fs.DirEntry, error) {
	info, err := os.Lstat(dir.OS())
	switch {
	case err != nil:
		return nil, os.Mkdir(dir.OS(), 0o755)
	case !info.IsDir():
		return nil, errors.Join(p.remove(dir), os.Mkdir(dir.OS(), 0o755))
	case info.Mode()&0o700 != 0o700:
		if err := os.Chmod(dir.OS(), 0o755); err != nil {
			return nil, err
		}
	}
	return os.ReadDir(dir.OS())
}

// syncNode is told whether something of the right kind is at the path.
func (p *pass) syncNode(ctx context.Context, path fspath.Abs, want, last *node, present bool) error {
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case want == last:
		return nil
	case want.kind.IsDir():
		return p.syncDir(ctx, path, want, last)
	case present && p.isCurrent(path, want):
		return nil
	}
	// The bytecode can outlive a file that a command has removed.
	if err := p.removeBytecode(path); err != nil {
		return err
	}
	if present {
		if err := os.Remove(path.OS()); err != nil {
			return err
		}
	}
	switch {
	case want.kind == fs.ModeSymlink:
		return os.Symlink(want.text, path.OS())
	case want.source != "":
		return p.copyFile(path, want)
	}
	if err := os.WriteFile(path.OS(), []byte(want.text), want.stamp.Perm); err != nil || p.manifest == nil {
		return err
	}
	return p.manifest.note(path, want)
}

func (p *pass) isCurrent(path fspath.Abs, want *node) bool {
	if want.kind == fs.ModeSymlink {
		target, _ := os.Readlink(path.OS())
		return target == want.text
	}
	return p.manifest != nil && p.manifest.confirms(path, want, p.began)
}

// remove takes the bytecode first, so that none is left behind if this process is killed.
func (p *pass) remove(path fspath.Abs) error {
	if err := p.removeBytecode(path); err != nil {
		return err
	}
	return osutil.RemoveAll(path)
}

func (p *pass) removeBytecode(path fspath.Abs) error {
	if p.uncompiled {
		return nil
	}
	return p.bytecode.remove(path)
}

// copyFile copies a file with its permissions and modification time. One of the replica's Files must come back as it was.
func (p *pass) copyFile(path fspath.Abs, want *node) error {
	copied, err := p.copyIfReadable(want.source, path)
	if err != nil || p.manifest == nil {
		return err
	}
	var hash suite.Hash
	if copied {
		hash = hashFile(path)
	}
	if want.listed && want.hash != (suite.Hash{}) && want.hash != hash {
		return fmt.Errorf("%s: %w", want.source, errChanged)
	}
	want.hash = hash
	if !copied {
		return nil
	}
	return p.manifest.note(path, want)
}

func (p *pass) copyIfReadable(from, to fspath.Abs) (bool, error) {
	source, err := osutil.OpenNoFollow(from) // it may have become a link or a FIFO since it was listed
	if isUnreadable(err) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return false, err
	}
	return true, p.copier.Copy(source, info, to)
}
