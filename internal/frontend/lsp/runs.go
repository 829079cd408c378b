package lsp

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"shadowlens/internal/api"
	"shadowlens/internal/frontend/lsp/overlay"
	"shadowlens/internal/verify/testoutput"
)

// run is a verification whose failures are tied to the text that it saw. It is immutable.
type run struct {
	*api.Run
	// proposal is nil unless the run is a proposal's.
	proposal *overlay.Proposal
	failures []placedFailure
}

type placedFailure struct {
	api.TestFailure
	command *api.Command
	// file is nil if the failure is in no file that can be read. Its paths are relative to root.
	root string
	file *overlay.File
	// line is the failing line and test the test's first. Each stands in for the other, and both are nil if neither is known.
	line, test *overlay.Finding
}

// arrangeRuns keeps the results that are known already, since the text that they saw may have gone from the disk.
func (s *server) arrangeRuns(next []*api.Run, known []*run, proposals []*overlay.Proposal) []*run {
	var runs []*run
	for _, source := range next {
		r := &run{Run: source}
		if i := slices.IndexFunc(proposals, func(p *overlay.Proposal) bool { return p.ID == source.ProposalID }); i >= 0 {
			r.proposal = proposals[i]
		} else if source.ProposalID != "" {
			continue
		}
		if i := slices.IndexFunc(known, func(k *run) bool { return k.ID == r.ID && k.ended() && k.proposal == r.proposal }); i >= 0 {
			r = known[i]
		} else if r.ended() {
			s.survive("arranging a run", func() { r.placeFailures(s.disk) })
		}
		runs = append(runs, r)
	}
	return runs
}

func (r *run) ended() bool { return r.Status != api.Running }

func (r *run) commands() []*api.Command {
	var all []*api.Command
	for _, profile := range r.Profiles {
		for i := range profile.Commands {
			all = append(all, &profile.Commands[i])
		}
	}
	return all
}

// again is the argument of the command that repeats the run. It is false for a patch that only its sender has.
func (r *run) again() (target, bool) {
	if r.proposal != nil {
		return target{ProposalID: r.ProposalID}, true
	}
	return target{Root: string(r.Root)}, !r.Patched
}

// seenFile is a file of a run. exact says that its patched text is the one that the commands saw.
type seenFile struct {
	root  string
	file  *overlay.File
	exact bool
}

func (r *run) placeFailures(d *disk) {
	files := map[string]seenFile{}
	for _, command := range r.commands() {
		for _, f := range command.Failures {
			seen, done := files[f.File]
			if !done {
				seen = r.seen(d, f.File)
				files[f.File] = seen
			}
			r.failures = append(r.failures, seen.place(f, command))
		}
	}
}

func (r *run) seen(d *disk, relative string) seenFile {
	if !filepath.IsLocal(relative) {
		return seenFile{}
	}
	path := filepath.Join(string(r.Root), relative)
	if p := r.proposal; p != nil {
		for _, file := range p.Files {
			if file.Status != overlay.Untouched && file.Status != overlay.Deleted && filepath.Join(string(p.Root), file.Path) == path {
				return seenFile{string(p.Root), file, true}
			}
		}
	}
	path = resolve(path)
	content := d.read(path)
	info, err := os.Stat(path)
	if content == nil || err != nil {
		return seenFile{}
	}
	exact := !info.ModTime().After(r.Started) && (!r.Patched || r.proposal != nil)
	return seenFile{filepath.Dir(path), overlay.Unpatched(filepath.Base(path), content), exact}
}

// place trusts a line's number only in the text that was run. A test is found by its name in any.
func (seen seenFile) place(f api.TestFailure, command *api.Command) placedFailure {
	placed := placedFailure{TestFailure: f, command: command, root: seen.root, file: seen.file}
	if seen.file == nil {
		return placed
	}
	pin := func(line int) *overlay.Finding {
		if at, ok := seen.file.Pin(line - 1); ok {
			return &at
		}
		return nil
	}
	if seen.exact {
		placed.line = pin(f.Line)
	}
	if f.Test != "" {
		placed.test = pin(testoutput.TestLine(seen.file.Patched.String(), f))
	}
	placed.line, placed.test = cmp.Or(placed.line, placed.test), cmp.Or(placed.test, placed.line)
	return placed
}

// realPath is the file in which the failure shows, or "" if it shows in none.
func (f placedFailure) realPath() string {
	if f.line == nil || f.file.RealPath == "" {
		return ""
	}
	return filepath.Join(f.root, f.file.RealPath)
}
