package pyright

import (
	"cmp"
	"context"
	"sync"

	"shadowlens/internal/base/proc"
	"shadowlens/internal/check"
)

// A second language server checks the original while the first checks the patch.
// It only saves time: the pool may end it at any moment, and the first then does its work.

var _ check.Paired = (*session)(nil)

func (s *session) SecondProcess() *proc.Child { return s.second.process() }

// stopSecond also removes its mirror, which the session's runner does not know of.
func (s *session) stopSecond() {
	s.second.stop()
	if err := s.second.Mirror.Remove(); err != nil {
		s.second.Log.Warn().Err(err).Msg("a mirror could not be removed")
	}
}

// usesSecondFor reports whether both sides are wide, and there is room for a second server.
// Work in the background leaves the cores free, and copies need the first server's types.
func (s *session) usesSecondFor(job *check.Job, before, after side) bool {
	if job.HasRoom == nil || job.Background || before.shortcut == checkCopies || min(before.size(), after.size()) < wideLines {
		return false
	}
	if s.second.process() != nil {
		return job.HasRoom(0)
	}
	memory := int64(check.FreshMemory)
	if first := s.Process(); first != nil {
		memory = max(memory, first.RSS())
	}
	return job.HasRoom(memory)
}

// pullBoth does two pulls, at the same time if it can, and otherwise the original's first.
func (s *session) pullBoth(ctx context.Context, job *check.Job, original, patched pull) (before, after check.ByFile, err error) {
	// Each server reads a package when it first needs it. An edit in between would look like the patch's doing.
	if s.usesSecondFor(job, original.side, patched.side) && s.packagesAreUnedited(ctx, original.view) {
		return s.pullSideBySide(ctx, job, original, patched)
	}
	if before, err = s.backend.check(ctx, job, original); err != nil {
		return before, check.ByFile{}, err
	}
	after, err = s.backend.check(ctx, job, patched)
	return before, after, err
}

func (s *session) pullSideBySide(ctx context.Context, job *check.Job, original, patched pull) (before, after check.ByFile, err error) {
	aside, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	defer running.Wait()
	defer cancel()
	var failure error
	running.Go(func() { before, failure = s.checkOnSecond(aside, *job, original) })
	if after, err = s.backend.check(ctx, job, patched); err != nil {
		cancel()
	}
	running.Wait()

	if failure != nil && aside.Err() == nil {
		s.second.Log.Debug().Err(failure).Msg("the second language server gave no answer")
		s.stopSecond()
		before, err = s.backend.check(ctx, job, original)
		return before, after, err
	}
	for _, cut := range original.knownTo(before).slices {
		original.learn(cut, before[cut.path])
	}
	return before, after, cmp.Or(err, failure)
}

// checkOnSecond changes nothing that the first server's pull can reach. With an error it returns only findings that can be trusted.
func (s *session) checkOnSecond(ctx context.Context, job check.Job, p pull) (found check.ByFile, err error) {
	job.Progress = func(string, int, int) {}
	p.known = nil
	found = check.ByFile{}
	if !s.second.Mirror.Intact() {
		s.stopSecond()
	}
	err = check.Recover(s.second.Log, func() (err error) {
		found, err = s.second.check(ctx, &job, p)
		return err
	})
	if damage := s.second.Mirror.Verify(); damage != nil {
		return check.ByFile{}, damage
	}
	return found, err
}
