package board

import (
	"path/filepath"
	"time"

	"shadowlens/internal/proposal"
	"shadowlens/internal/vfs"
)

const (
	proposalLife = 30 * time.Minute
	// pollInterval is how often a proposal's files are looked at. Polling a few files works on every
	// file system, and takes none of the watches that the person's editor needs.
	pollInterval = 400 * time.Millisecond
)

// keepWhileFresh dismisses a proposal when it expires or one of its files changes, and returns once it has ended.
func (b *Board) keepWhileFresh(p *proposal.Proposal) {
	files := premises(p)
	poll := time.NewTicker(pollInterval)
	defer poll.Stop()
	for b.Proposal(p.ID) == p {
		// The wall clock, since the other one stands still while a laptop sleeps.
		if time.Since(p.Made.Round(0)) >= proposalLife || files.Broken() {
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
func premises(p *proposal.Proposal) *vfs.Premises {
	var files vfs.Premises
	for _, change := range p.Changes {
		if change.NewPath != "" {
			files.Absent(filepath.Join(p.Root, change.NewPath))
		}
	}
	for _, change := range p.Changes {
		if change.OldPath != "" {
			files.Holds(filepath.Join(p.Root, change.OldPath), change.Old, change.OldExecutable)
		}
	}
	return &files
}
