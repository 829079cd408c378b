package engine

import (
	"path/filepath"
	"time"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/vfs"
)

// Proposes reports whether the task's patch becomes a proposal, if its check completes.
func (t *Task) Proposes() bool { return t.Patch != nil && !t.Result.AlreadyApplied }

// propose describes a task that has been checked, for the editors.
func (t *Task) propose(patched *vfs.Snapshot, result *api.Result) *api.Proposal {
	effect := result.Effect
	p := &api.Proposal{
		ID: effect.ProposalID, Author: t.author, Root: t.Root, Made: time.Now(), Changes: t.Patch.Changes,
		Decision: result.Decision(), Mode: t.Result.Mode, FilesChecked: effect.FilesChecked, Sources: map[fspath.Rel][]byte{},
	}
	p.Introduced, p.Fixed, p.Suppressions = effect.Introduced, effect.Fixed, effect.Suppressions

	held := map[fspath.Rel]bool{}
	for _, change := range p.Changes {
		held[change.NewPath] = true
	}
	for _, f := range effect.Introduced {
		if held[f.File] {
			continue
		}
		held[f.File] = true
		if content, err := patched.Read(filepath.Join(string(p.Root), string(f.File))); err == nil {
			p.Sources[f.File] = content
		}
	}
	return p
}
