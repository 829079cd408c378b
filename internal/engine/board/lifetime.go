package board

import (
	"path/filepath"
	"time"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/vfs"
)

const (
	proposalLife = 30 * time.Minute
	// pollInterval is how often a proposal's files are looked at. Polling a few files works on every
	// file system, and takes none of the watches that the person's editor needs.
	pollInterval = 400 * time.Millisecond
)

// keepWhileFresh dismisses a proposal when it expires or one of its files changes, and returns once it has ended.
func (b *Board) keepWhileFresh(p *api.Proposal) {
	files := premises(p)
	poll := time.NewTicker(pollInterval)
	defer poll.Stop()
	for b.Proposal(p.ID) == p {
		// The wall clock, since the other one stands still while a laptop sleeps.
		if time.Since(p.Made.Round(0)) >= proposalLife || files.Violated() {
			b.Dismiss(p.ID)
			return
		}
		select {
		case <-poll.C:
		case <-b.life.Done():
			return
		}
	}
}

// premises lists what the patch takes for granted: the files that it starts from, and that its new paths are free.
func premises(p *api.Proposal) *vfs.Preconditions {
	var files vfs.Preconditions
	for _, change := range p.Changes {
		if change.NewPath != "" {
			files.Absent(fspath.Abs(filepath.Join(string(p.Root), string(change.NewPath))))
		}
	}
	for _, change := range p.Changes {
		if change.OldPath != "" {
			files.Holds(fspath.Abs(filepath.Join(string(p.Root), string(change.OldPath))), change.Old, change.OldExecutable)
		}
	}
	return &files
}
