package pyright

import (
	"context"
	"slices"
	"time"

	"shadowlens/internal/check"
	"shadowlens/internal/finding"
)

// The steps of a comparison, as its progress names them.
const (
	checkingOriginal = "Checking the original"
	checkingPatch    = "Checking the patch"
	confirming       = "Confirming"
)

// pull is a side to ask a language server about.
type pull struct {
	step string
	side
	// known, if not nil, gets the findings of each whole file, even if the pull is cut short.
	known check.ByFile
}

// withoutKnown returns the pull of the files whose findings are not known.
func (p pull) withoutKnown() pull {
	p.side = p.without(func(cut slice) bool { return p.known.Has(cut.path) })
	return p
}

// addKnown adds the known findings of the pull's files to others.
func (p pull) addKnown(found check.ByFile) {
	for _, cut := range p.knownTo(p.known).slices {
		found[cut.path] = p.known[cut.path]
	}
}

// learn takes in the findings of a slice, if they are those of a whole file under its own name.
func (p pull) learn(cut slice, findings []finding.Finding) {
	if p.known != nil && len(cut.blanked) == 0 && p.shortcut != checkCopies {
		p.known[cut.path] = findings
	}
}

// check does a pull and reports its progress. With an error it returns what it has found so far.
func (b *backend) check(ctx context.Context, job *check.Job, p pull) (check.ByFile, error) {
	found := check.ByFile{}
	if len(p.slices) == 0 {
		return found, nil
	}
	defer b.logPull(p, time.Now())
	job.Progress(p.step, 0, len(p.slices))
	batchSize := len(p.slices)
	if job.Background {
		batchSize = backgroundBatch
	}
	for batch := range slices.Chunk(p.slices, batchSize) {
		err := b.diagnose(ctx, job.Env, p.with(batch), func(cut slice, findings []finding.Finding) {
			found[cut.path] = findings
			p.learn(cut, findings)
			job.Progress(p.step, len(found), len(p.slices))
		})
		if err != nil {
			return found, err
		}
	}
	return found, nil
}

func (b *backend) logPull(p pull, began time.Time) {
	if event := b.Log.Debug(); event.Enabled() {
		event.Msgf("pulled: %s, %d files, %d lines, %d ms", p.step, len(p.slices), p.size(), time.Since(began).Milliseconds())
	}
}
