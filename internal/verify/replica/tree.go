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

	"golang.org/x/sync/errgroup"
)

// batch is how many entries of a directory one worker takes. Workers that share a directory wait for its lock.
const batch = 128

// copyTree copies a real directory to its place. With whole set, no exclusion or secret pattern applies inside it.
func (b *builder) copyTree(ctx context.Context, dir string, whole bool) error {
	b.workers, ctx = errgroup.WithContext(ctx)
	b.workers.SetLimit(min(runtime.GOMAXPROCS(0), 8) + 1)
	b.workers.Go(func() error { return b.copyDir(ctx, dir, b.place(dir), whole) })
	return b.workers.Wait()
}

// share hands work to an idle worker, or else does it.
func (b *builder) share(work func() error) error {
	if b.workers.TryGo(work) {
		return nil
	}
	return work()
}

func (b *builder) copyDir(ctx context.Context, from, to string, whole bool) error {
	entries, err := os.ReadDir(from)
	if err != nil && (!isOutOfReach(err) || from == b.root) {
		return err
	}
	if !whole && !fspath.Abs(from).Contains(fspath.Abs(b.root)) && b.excludesDir(from, entries) {
		return nil
	}
	if err := os.Mkdir(to, 0o755); err != nil {
		return err
	}
	for part := range slices.Chunk(entries, batch) {
		err := b.share(func() error {
			for _, entry := range part {
				if err := ctx.Err(); err != nil {
					return err
				}
				if err := b.copyEntry(ctx, filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name()), entry, whole); err != nil {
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

func (b *builder) copyEntry(ctx context.Context, from, to string, entry fs.DirEntry, whole bool) error {
	name, isLink := entry.Name(), entry.Type()&fs.ModeSymlink != 0
	switch {
	case name == ".git":
		return b.borrowRepository(from)
	case from == b.runtimeDir || from == b.scratch:
		return nil
	case !entry.IsDir() && (!isLink || !isDir(from)):
		return b.copyLeaf(from, to, entry, whole)
	case whole && name == ".cache" && filepath.Base(filepath.Dir(from)) == "node_modules":
		return nil
	case whole, fspath.Abs(from).Contains(fspath.Abs(b.root)):
	case name == "node_modules":
		// Node resolves a link before it looks for a package's imports, so linked packages would find the unpatched code.
		return b.copyDir(ctx, physical(from), to, true)
	case isVenv(from):
		b.addVenv(from, to)
		return nil
	case exists(from, "conda-meta"):
		return os.Symlink(from, to)
	case isLink && b.excludesDir(from, nil):
		return nil
	}
	if isLink {
		return b.copyLink(from, to)
	}
	return b.copyDir(ctx, from, to, whole)
}

func (b *builder) copyLeaf(from, to string, entry fs.DirEntry, whole bool) error {
	_, rel := b.project(from)
	switch {
	case !entry.Type().IsRegular() && entry.Type()&fs.ModeSymlink == 0, !whole && b.config.ExcludesFile(rel):
		return nil
	case !whole && b.config.IsSecret(entry.Name()):
		rel, err := filepath.Rel(b.root, from)
		b.mu.Lock()
		defer b.mu.Unlock()
		b.leftOut = append(b.leftOut, rel)
		return err
	case entry.Type().IsRegular():
		return b.copyFile(from, to)
	}
	return b.copyLink(from, to)
}

// copyLink makes a link that leads into the copy if the real one leads into what was copied.
func (b *builder) copyLink(from, to string) error {
	target, err := os.Readlink(from)
	if isOutOfReach(err) {
		return nil
	} else if err != nil {
		return err
	}
	full := target
	if !filepath.IsAbs(target) {
		if full = filepath.Join(filepath.Dir(from), target); fspath.Abs(b.top).Contains(fspath.Abs(full)) || !fspath.Abs(b.top).Contains(fspath.Abs(physical(full))) {
			return os.Symlink(target, to)
		}
	}
	if fspath.Abs(b.top).Contains(fspath.Abs(filepath.Clean(full))) {
		target = b.place(full)
	} else if resolved := physical(full); fspath.Abs(b.top).Contains(fspath.Abs(resolved)) {
		target = b.place(resolved)
	}
	return os.Symlink(target, to)
}

// project returns the directory from which the exclusions see a path, and the path from there.
func (b *builder) project(path string) (base, rel string) {
	if base = b.top; fspath.Abs(b.root).Contains(fspath.Abs(path)) {
		base = b.root
	}
	return base, strings.TrimPrefix(path[min(len(base), len(path)):], "/")
}

func (b *builder) excludesDir(dir string, entries []fs.DirEntry) bool {
	holds := func(name string) bool {
		return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == name })
	}
	if parent := filepath.Dir(dir); filepath.Base(dir) == "target" &&
		(holds("CACHEDIR.TAG") || exists(parent, "Cargo.toml") || exists(parent, "pom.xml")) {
		return true
	}
	base, rel := b.project(dir)
	return b.config.ExcludesDir(rel, func(name string) bool {
		// The question behind __init__.py is whether env, build or dist is a package, which it can be in Go too.
		return holds(name) || name == "__init__.py" && exists(base, "go.mod") && HoldsGo(dir)
	})
}

// HoldsGo reports whether there is Go source anywhere under a directory.
func HoldsGo(dir string) (found bool) {
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error { // The function returns no error.
		if found = strings.HasSuffix(path, ".go"); found {
			return fs.SkipAll
		}
		return nil
	})
	return found
}

// isOutOfReach reports whether a file has just gone, or is one that the commands could not read in the real tree either.
func isOutOfReach(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission)
}
