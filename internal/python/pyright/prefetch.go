package pyright

import (
	"cmp"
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
	// backgroundBatch is how many files the background checks from one clean slate.
	// A request that interrupts a batch must wait for pyright to parse them again, so it is kept small.
	backgroundBatch = 100
	// maxReparsed bounds the files that pyright is made to parse ahead of need.
	maxReparsed = 200
)

func (s *session) Warm(ctx context.Context, caller check.Env, disk *vfs.Snapshot) error {
	if err := s.chooseInstallation(ctx, caller); err != nil {
		return err
	}
	cfg, state, err := s.configure(ctx, disk)
	if cfg == nil {
		return errors.Join(err, state.Fault)
	}
	v, err := s.newView(ctx, caller, disk, cfg, nil)
	if err != nil {
		return err
	}
	s.disk = v
	s.passed = nil
	s.caller = caller
	s.loadBaseline(ctx, v)
	_, err = s.backend.sync(ctx, caller, v, noShortcut)
	return err
}

// Prepare gives the language server the files that the next check is likely to start from, and does the parsing that it would wait for.
func (s *session) Prepare(ctx context.Context) {
	// Copies leave no patch behind, and catching up with the disk would discard the types that the next ones can use.
	if len(s.backend.copies) == 0 {
		s.inBackground(ctx, func(ctx context.Context) error { return s.prepare(ctx, cmp.Or(s.passed, s.disk)) })
	}
}

// Prefetch completes the baseline of the disk. It keeps what it has done when cancelled.
func (s *session) Prefetch(ctx context.Context, caller check.Env, disk *vfs.Snapshot) {
	s.inBackground(ctx, func(ctx context.Context) error {
		if err := s.Warm(ctx, caller, disk); err != nil {
			return err
		}
		job := &check.Job{Env: caller, Background: true, Progress: func(string, int, int) {}}
		all := pull{side: wholeFiles(s.disk, s.disk.modulePaths()), known: s.stateOf(s.disk).Findings}
		if _, err := s.backend.check(ctx, job, all.withoutKnown()); err != nil {
			return err
		}
		s.saveBaseline(ctx, s.disk, all.known)
		s.forecasts = []forecast{{s.disk, linesByFile{}}}
		s.forecasts[0].learn(all.known)
		if err := s.prepare(ctx, s.disk); err != nil {
			return err
		}
		s.backend.Log.Debug().Msg("the baseline is complete")
		return nil
	})
}

// inBackground does some work if the server runs, and stops a server that fails in it.
func (s *session) inBackground(ctx context.Context, work func(context.Context) error) {
	if s.disk == nil || s.backend.server.Load() == nil {
		return
	}
	if err := work(ctx); err != nil && ctx.Err() == nil {
		s.backend.Log.Warn().Err(err).Msg("the baseline could not be completed")
		s.backend.stop()
	}
}

func (s *session) prepare(ctx context.Context, v *view) error {
	if _, err := s.backend.sync(ctx, s.caller, v, skipReload); err != nil {
		return err
	}
	v.program.Prepare(ctx)
	if !s.variant.Narrows {
		return nil
	}
	s.libraryFacts(ctx, s.caller, math.MaxInt, v)
	if v.config.ReportsCycles {
		return nil // a blanked function would lose its imports, and with them a cycle
	}

	// Pyright parses a changed file only when it needs it. Checking its bare signatures gets that done.
	unparsed := wholeFiles(v, slices.DeleteFunc(v.modulePaths(), func(path fspath.Abs) bool { return s.backend.parsed[path] }))
	unparsed.slices = unparsed.slices[:min(len(unparsed.slices), maxReparsed)]
	unparsed.shortcut = skipReload
	for i, cut := range unparsed.slices {
		unparsed.slices[i].blanked = v.module(cut.path).Functions()
	}
	return s.backend.diagnose(ctx, s.caller, unparsed, func(slice, []finding.Finding) {})
}
