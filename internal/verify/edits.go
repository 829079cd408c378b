package verify

import (
	"context"
	"crypto/sha256"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
)

const maxHashedBytes = 1 << 20

var (
	sourceTypes = strings.Fields(`.py .pyi .pyx .go .rs .js .jsx .mjs .cjs .ts .tsx .mts .cts .vue .svelte .java .kt .kts .scala .gradle
		.c .h .cc .cpp .hpp .cs .swift .rb .php .ex .exs .lua .zig .dart .hs .sh .sql .proto .toml .ini .cfg .mod`)
	sourceFiles = strings.Fields(`package.json tsconfig.json pom.xml Makefile`)
)

func isSource(rel string) bool {
	return slices.Contains(sourceTypes, path.Ext(rel)) || slices.Contains(sourceFiles, path.Base(rel))
}

// An origin is the real tree as a run found it. It tells a person's edits from what the run's own commands write,
// which it can only do by the look of a file. It is immutable.
type origin struct {
	root  string
	files survey
	// sums let a generator write a source again without outdating its own run.
	sums map[string][sha256.Size]byte
	// inPlace says that the commands run in this tree. written names the files, other than sources, that changed under earlier runs.
	inPlace bool
	written map[string]bool
}

func takeOrigin(ctx context.Context, p *plan, written map[string]bool) (*origin, error) {
	files, err := takeSurvey(ctx, p.tree)
	if err != nil {
		return nil, err
	}
	o := &origin{root: p.tree, files: files, sums: map[string][sha256.Size]byte{}, inPlace: !p.patched(), written: written}
	for rel, stamp := range files {
		if o.inPlace && isSource(rel) && ctx.Err() == nil {
			if sum, ok := o.sum(rel, stamp); ok {
				o.sums[rel] = sum
			}
		}
	}
	return o, ctx.Err()
}

func (o *origin) sum(rel string, s stamp) (sum [sha256.Size]byte, ok bool) {
	if s.size > maxHashedBytes {
		return sum, false
	}
	content, err := osutil.ReadFile(fspath.Abs(filepath.Join(o.root, rel)))
	return sha256.Sum256(content), err == nil
}

// editedBy reports whether a later survey shows a change that is not taken for the commands' own.
func (o *origin) editedBy(now survey) bool {
	return slices.ContainsFunc(o.files.differences(now), func(rel string) bool {
		before, existed := o.files[rel]
		switch {
		case !o.inPlace:
			return true
		case !isSource(rel):
			return existed && !o.written[rel]
		}
		sum, ok := o.sum(rel, now[rel])
		return !ok || sum != o.sums[rel] || now[rel].mode != before.mode
	})
}

// writtenBy returns the value of written for the next run.
func (o *origin) writtenBy(now survey) map[string]bool {
	written := map[string]bool{}
	for _, rel := range o.files.differences(now) {
		if !isSource(rel) {
			written[rel] = true
		}
	}
	return written
}
