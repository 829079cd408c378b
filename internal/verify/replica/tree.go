package replica

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/config"
)

// An entry is something real that the walk has met, and its place in the replica. The flags pass on to what is inside it.
type entry struct {
	from, to fspath.Abs
	kind     fs.FileMode
	// installed is set in node_modules, where no exclusion or secret pattern applies.
	installed bool
	// generated keeps it out of the replica's Files.
	generated bool
	// ignored is set for what git ignores, and inBulk in such a directory that is too large to copy whole.
	ignored, inBulk bool
}

// entryOf returns the entry of a directory from which a walk starts.
func entryOf(from, to fspath.Abs) entry { return entry{from: from, to: to, kind: fs.ModeDir} }

func (e entry) isLink() bool { return e.kind == fs.ModeSymlink }

func (b *builder) addDir(ctx context.Context, dir entry) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	entries, err := os.ReadDir(dir.from.OS())
	if err != nil && (!isUnreadable(err) || dir.from == b.root) {
		return err
	}
	b.layout.makeDir(dir.to)
	for _, found := range entries {
		e := dir
		e.from = dir.from.Child(found.Name())
		e.to = dir.to.Child(found.Name())
		e.kind = found.Type()
		if err := b.addEntry(ctx, e); err != nil {
			return err
		}
	}
	return nil
}

func (b *builder) addEntry(ctx context.Context, e entry) error {
	name := e.from.Base()
	isDir := e.kind.IsDir() || e.isLink() && osutil.IsDir(e.from)
	switch {
	case name == ".git":
		return b.addRepository(e.from, e.to)
	case slices.Contains(b.ownDirs, e.from), e.from == b.home:
		return nil
	case e.installed && name == ".cache" && e.from.Dir().Base() == "node_modules":
		return nil
	case e.installed, e.from.Contains(b.root):
		return b.add(ctx, e)
	case !isDir && b.excludesFile(e.from):
		return nil
	case !isDir && b.opts.Config.IsSecret(name):
		b.secrets = append(b.secrets, e)
		return nil
	case !isDir:
	case name == "node_modules":
		// Node resolves a link before it looks for a package's imports, so linked packages would find the unpatched code.
		return b.addDir(ctx, entry{from: osutil.RealPath(e.from), to: e.to, installed: true, generated: true})
	case isVenv(e.from):
		b.addVenv(e.from, e.to)
		return nil
	case has(e.from, "conda-meta"):
		b.layout.link(e.to, e.from)
		return nil
	case b.excludesDir(e.from):
		return nil
	}
	if e.ignored || b.ignored[e.from] {
		return b.addOrPostpone(ctx, e)
	}
	return b.add(ctx, e)
}

// add copies an entry that has passed the exclusions.
func (b *builder) add(ctx context.Context, e entry) error {
	if e.kind.IsDir() {
		return b.addDir(ctx, e)
	}
	return b.addLeaf(e)
}

func (b *builder) addLeaf(e entry) error {
	switch {
	case e.isLink():
		return b.addLink(e)
	case e.kind.IsRegular():
		return b.addFile(e)
	}
	return nil
}

// addLink makes a link that leads into the replica if the real one leads into what was copied.
func (b *builder) addLink(e entry) error {
	target, err := os.Readlink(e.from.OS())
	if isUnreadable(err) {
		return nil
	} else if err != nil {
		return err
	}
	full := e.from.Dir().Resolve(target)
	end := osutil.RealPath(e.from)
	switch {
	case !b.top.Contains(full) && b.top.Contains(end): // It leaves the project, and comes back through another link.
		target = b.toReplica(end).OS()
	case b.top.Contains(full) && filepath.IsAbs(target):
		target = b.toReplica(full).OS()
	}
	if b.top.Contains(end) && !e.installed {
		b.aliases[e.to] = b.toReplica(end)
	}
	b.layout.put(e.to, &node{kind: fs.ModeSymlink, text: target, source: e.from, listed: !e.generated})
	return nil
}

// addFile copies a regular file, and counts it towards the limit.
func (b *builder) addFile(e entry) error {
	stamp, err := osutil.Lstat(e.from)
	if isUnreadable(err) {
		return nil
	} else if err != nil {
		return err
	}
	b.bytes += stamp.Size
	if limit := int64(b.opts.Config.MaxWorkspaceCopyBytes); b.bytes > limit {
		err := &config.LimitError{Subject: "the shadow copy", Key: "max_workspace_copy_bytes", Limit: limit}
		return fmt.Errorf("%w; that was reached at %s, and workspace_exclusions can leave files out", err, b.root.Display(e.from))
	}
	b.layout.put(e.to, copyNode(e, stamp))
	return nil
}

func copyNode(e entry, stamp osutil.Stamp) *node {
	return &node{source: e.from, stamp: stamp, listed: !e.generated}
}
