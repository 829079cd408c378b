package engine

import (
	"path/filepath"
	"time"

	"shadowlens/internal/proposal"
	"shadowlens/internal/report"
	"shadowlens/internal/vfs"
)

// Proposes reports whether the task's patch becomes a proposal, if its check completes.
func (t *Task) Proposes() bool { return t.patch != nil && !t.applied }

// propose describes a task that has been checked, for the editors.
func (t *Task) propose(patched *vfs.Snapshot, reply *report.Report) *proposal.Proposal {
	effect := t.outcome.Effect
	p := &proposal.Proposal{
		ID: effect.ProposalID, Author: t.author, Root: t.Root(), Made: time.Now(), Changes: t.patch.Changes,
		Decision: reply.Decision, Mode: t.outcome.Mode, FilesChecked: effect.FilesChecked, Sources: map[string][]byte{},
	}
	p.Introduced, p.Fixed = report.Listing(effect, t.setting.Config.RedactionLiterals())
	p.Suppressions = report.Suppressions(effect, t.setting.Config.RedactionLiterals())

	held := map[string]bool{}
	for _, change := range p.Changes {
		held[change.NewPath] = true
	}
	for _, f := range effect.Introduced {
		if held[f.File] {
			continue
		}
		held[f.File] = true
		if content, err := patched.Read(filepath.Join(p.Root, f.File)); err == nil {
			p.Sources[f.File] = content
		}
	}
	return p
}
