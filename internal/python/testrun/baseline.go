package testrun

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"shadowlens/internal/base/osutil"
	"shadowlens/internal/python/testrun/impact"
	"shadowlens/internal/python/testrun/record"
	"shadowlens/internal/suite"
)

// retryBudget bounds the recorded time of the old failures that are tried again on every run.
const retryBudget = 2 * time.Second

// baseline is what a change is compared with.
type baseline struct {
	// record is nil if nothing is known.
	record *record.Record
	tree   impact.Tree
	// state is nil if the files can no longer be had.
	state *state
	// justFailed holds the tests that have failed there during this run.
	justFailed map[string]bool
}

// latestBaseline returns the state of the workspace's last run without a change, and the old failures to try again.
func (s *session) latestBaseline() (base *baseline, retry []*record.Test) {
	base = &baseline{record: s.store.Latest(s.job.Dir)}
	if base.record == nil {
		// A new worktree starts from a state that another has recorded, and inherits none of its blame.
		base.record = s.store.Nearest(record.State{Files: s.final.Files, Packages: s.packages})
		if base.record == nil {
			return base, nil
		}
		base.record.StillBroken = nil
	}
	base.tree = s.treeOf(base.record)
	overlay := suite.Overlay{}
	base.state = &state{Tree: base.tree, overlay: overlay}
	for _, file := range record.ChangedFiles(base.tree.Files, s.final.Files) {
		overlay[file] = nil
		if base.tree.Has(file) {
			content, err := base.tree.Read(file)
			overlay[file] = &suite.File{Content: content, Executable: osutil.CanExecute(s.original.Join(file))}
			if err != nil {
				base.state = nil
			}
		}
	}
	retry = sample(base.record.Failures())
	for _, test := range base.record.Failures() {
		if slices.Contains(base.record.StillBroken, test.ID) {
			retry = append(retry, test)
		}
	}
	return base, retry
}

// recordBaseline brings the record up to the state before a change.
// A recorded failure may have come from outside, as from a database that was down. Then its reach is too short, so some are tried again.
func (s *session) recordBaseline(ctx context.Context, before *state) (*baseline, error) {
	base := &baseline{tree: before.Tree, state: before, justFailed: map[string]bool{}}
	base.record = s.store.Nearest(record.State{Files: before.Files, Packages: s.packages})
	from := before.Tree
	var retry []*record.Test
	if base.record != nil {
		from = s.treeOf(base.record)
		retry = sample(base.record.Failures())
		if len(retry) == 0 && s.isCurrent(base.record, before) {
			s.startLatest(base)
			return base, nil
		}
	}
	for {
		alone, err := s.updateBaseline(ctx, base, from, retry)
		if err == nil && len(alone) > 0 {
			err = s.retryInFiles(ctx, base, alone)
		}
		if err != nil {
			return nil, err
		}
		hasRecovered := slices.ContainsFunc(retry, func(test *record.Test) bool { return !base.justFailed[test.ID] })
		retry = slices.DeleteFunc(base.record.Failures(), func(test *record.Test) bool { return base.justFailed[test.ID] || test.Hung })
		from = before.Tree
		if !hasRecovered || len(retry) == 0 {
			s.logUnsaved(s.store.Save(base.record, before.Read))
			s.startLatest(base)
			return base, nil
		}
	}
}

func (s *session) isCurrent(r *record.Record, with *state) bool {
	return maps.Equal(r.Files, with.Files) && len(s.changedVariables(r)) == 0 && !r.IsIncomplete()
}

// updateBaseline makes one update of a baseline's record. It returns the tests that have newly failed apart from the rest of their files.
func (s *session) updateBaseline(
	ctx context.Context, base *baseline, from impact.Tree, retry []*record.Test,
) (alone []*record.Test, err error) {
	earlier := cmp.Or(base.record, &record.Record{}).ByID()
	u, err := s.update(ctx, "recording the tests without the change", base.record, from, base.state, retry)
	if err != nil {
		return nil, err
	}
	base.record = u.record
	if u.pass == nil {
		return nil, nil
	}
	for _, test := range u.pass.Tests {
		base.justFailed[test.ID] = test.Failed()
	}
	return slices.DeleteFunc(u.record.Failures(), func(test *record.Test) bool {
		ranAlone := u.pass.request.Partial && !u.selection.Files[test.File]
		return !ranAlone || earlier[test.ID].Failed() || test.Hung || test.Subject != record.OneTest
	}), nil
}

// retryInFiles keeps a test that only needs an earlier one from counting as an old failure, which would excuse any patch.
func (s *session) retryInFiles(ctx context.Context, base *baseline, alone []*record.Test) error {
	for _, test := range alone {
		test.NeedsFile = true
	}
	if _, err := s.updateBaseline(ctx, base, base.tree, alone); err != nil {
		return err
	}
	now := base.record.ByID()
	for _, test := range alone {
		if again := now[test.ID]; again.Failed() && again.Message == test.Message {
			again.NeedsFile = false
		}
	}
	return nil
}

// startLatest gives a workspace's first run without a change something to compare with.
func (s *session) startLatest(base *baseline) {
	if !s.store.HasLatest(s.job.Dir) {
		s.logUnsaved(s.store.SaveLatest(s.job.Dir, base.record, base.tree.Read))
	}
}

// sample returns the quickest failures that fit the budget, and at least one. It leaves out those that hang.
func sample(failures []*record.Test) []*record.Test {
	failures = slices.DeleteFunc(failures, func(test *record.Test) bool { return test.Hung })
	slices.SortStableFunc(failures, func(a, b *record.Test) int { return cmp.Compare(a.Duration, b.Duration) })
	var total time.Duration
	for i, test := range failures {
		total += test.Duration
		if total > retryBudget && i > 0 {
			return failures[:i]
		}
	}
	return failures
}
