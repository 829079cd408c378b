package pyright

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/finding"
	"shadowlens/internal/python/pyright/narrow"
)

// maxCopies bounds the copies that the server holds, each with its syntax tree and types.
// It is applied to one side at a time, so a check that pulls several may go beyond it.
const maxCopies = 40

// canCopy reports whether copies of a side's slices have the findings of the slices themselves.
// No slice may import, directly or not, itself, another slice, or a file that the server does not have as the side has it.
func (b *backend) canCopy(part side) bool {
	if !b.serves(part.view) || len(b.copies)+len(part.slices) > maxCopies {
		return false
	}
	paths := part.paths()
	for _, path := range paths {
		if !part.view.isPlainModule(path) || !b.current.files.HasDir(path.Dir()) || !part.view.config.TreatsAlike(path, b.nextCopy(path)) {
			return false
		}
	}
	changed := slices.Concat(changedModules(b.current, part.view), fspath.Strings(b.unlisted), fspath.Strings(paths))
	readers, all := narrow.Readers(b.current.program, part.view.program, changed)
	return !all && !slices.ContainsFunc(paths, func(path fspath.Abs) bool { return slices.Contains(readers, string(path)) })
}

// nextCopy returns a new name, as pyright takes two classes of one qualified name for the same.
// It adds nothing that an identifier cannot hold, as pyright takes a module that no import can spell for part of a library.
func (b *backend) nextCopy(path fspath.Abs) fspath.Abs {
	return path.Dir().Child(fmt.Sprintf("%s_shadowlens_copy_%d.py", moduleName(path), b.copyCount))
}

// diagnoseCopies is diagnose for a side of which canCopy holds.
func (b *backend) diagnoseCopies(ctx context.Context, part side, done func(slice, []finding.Finding)) error {
	server := b.server.Load()
	if err := b.awaitSearch(ctx, server); err != nil {
		return err
	}
	defer server.KillIfBlocked(ctx)()
	b.justReloaded = false
	for _, cut := range part.slices {
		copied := b.Mirror.Path(b.nextCopy(cut.path))
		b.copyCount++
		b.copies = append(b.copies, copied)
		if err := server.Open(copied, part.text(cut)); err != nil {
			return err
		}
		diagnostics, err := server.Diagnose(ctx, copied)
		if err != nil {
			return err
		}
		findings := b.findings(part.view, cut.path, diagnostics)
		for i := range findings {
			findings[i].Message = strings.ReplaceAll(findings[i].Message, moduleName(copied), moduleName(cut.path))
		}
		done(cut, findings)
	}
	return nil
}

func moduleName(path fspath.Abs) string { return strings.TrimSuffix(path.Base(), ".py") }

// dropCopies frees the copies, which makes the server discard all types.
// It keeps a closed file's last syntax tree, so each is emptied first.
func (b *backend) dropCopies(ctx context.Context, server *server) error {
	for _, copied := range b.copies {
		if err := server.Sync(copied, ""); err != nil {
			return err
		}
	}
	for len(b.copies) > 0 {
		if _, err := server.Diagnose(ctx, b.copies[0]); err != nil {
			return err
		}
		if err := server.CloseFile(b.copies[0]); err != nil {
			return err
		}
		b.copies = b.copies[1:]
	}
	return nil
}
