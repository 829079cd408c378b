package engine

import (
	"context"

	"shadowlens/internal/engine/board"
	"shadowlens/internal/proposal"
	"shadowlens/internal/report"
	"shadowlens/internal/verify"
)

// Service is all that a front end may ask of the session manager. Its methods are safe for concurrent use.
// Their errors are for a cancelled context or an unreachable manager.
type Service interface {
	// Validate checks a patch, and publishes it as a proposal before it returns. Bad input and failed checks
	// are Results. progress may be nil, and must not block.
	Validate(ctx context.Context, req Request, progress func(Progress)) (*Result, error)
	// Inspect describes a workspace without revealing its source.
	Inspect(ctx context.Context, target Target) (*report.Inspection, error)
	// Warm starts the pyright of a Python project, and leaves its baseline to be filled in the background.
	// It does nothing for any other folder, or if the pool is full.
	Warm(ctx context.Context, target Target) error

	// Watch calls show with the state of the workspaces in or above the folders, which are real paths:
	// at once, and after each change, until ctx ends. The calls do not overlap, and a slow one skips states.
	Watch(ctx context.Context, folders []string, show func(board.State)) error
	// Publish adds a proposal that was checked elsewhere.
	Publish(ctx context.Context, p *proposal.Proposal) error
	// Proposal returns the proposal with that id, or nil if it has ended.
	Proposal(ctx context.Context, id string) (*proposal.Proposal, error)
	// Dismiss ends a proposal, if it has not ended yet.
	Dismiss(ctx context.Context, id string) error
	// PublishRun shows a verification, or its next step. The caller runs the commands; the manager never does.
	PublishRun(ctx context.Context, run *verify.Run) error
}
