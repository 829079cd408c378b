package lsp

import (
	"cmp"
	"path/filepath"
	"slices"
	"time"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/frontend/lsp/overlay"
	"shadowlens/internal/verify/testoutput"
)

// locatedRun is a verification whose failures have been located in the text that it tested. It is immutable.
type locatedRun struct {
	*api.Run
	// proposal is nil unless the run is a proposal's.
	proposal *overlay.Proposal
	failures []locatedFailure
}

type locatedFailure struct {
	api.TestFailure
	command api.Command
	// file is nil if the failure is in no file that can be read.
	file *overlay.File
	// path is the file on disk in which the failure shows. It is "" if there is none, or if line is nil.
	path fspath.Abs
	// line is the failing line, and test is the first line of the test.
	// If only one is known, both hold it. If neither is, both are nil.
	line, test *overlay.Finding
}

// locateRuns reuses the results that it has located before, since the text that they tested may have gone from the disk.
func (s *server) locateRuns(next []*api.Run, known []*locatedRun, proposals []*overlay.Proposal) []*locatedRun {
	var runs []*locatedRun
	for _, source := range next {
		r := &locatedRun{Run: source}
		if i := slices.IndexFunc(proposals, func(p *overlay.Proposal) bool { return p.ID == source.ProposalID }); i >= 0 {
			r.proposal = proposals[i]
		} else if source.ProposalID != "" {
			continue
		}
		isSameResult := func(k *locatedRun) bool { return k.ID == r.ID && k.ended() && k.proposal == r.proposal }
		if i := slices.IndexFunc(known, isSameResult); i >= 0 {
			r = known[i]
		} else if r.ended() {
			s.withRecover("arranging a run", func() { r.locateFailures(&s.disk) })
		}
		runs = append(runs, r)
	}
	return runs
}

func (r *locatedRun) ended() bool { return r.Status != api.Running }

func commandsOf(profiles []api.Profile) []api.Command {
	return (&api.Run{Profiles: profiles}).Commands()
}

// rerunTarget is the argument of the command that repeats the run.
// A run of a patch that is no proposal cannot be repeated, because the server does not have that patch.
func (r *locatedRun) rerunTarget() (target, bool) {
	t := target{Tests: api.AllTests}
	if r.Affected {
		t.Tests = api.AffectedTests
	}
	if r.proposal != nil {
		t.ProposalID = r.ProposalID
		return t, true
	}
	t.Root = r.Root.OS()
	return t, !r.Patched
}

// latestRuns returns the latest whole run and the latest affected run of a proposal, as far as there are any.
func (v *view) latestRuns(proposalID string) (whole, affected *locatedRun) {
	for _, r := range v.runs {
		switch {
		case r.ProposalID != proposalID || len(r.Profiles) == 0:
		case r.Affected:
			affected = r
		default:
			whole = r
		}
	}
	return whole, affected
}

// markedFailures leaves out the failures that a later run of the same tree has too, so that none is marked twice.
func (v *view) markedFailures(r *locatedRun) []locatedFailure {
	later := map[api.TestFailure]bool{}
	key := func(f locatedFailure) api.TestFailure {
		if f.ID != "" {
			return api.TestFailure{ID: f.ID}
		}
		return f.TestFailure
	}
	for _, other := range v.runs {
		if api.SameTree(r.Run, other.Run) && other.Started.After(r.Started) {
			for _, f := range other.failures {
				later[key(f)] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(r.failures), func(f locatedFailure) bool { return later[key(f)] })
}

// testedFile is a file that a failure names. The zero value stands for one that cannot be read.
type testedFile struct {
	file *overlay.File
	// path is "" for a file that only the proposal has.
	path fspath.Abs
	// exact says that the file's patched text is the one that the commands saw.
	exact bool
}

func (r *locatedRun) locateFailures(disk *diskCache) {
	files := map[fspath.Rel]testedFile{}
	for _, command := range r.Commands() {
		for _, f := range command.Failures {
			name := fspath.Rel(f.File)
			if _, done := files[name]; !done {
				files[name] = r.findFile(disk, name)
			}
			r.failures = append(r.failures, files[name].locate(f, command))
		}
	}
}

// findFile looks in the run's proposal first, and then on the disk.
func (r *locatedRun) findFile(disk *diskCache, name fspath.Rel) testedFile {
	if !filepath.IsLocal(string(name)) {
		return testedFile{}
	}
	path := r.Root.Join(name)
	if p := r.proposal; p != nil {
		for _, file := range p.Files {
			if !file.IsWritten() || p.Root.Join(file.Path) != path {
				continue
			}
			exact := p.Revision == r.Revision
			if file.Status == overlay.Created {
				return testedFile{file: file, exact: exact}
			}
			return testedFile{file: file, path: p.Root.Join(file.OldPath), exact: exact}
		}
	}
	path = osutil.RealPath(path)
	content := disk.read(path)
	stamp, err := osutil.Stat(path)
	if content == nil || err != nil {
		return testedFile{}
	}
	editedSince := time.Unix(0, stamp.Modified).After(r.Started)
	patchUnknown := r.Patched && r.proposal == nil
	return testedFile{file: overlay.UntouchedFile(name, content), path: path, exact: !editedSince && !patchUnknown}
}

// locate trusts a line number only in the exact text that was run. In any other text it finds the test by its name.
func (t testedFile) locate(f api.TestFailure, command api.Command) locatedFailure {
	located := locatedFailure{TestFailure: f, command: command, file: t.file}
	if t.file == nil {
		return located
	}
	var line, test *overlay.Finding
	if t.exact {
		line = t.file.LocateLine(f.Line - 1)
	}
	if f.Test != "" {
		test = t.file.LocateLine(testoutput.TestLine(t.file.Patched.String(), f) - 1)
	}
	// A runner's event is sure of its file, as for a module that fails to import, or a test that the file only inherits.
	if line == nil && test == nil && f.ID != "" {
		line = t.file.LocateLine(0)
	}
	if line != nil || test != nil {
		located.path = t.path
		located.line = cmp.Or(line, test)
		located.test = cmp.Or(test, line)
	}
	return located
}
