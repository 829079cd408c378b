package verify

import (
	"context"
	"crypto/sha256"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
)

var (
	sourceTypes = strings.Fields(`.py .pyi .pyx .go .rs .js .jsx .mjs .cjs .ts .tsx .mts .cts .vue .svelte .java .kt .kts .scala .gradle
		.c .h .cc .cpp .hpp .cs .swift .rb .php .ex .exs .lua .zig .dart .hs .sh .sql .proto .toml .ini .cfg .mod`)
	sourceFiles = strings.Fields(`package.json tsconfig.json pom.xml Makefile`)
)

func isSource(rel fspath.Rel) bool {
	return slices.Contains(sourceTypes, rel.Ext()) || slices.Contains(sourceFiles, rel.Base())
}

// An editDetector tells a person's edits during a run from what the run's own commands write.
// It cannot know who wrote a file, so it goes by the file's name. It is immutable.
type editDetector struct {
	// start is the real tree as the run found it.
	start *treeState
	// inPlace says that the commands run in that tree, not in a replica.
	inPlace bool
	// outputs names the files, other than sources, that changed during the previous run there.
	outputs map[fspath.Rel]bool
}

func newEditDetector(ctx context.Context, p *plan, outputs map[fspath.Rel]bool) (*editDetector, error) {
	inPlace := !p.needsReplica()
	start, err := scanTree(ctx, p.tree, func(s *treeState, rel fspath.Rel) bool {
		// A generator that writes the same source again must not outdate its own run.
		return s.isRecent(rel) || inPlace && isSource(rel)
	})
	return &editDetector{start: start, inPlace: inPlace, outputs: outputs}, err
}

// findsEdit reports whether a later scan shows a change that is not taken for the commands' own.
func (d *editDetector) findsEdit(now *treeState) bool {
	return slices.ContainsFunc(d.start.changesUntil(now), func(rel fspath.Rel) bool {
		before, existed := d.start.stamps[rel]
		switch {
		case !d.inPlace:
			return true
		case !isSource(rel):
			return existed && !d.outputs[rel]
		}
		sum := now.hash(rel)
		return sum == [sha256.Size]byte{} || sum != d.start.hashes[rel] || now.stamps[rel].Perm != before.Perm
	})
}

// outputsUntil returns the outputs that the next run may expect.
func (d *editDetector) outputsUntil(now *treeState) map[fspath.Rel]bool {
	outputs := map[fspath.Rel]bool{}
	for _, rel := range d.start.changesUntil(now) {
		if !isSource(rel) {
			outputs[rel] = true
		}
	}
	return outputs
}
