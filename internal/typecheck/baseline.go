package typecheck

import (
	"context"
	"errors"
	"slices"

	"shadowlens/internal/check"
	"shadowlens/internal/finding"
	"shadowlens/internal/shadow"
)

// fillBatch is how many files the background checks from one clean slate. A request that interrupts
// a batch must wait for pyright to parse them again, so it is kept small.
const fillBatch = 100

// baseline holds what is known of the findings of the workspace as it is on disk.
type baseline struct {
	view     *view
	setting  check.Setting
	findings byFile
}

// moveTo follows the disk, and forgets the findings that the change can have altered.
func (b *baseline) moveTo(v *view, setting check.Setting) {
	if b.view == nil {
		b.findings = byFile{}
	} else {
		for _, path := range reach(b.view, v).Files {
			delete(b.findings, path)
		}
	}
	b.view, b.setting = v, setting
}

func (b *baseline) missing(paths []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		_, known := b.findings[path]
		return known
	})
}

func (b *baseline) store(path string, findings []finding.Finding) { b.findings[path] = findings }

// Warm starts the language server on the workspace as it is on disk.
func (c *Checker) Warm(ctx context.Context, setting check.Setting, disk *shadow.Snapshot) error {
	if err := c.backend.prepare(); err != nil {
		return err
	}
	cfg, state, err := c.configure(disk)
	if cfg == nil {
		return errors.Join(err, state.Fault)
	}
	v, err := c.newView(ctx, setting, disk, cfg, c.baseline.view)
	if err != nil {
		return err
	}
	c.baseline.moveTo(v, setting)
	_, err = c.backend.show(ctx, setting, v)
	return err
}

// Settle takes the last patch out of the language server and completes the baseline, so that the next check has less to do.
// It may be cancelled at any moment, and keeps what it has done.
func (c *Checker) Settle(ctx context.Context) {
	v := c.baseline.view
	if v == nil || c.backend.server.Load() == nil {
		return
	}
	_, err := c.backend.show(ctx, c.baseline.setting, v)
	for batch := range slices.Chunk(v.reported(c.baseline.missing(v.snapshot.Paths())), fillBatch) {
		if err == nil {
			err = c.backend.pull(ctx, c.baseline.setting, v, batch, c.baseline.store)
		}
	}
	if err != nil && ctx.Err() == nil {
		c.backend.log.Warn().Err(err).Msg("the baseline could not be completed")
		c.backend.stop()
	}
}
