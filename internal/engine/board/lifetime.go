package board

import (
	"time"

	"shadowlens/internal/api"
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
	files := preconditions(p)
	poll := time.NewTicker(pollInterval)
	defer poll.Stop()
	for b.Proposal(p.ID) == p {
		// Round(0) selects the wall clock, since the monotonic one stands still while a laptop sleeps.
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

// preconditions lists what the patch needs: the files that it starts from are unchanged, and its new paths are free.
func preconditions(p *api.Proposal) *vfs.Preconditions {
	var files vfs.Preconditions
	for _, change := range p.Changes {
		if change.NewPath != "" {
			files.Absent(p.Root.Join(change.NewPath))
		}
	}
	for _, change := range p.Changes {
		if change.OldPath != "" {
			files.Holds(p.Root.Join(change.OldPath), change.Old, change.OldExecutable)
		}
	}
	return &files
}
