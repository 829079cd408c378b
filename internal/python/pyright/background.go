package pyright

import (
	"context"
	"errors"
	"math"
	"slices"

	"shadowlens/internal/check"
	"shadowlens/internal/finding"
	"shadowlens/internal/vfs"
)

const (
	// fillBatch is how many files the background checks from one clean slate. A request that interrupts
	// a batch must wait for pyright to parse them again, so it is kept small.
	fillBatch = 100
	// maxReparsed bounds the files that pyright is made to parse ahead of need.
	maxReparsed = 200
)

// Warm starts the language server on the workspace as it is on disk.
func (c *Checker) Warm(ctx context.Context, setting check.Setting, disk *vfs.Snapshot) error {
	if err := c.prepare(); err != nil {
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
	c.moveTo(ctx, v, setting)
	_, err = c.backend.show(ctx, setting, v)
	return err
}

// Settle takes the last patch out of the language server and completes the baseline, so that the next check has less to do.
// It may be cancelled at any moment, and keeps what it has done.
func (c *Checker) Settle(ctx context.Context) {
	if c.baseline.view == nil || c.backend.server.Load() == nil {
		return
	}
	if !c.backend.mirror.Intact() {
		c.Close()
		return
	}
	if err := c.settle(ctx, c.baseline.view, c.baseline.setting); err != nil && ctx.Err() == nil {
		c.backend.log.Warn().Err(err).Msg("the baseline could not be completed")
		c.backend.stop()
	} else if err == nil {
		c.backend.log.Debug().Msg("the baseline is complete")
	}
}

func (c *Checker) settle(ctx context.Context, v *view, setting check.Setting) error {
	if _, err := c.backend.show(ctx, setting, v); err != nil {
		return err
	}
	v.program.Prepare(ctx)
	c.vocabulary(ctx, setting, math.MaxInt, v)
	for batch := range slices.Chunk(whole(v, c.baseline.missing(v.snapshot.Paths())).slices, fillBatch) {
		if err := c.backend.pull(ctx, setting, side{v, batch}, c.baseline.store); err != nil {
			return err
		}
	}

	if v.config.WholeFileRules {
		return nil // a blanked function would lose its imports, and with them a cycle
	}
	// Pyright parses a changed file only when it needs it. Checking its bare signatures gets that done.
	unparsed := whole(v, c.backend.unparsed(v))
	unparsed.slices = unparsed.slices[:min(len(unparsed.slices), maxReparsed)]
	for i := range unparsed.slices {
		unparsed.slices[i].blanked = v.modules[unparsed.slices[i].path].Functions()
	}
	return c.backend.pull(ctx, setting, unparsed, func(slice, []finding.Finding) {})
}
