package replica

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/config"

	"golang.org/x/sync/errgroup"
)

// batchSize is how many entries of a directory one worker takes. Workers that share a directory wait for its lock.
const batchSize = 128

// copyTree copies a real directory into the replica. With unfiltered set, no exclusion or secret pattern applies inside it.
func (b *builder) copyTree(ctx context.Context, dir fspath.Abs, unfiltered bool) error {
	b.workers, ctx = errgroup.WithContext(ctx)
	b.workers.SetLimit(min(runtime.GOMAXPROCS(0), 8) + 1)
	b.workers.Go(func() error { return b.copyDir(ctx, dir, b.toReplica(dir), unfiltered) })
	return b.workers.Wait()
}

// runOrDelegate hands work to an idle worker, or else does it.
func (b *builder) runOrDelegate(work func() error) error {
	if b.workers.TryGo(work) {
		return nil
	}
	return work()
}

func (b *builder) copyDir(ctx context.Context, from, to fspath.Abs, unfiltered bool) error {
	entries, err := os.ReadDir(from.OS())
	if err != nil && (!isUnreadable(err) || from == b.root) {
		return err
	}
	if !unfiltered && !from.Contains(b.root) && b.excludesDir(from, entries) {
		return nil
	}
	if err := os.Mkdir(to.OS(), 0o755); err != nil {
		return err
	}
	for part := range slices.Chunk(entries, batchSize) {
		err := b.runOrDelegate(func() error {
			for _, entry := range part {
				if err := ctx.Err(); err != nil {
					return err
				}
				if err := b.copyEntry(ctx, from.Child(entry.Name()), to.Child(entry.Name()), entry, unfiltered); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (b *builder) copyEntry(ctx context.Context, from, to fspath.Abs, entry fs.DirEntry, unfiltered bool) error {
	name := entry.Name()
	isLink := entry.Type()&fs.ModeSymlink != 0
	switch {
	case name == ".git":
		return b.copyRepository(from)
	case from == b.runtimeDir || from == b.scratch:
		return nil
	case !entry.IsDir() && (!isLink || !osutil.IsDir(from)):
		return b.copyLeaf(from, to, entry, unfiltered)
	case unfiltered && name == ".cache" && from.Dir().Base() == "node_modules":
		return nil
	case unfiltered, from.Contains(b.root):
	case name == "node_modules":
		// Node resolves a link before it looks for a package's imports, so linked packages would find the unpatched code.
		return b.copyDir(ctx, osutil.RealPath(from), to, true)
	case isVenv(from):
		b.addVenv(from, to)
		return nil
	case has(from, "conda-meta"):
		return symlink(from, to)
	case isLink && b.excludesDir(from, nil):
		return nil
	}
	if isLink {
		return b.copyLink(from, to)
	}
	return b.copyDir(ctx, from, to, unfiltered)
}

func (b *builder) copyLeaf(from, to fspath.Abs, entry fs.DirEntry, unfiltered bool) error {
	rel, _ := b.exclusionBase(from).Rel(from)
	switch {
	case !entry.Type().IsRegular() && entry.Type()&fs.ModeSymlink == 0:
		return nil
	case !unfiltered && b.config.ExcludesFile(string(rel)):
		return nil
	case !unfiltered && b.config.IsSecret(entry.Name()):
		rel, err := filepath.Rel(b.root.OS(), from.OS())
		b.mu.Lock()
		defer b.mu.Unlock()
		b.leftOut = append(b.leftOut, rel)
		return err
	case entry.Type().IsRegular():
		return b.copyFile(from, to)
	}
	return b.copyLink(from, to)
}

// copyLink makes a link that leads into the replica if the real one leads into what was copied.
func (b *builder) copyLink(from, to fspath.Abs) error {
	target, err := os.Readlink(from.OS())
	if isUnreadable(err) {
		return nil
	} else if err != nil {
		return err
	}
	full := from.Dir().Resolve(target)
	written := full.OS()
	if filepath.IsAbs(target) {
		written = target
	}
	if !b.top.Contains(full) {
		// It may leave the project, and come back through another link.
		if resolved := realPath(written); b.top.Contains(resolved) {
			target = b.toReplica(resolved).OS()
		}
	} else if filepath.IsAbs(target) {
		target = b.toReplica(full).OS()
	}
	return os.Symlink(target, to.OS())
}

// copyFile copies a regular file with its permissions and modification time.
func (b *builder) copyFile(from, to fspath.Abs) error {
	source, err := osutil.OpenNoFollow(from) // it may have become a link or a FIFO since it was listed
	if isUnreadable(err) {
		return nil
	} else if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return err
	}
	limit := int64(b.config.MaxWorkspaceCopyBytes)
	if b.bytes.Add(info.Size()) > limit {
		return &config.LimitError{Subject: "the shadow copy", Key: "max_workspace_copy_bytes", Limit: limit}
	}
	return b.copier.Copy(source, info, to)
}

// exclusionBase returns the directory from which the exclusions see a path.
func (b *builder) exclusionBase(path fspath.Abs) fspath.Abs {
	if b.root.Contains(path) {
		return b.root
	}
	return b.top
}

func (b *builder) excludesDir(dir fspath.Abs, entries []fs.DirEntry) bool {
	if dir.Base() == "target" && (has(dir.Dir(), "Cargo.toml") || has(dir.Dir(), "pom.xml") || lists(entries, "CACHEDIR.TAG")) {
		return true
	}
	return ExcludesDir(b.config, b.exclusionBase(dir), dir, entries)
}

// ExcludesDir reports whether the settings leave out a directory of the project at root, given the directory's entries.
func ExcludesDir(settings config.Config, root, dir fspath.Abs, entries []fs.DirEntry) bool {
	rel, _ := root.Rel(dir)
	return settings.ExcludesDir(string(rel), func(name string) bool { return lists(entries, name) }) ||
		config.IsOutputDir(root, string(rel)) && (!has(root, "go.mod") || !holdsGo(dir))
}

func lists(entries []fs.DirEntry, name string) bool {
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == name })
}

// holdsGo reports whether there is Go source anywhere under a directory.
func holdsGo(dir fspath.Abs) (found bool) {
	_ = filepath.WalkDir(dir.OS(), func(path string, _ fs.DirEntry, _ error) error { // the function returns no error
		found = strings.HasSuffix(path, ".go")
		if found {
			return fs.SkipAll
		}
		return nil
	})
	return found
}

// isUnreadable reports whether a file has just gone, or is one that the commands could not read in the real tree either.
func isUnreadable(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission)
}
