package replica

import (
	"context"
	"io/fs"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/patch"
)

// What git ignores is always there for the commands. These bounds only decide whether it is copied or linked.
// A write through a link reaches the real file, so as much is copied as costs little.
const (
	// A directory within both of these is copied whole.
	maxSmallDirEntries = 1000
	maxSmallDirBytes   = 16 << 20
	// A file in a larger directory has the lower bound.
	maxSmallFileBytes = 8 << 20
	maxBytesInBulk    = 64 << 10
	// These hold for all ignored files together.
	maxIgnoredEntries = 5000
	maxIgnoredBytes   = 64 << 20
	// This holds for all that is inside the larger directories.
	maxEntriesInBulk = 1000
)

var (
	// codeTypes are never linked, since code finds its neighbours by its own real path, and would find the unpatched ones.
	codeTypes = strings.Fields(`.py .pyi .so .dylib .js .mjs .cjs .ts .go .rs`)
	// buildDirs are never linked, since a build writes over its old output.
	buildDirs = strings.Fields(`build _build dist out target vendor`)
)

// An amount is a number of files and directories, and their size.
type amount struct {
	entries int
	bytes   int64
}

func (a amount) exceeds(bound amount) bool { return a.entries > bound.entries || a.bytes > bound.bytes }

// addOrPostpone adds an entry that lies in a small directory. Any other must wait for its share of the budget.
func (b *builder) addOrPostpone(ctx context.Context, e entry) error {
	if e.kind.IsDir() {
		e.generated = e.generated || IsArtefactDir(e.from)
	} else {
		e.generated = e.generated || IsArtefact(e.from.Base())
	}
	if e.ignored && !e.inBulk {
		b.budget.entries--
		if e.kind.IsRegular() {
			return b.addIgnoredFile(e)
		}
		return b.add(ctx, e)
	}
	e.ignored = true
	b.postponed = append(b.postponed, e)
	return nil
}

// addIgnored adds what was postponed, the shallowest first, so that a vast directory cannot use up the share of its neighbours.
func (b *builder) addIgnored(ctx context.Context) error {
	depth := func(e entry) int { return strings.Count(e.from.OS(), "/") }
	for len(b.postponed) > 0 {
		round := b.postponed
		b.postponed = nil
		slices.SortStableFunc(round, func(x, y entry) int { return depth(x) - depth(y) })
		for _, e := range round {
			b.budget.entries--
			var err error
			switch {
			case e.kind.IsDir():
				err = b.addIgnoredDir(ctx, e)
			case e.kind.IsRegular():
				err = b.addIgnoredFile(e)
			default:
				err = b.addLeaf(e)
			}
			if err != nil {
				return err
			}
		}
		b.budget.entries = min(b.budget.entries, maxEntriesInBulk)
	}
	return nil
}

func (b *builder) addIgnoredDir(ctx context.Context, dir entry) error {
	name := dir.from.Base()
	bound := amount{entries: min(maxSmallDirEntries, b.budget.entries), bytes: maxSmallDirBytes}
	found := measure(dir.from, bound)
	dir.inBulk = found.exceeds(bound)
	if !dir.inBulk {
		return b.addDir(ctx, dir)
	}
	// Measuring costs about a tenth of copying, which adds up over a thousand large directories.
	b.budget.entries -= found.entries / 10
	switch {
	case b.isPatched(dir.from), has(dir.from, "__init__.py"):
	case dir.generated && name != ".cache":
		return nil // The tool that made it would write through a link, and can make it again.
	case slices.Contains(buildDirs, name):
		dir.ignored = false
		dir.inBulk = false
	case len(osutil.ListUpTo(dir.from, bound.entries+1)) > bound.entries:
		b.linkBulk(dir)
		return nil
	}
	return b.addDir(ctx, dir)
}

func (b *builder) addIgnoredFile(file entry) error {
	stamp, err := osutil.Lstat(file.from)
	if isUnreadable(err) {
		return nil
	} else if err != nil {
		return err
	}
	bound := int64(maxSmallFileBytes)
	if file.inBulk {
		bound = maxBytesInBulk
	}
	switch {
	case b.budget.entries >= 0 && stamp.Size <= min(bound, b.budget.bytes):
		b.budget.bytes -= stamp.Size
		b.layout.put(file.to, copyNode(file, stamp))
	case slices.Contains(codeTypes, file.from.Ext()), b.isPatched(file.from):
		return b.addFile(file)
	case IsArtefact(file.from.Base()):
	case stamp.Size > 0 && isDatabase(file.from):
		return b.addFile(file)
	default:
		b.linkBulk(file)
	}
	return nil
}

func (b *builder) linkBulk(e entry) {
	b.layout.put(e.to, &node{kind: fs.ModeSymlink, text: e.from.OS(), source: e.from, listed: !e.generated})
	b.bulk = append(b.bulk, e.from)
}

// isPatched reports whether the patch names a path, or anything below it.
func (b *builder) isPatched(path fspath.Abs) bool {
	return slices.ContainsFunc(b.opts.Changes, func(c patch.Change) bool {
		return slices.ContainsFunc(c.Paths(), func(rel fspath.Rel) bool { return path.Contains(b.root.Join(rel)) })
	})
}

// isDatabase reports whether a file is SQLite's. Tests and migrations write those in place.
func isDatabase(file fspath.Abs) bool {
	const magic = "SQLite format 3\x00"
	start, _, _ := osutil.ReadUpTo(file, int64(len(magic)))
	return strings.HasPrefix(string(start), magic) || strings.HasSuffix(file.Base(), "-wal") || strings.HasSuffix(file.Base(), "-shm")
}

// measure returns the amount under a directory. It stops soon after that exceeds the bound.
func measure(dir fspath.Abs, bound amount) (total amount) {
	for path := range osutil.WalkUpTo(dir, bound.entries+1) {
		stamp, _ := osutil.Lstat(path) // one that has gone has no size
		total.entries++
		total.bytes += stamp.Size
	}
	return total
}
