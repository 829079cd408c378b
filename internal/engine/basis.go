package engine

import (
	"context"
	"fmt"
	"maps"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/check"
	"shadowlens/internal/vfs"
)

// inputs returns what the checkers would read of a workspace, as far as that is known before they run.
func (c *core) inputs(ctx context.Context, env check.Env, disk *vfs.Snapshot) api.Inputs {
	in := api.Inputs{Sources: fmt.Sprintf("%x %q", disk.Tree().Sum(env.Root), disk.Documents())}
	for _, checker := range c.checkers {
		if spec := checker.Spec(); spec.Installed != nil && (spec.IsConfigured == nil || spec.IsConfigured(disk)) {
			in.Installed += spec.Installed(ctx, env, disk)
		}
	}
	return in
}

// basis describes the task's check, so that it can be made again.
func (t *task) basis() api.Basis {
	basis := api.Basis{
		Target: t.request.Target, Depth: t.request.Depth, NotChecked: t.request.NotChecked, Inputs: t.inputs,
		Once: len(t.request.Outside)+len(t.Without) > 0,
	}
	basis.Target.Root = t.Root.OS()
	basis.Inputs.Others = t.job.Before.Consulted()
	return basis
}

// diskView is a workspace as one poll sees it. It reads nothing twice, however many proposals ask.
type diskView struct {
	engine  *engine
	scanner *vfs.Scanner
	// scans holds the inputs under each target's settings.
	scans  map[string]api.Inputs
	stamps map[fspath.Abs]osutil.Stamp
}

func (e *engine) newDiskView(scanner *vfs.Scanner) *diskView {
	return &diskView{engine: e, scanner: scanner, scans: map[string]api.Inputs{}, stamps: map[fspath.Abs]osutil.Stamp{}}
}

// inputs returns the present state of what a verdict rests on.
func (s *diskView) inputs(ctx context.Context, basis api.Basis) api.Inputs {
	key := fmt.Sprint(basis.Target.Caller.Environ, basis.Target.Overrides)
	in, known := s.scans[key]
	if !known {
		in = s.scan(ctx, basis.Target)
		s.scans[key] = in
	}
	if basis.Once {
		in.Installed = basis.Inputs.Installed // the process that made it may have had another interpreter
	}
	in.Others = maps.Clone(basis.Inputs.Others)
	for path := range in.Others {
		in.Others[path] = s.stamp(path)
	}
	return in
}

// scan takes a fault for a state like any other: a verdict is renewed when the fault comes, and when it goes.
func (s *diskView) scan(ctx context.Context, target api.Target) api.Inputs {
	p, err, _ := s.engine.rules.Open(target) // the scan sees a change to faulty settings, which a patch may be about to mend
	var disk *vfs.Snapshot
	if err == nil {
		disk, err = s.scanner.Scan(ctx, p)
	}
	if err != nil {
		return api.Inputs{Sources: err.Error()}
	}
	return s.engine.core.inputs(ctx, s.engine.core.env(target, p), disk)
}

// unscanned returns the stamps of the files of a patch that no scan keeps.
func (s *diskView) unscanned(p *api.Proposal) (stamps []osutil.Stamp) {
	for _, c := range p.Changes {
		for _, path := range c.Paths() {
			if !s.engine.core.files.IsScanned(path.Base()) {
				stamps = append(stamps, s.stamp(p.Root.Join(path)))
			}
		}
	}
	return stamps
}

func (s *diskView) stamp(path fspath.Abs) osutil.Stamp {
	if _, known := s.stamps[path]; !known {
		s.stamps[path], _ = osutil.Stat(path) // an absent file has the zero stamp
	}
	return s.stamps[path]
}
