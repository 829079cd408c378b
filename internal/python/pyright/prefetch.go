package pyright

import (
	"context"
	"errors"
	"math"
	"slices"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/check"
	"shadowlens/internal/finding"
	"shadowlens/internal/vfs"
)

const (
	// fillBatch is how many files the background checks from one clean slate.
	// A request that interrupts a batch must wait for pyright to parse them again, so it is kept small.
	fillBatch = 100
	// maxReparsed bounds the files that pyright is made to parse ahead of need.
	maxReparsed = 200
)

func (s *session) Warm(ctx context.Context, caller check.Env, disk *vfs.Snapshot) error {
	cfg, state, err := s.configure(disk)
	if cfg == nil {
		return errors.Join(err, state.Fault)
	}
	v, err := s.newView(ctx, caller, disk, cfg, s.baseline.View)
	if err != nil {
		return err
	}
	s.moveBaseline(ctx, caller, v)
	_, err = s.backend.sync(ctx, caller, v)
	return err
}

// Prefetch takes the last patch out of the language server and completes the baseline. It keeps what it has done when cancelled.
func (s *session) Prefetch(ctx context.Context) {
	if s.baseline.View == nil || s.backend.server.Load() == nil {
		return
	}
	switch err := s.prefetch(ctx, s.baseline.View); {
	case err == nil:
		s.backend.Log.Debug().Msg("the baseline is complete")
	case ctx.Err() == nil:
		s.backend.Log.Warn().Err(err).Msg("the baseline could not be completed")
		s.backend.stop()
	}
}

func (s *session) prefetch(ctx context.Context, v *view) error {
	if _, err := s.backend.sync(ctx, s.caller, v); err != nil {
		return err
	}
	v.program.Prepare(ctx)
	if s.variant.Narrows {
		s.libraryFacts(ctx, s.caller, math.MaxInt, v)
	}
	modules := v.modulePaths()
	for batch := range slices.Chunk(wholeFiles(v, s.baseline.Missing(modules)).slices, fillBatch) {
		if err := s.backend.pull(ctx, s.caller, side{v, batch}, s.storeInBaseline); err != nil {
			return err
		}
	}
	if v.config.WholeFileRules || !s.variant.Narrows {
		return nil // a blanked function would lose its imports, and with them a cycle
	}

	// Pyright parses a changed file only when it needs it. Checking its bare signatures gets that done.
	unparsed := wholeFiles(v, slices.DeleteFunc(modules, func(path fspath.Abs) bool { return s.backend.parsed[path] }))
	unparsed.slices = unparsed.slices[:min(len(unparsed.slices), maxReparsed)]
	for i, cut := range unparsed.slices {
		unparsed.slices[i].blanked = v.module(cut.path).Functions()
	}
	return s.backend.pull(ctx, s.caller, unparsed, func(slice, []finding.Finding) {})
}

// storeInBaseline keeps the findings of a slice that is a whole file.
func (s *session) storeInBaseline(cut slice, findings []finding.Finding) {
	if len(cut.blanked) == 0 {
		s.baseline.Findings[cut.path] = findings
	}
}
