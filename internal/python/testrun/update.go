package testrun

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/python/testrun/impact"
	"shadowlens/internal/python/testrun/record"
	"shadowlens/internal/python/testrun/recorder"
	"shadowlens/internal/suite"
)

// smallSuite is the number of tests below which a selection is run however much of the suite it holds.
const smallSuite = 50

// An update is the record of a state, and how it was made from that of another.
type update struct {
	record *record.Record
	// pass is nil if nothing had to run.
	pass      *pass
	selection *impact.Selection
}

// treeOf returns the files of a record's state, which the present states or the store must supply.
func (s *session) treeOf(r *record.Record) impact.Tree {
	return impact.Tree{Files: r.Files, Read: func(file fspath.Rel) ([]byte, error) {
		switch hash := r.Files[file]; hash {
		case s.final.Files[file]:
			return s.final.Read(file)
		case s.job.Copy.Files()[file]:
			return s.job.Copy.Read(file)
		default:
			return s.store.Content(hash)
		}
	}}
}

// update makes the record of a state from an earlier one, which may be nil. It runs the extra tests whether or not they are affected.
func (s *session) update(
	ctx context.Context, step string, old *record.Record, from impact.Tree, to *state, extra []*record.Test,
) (*update, error) {
	u := &update{record: old}
	if old == nil {
		u.selection = impact.Select(&record.Record{}, to.Tree, to.Tree, nil)
		u.selection.WhyAll = "there was no record of the tests yet"
	} else {
		u.selection = impact.Select(old, from, to.Tree, s.changedVariables(old))
		if old.Packages != s.packages {
			u.selection.WhyAll = "the environment has changed"
		}
	}
	if u.selection.WhyAll == "" {
		if err := s.runSelected(ctx, step, u, old, to, extra); err != nil {
			return nil, err
		}
	}
	if u.selection.WhyAll != "" {
		if err := s.runWhole(ctx, step, u, old, to); err != nil {
			return nil, err
		}
	}
	s.complete(u, to)
	return u, nil
}

func (s *session) changedVariables(r *record.Record) []string {
	names := slices.Sorted(maps.Keys(r.Variables))
	return lists.Filter(names, func(name string) bool { return r.Variables[name] != s.hashVariable(name) })
}

// runSelected runs the selection, or says why that is not enough.
func (s *session) runSelected(
	ctx context.Context, step string, u *update, old *record.Record, to *state, extra []*record.Test,
) (err error) {
	selection := u.selection
	for _, test := range extra {
		selection.Choose(test)
	}
	request, chosen := requestFor(old, selection)
	// Chosen tests run twice, so a whole run is then cheaper.
	if len(old.Tests) >= smallSuite && totalTime(chosen) > totalTime(old.Tests)/2 {
		selection.WhyAll = "most of them can reach the change"
		return nil
	}
	ran := &record.Record{}
	if len(chosen)+len(selection.Files)+len(selection.Imports)+len(selection.Compiles) > 0 || selection.CollectAll {
		if u.pass, err = s.runOn(ctx, to, step, request, limitsOf(old)); err != nil {
			return err
		}
		ran = &u.pass.Record
		selection.WhyAll = whyNotEnough(u.pass, old, chosen, selection)
	}
	u.record = record.Update(old, ran, selection.Move, func(test *record.Test) bool {
		return u.pass != nil && u.pass.collects(test.File) && !u.pass.Collected[test.ID] && !u.pass.IsIncomplete()
	})
	return nil
}

// requestFor returns the request for a selection, and the recorded tests that it runs.
func requestFor(old *record.Record, selection *impact.Selection) (request recorder.Request, chosen []*record.Test) {
	request = recorder.Request{
		Record: true, KeepGoing: true, Partial: true, Watched: selection.Watched, Imports: selection.Imports, Compiles: selection.Compiles,
	}
	var others []*record.Test
	for _, test := range old.Tests {
		isWatched, isChosen := selection.Tests[test.ID]
		if isWatched {
			request.Repeat = append(request.Repeat, test.ID)
		}
		if isChosen || selection.Files[test.File] {
			chosen = append(chosen, test)
		} else {
			others = append(others, test)
		}
	}
	if files := filesOf(chosen); files != nil && !selection.CollectAll {
		request.Files = slices.AppendSeq(files, maps.Keys(selection.Files))
	}
	for _, test := range others {
		if test.Subject == record.OneTest && (request.Files == nil || slices.Contains(request.Files, test.File)) {
			request.Skip = append(request.Skip, test.ID)
		}
	}
	return request, chosen
}

func totalTime(tests []*record.Test) (total time.Duration) {
	for _, test := range tests {
		total += test.Duration
	}
	return total
}

// whyNotEnough says what in a selected run shows that other tests may be affected too, or returns "".
func whyNotEnough(p *pass, old *record.Record, chosen []*record.Test, selection *impact.Selection) string {
	if p.isCutShort {
		return "" // It fails as it is.
	}
	if p.Cached {
		return "the changed code leaves a result behind, which other tests may use without running it"
	}
	for _, test := range p.Failures() {
		if test.Subject == record.Import && slices.Contains(old.Sites, record.Site{Kind: record.Module, Name: string(test.File)}) {
			return string(test.File) + " fails to import"
		}
	}
	for _, test := range chosen {
		isMissing := test.Subject == record.OneTest && !p.Collected[test.ID]
		if isMissing && !selection.Files[test.File] && collectionFailure(&p.Record, test) == nil {
			return "the runner did not find " + test.ID + " on its own"
		}
	}
	return ""
}

func (s *session) runWhole(ctx context.Context, step string, u *update, old *record.Record, to *state) (err error) {
	request := recorder.Request{Record: true, KeepGoing: true, Imports: u.selection.Imports, Compiles: u.selection.Compiles}
	if u.pass, err = s.runOn(ctx, to, step, request, limitsOf(old)); err != nil {
		return err
	}
	whole := u.pass.Record
	whole.Tests = nil
	recorded := cmp.Or(old, &record.Record{}).ByID()
	for _, test := range u.pass.Tests {
		kept := *test
		if previous := recorded[test.ID]; previous != nil && test.Failed() {
			kept.Duration = previous.Duration
		}
		whole.Tests = append(whole.Tests, &kept)
	}
	u.record = &whole
	return nil
}

// complete ties a new record to its state.
func (s *session) complete(u *update, to *state) {
	r := u.record
	r.State = record.State{Files: to.Files, Packages: s.packages, Variables: map[string]suite.Hash{}}
	for _, site := range r.Sites {
		if site.Kind == record.Variable {
			r.Variables[site.Name] = s.hashVariable(site.Name)
		}
	}
	r.Tests = slices.DeleteFunc(r.Tests, func(test *record.Test) bool { return test.Subject == record.Import })
	if u.pass != nil && u.pass.notReached() > 0 {
		r.Tests = append(r.Tests, &record.Test{ID: outsideTests, Subject: record.WholeRun})
	}
}
