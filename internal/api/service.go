// Package api holds all that passes between a front end and the engine: requests, the typed result, and the board's state.
// It knows no checker and no output format.
package api

import (
	"context"
	"errors"

	"github.com/rs/zerolog"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/finding"
	"shadowlens/internal/patch"
	"shadowlens/internal/project"
	"shadowlens/internal/toolchain"
)

// ErrClosed is the cause of work that was cut short because its service closed.
var ErrClosed = errors.New("the engine has closed")

// Checks runs validations. Its methods are safe for concurrent use.
// Their errors are for a cancelled context or an unreachable engine.
type Checks interface {
	// Validate checks a patch, and publishes it as a proposal before it returns.
	// Bad input and failed checks are Results. progress may be nil, and must not block.
	Validate(ctx context.Context, req Request, progress func(Progress)) (*Result, error)
	// Inspect describes a workspace without revealing its source.
	Inspect(ctx context.Context, target Target) (*Inspection, error)
	// Warm starts a project's checkers, and leaves their baselines to be filled in the background.
	// It does nothing for a folder that is no project, or if the pool is full.
	Warm(ctx context.Context, target Target) error
}

// Board holds what editors show. Its methods are safe for concurrent use.
type Board interface {
	// Watch calls show with the state of the workspaces in or above the folders, which are real paths:
	// at once, and after each change, until ctx ends. The calls do not overlap, and a slow one skips states.
	Watch(ctx context.Context, folders []fspath.Abs, show func(State)) error
	// Saved says that an editor has saved a file, so that the proposals are compared with the disk without delay.
	Saved(ctx context.Context) error
	// Publish adds a proposal that was checked elsewhere.
	Publish(ctx context.Context, p *Proposal) error
	// Proposal returns the proposal with that id, fitted to the disk as it is now, or nil if it has ended.
	Proposal(ctx context.Context, id string) (*Proposal, error)
	// Dismiss ends a proposal, or forgets why it has ended. Given the id of a run that has ended, it forgets that.
	Dismiss(ctx context.Context, id string) error
	// Withdraw ends an author's proposals in all workspaces. It starts no daemon.
	Withdraw(ctx context.Context, author string) error
	// PublishRun shows a verification, or its next step. The caller runs the commands; the engine never does.
	PublishRun(ctx context.Context, run *Run) error
}

// Service is all that a front end may ask of the engine, in this process or in the daemon.
type Service interface {
	Checks
	Board
}

// Engine is a Service that runs in this process.
type Engine interface {
	Service
	// State returns the whole board, and a channel that is closed at its next change.
	State() (State, <-chan struct{})
	// TrackRun is PublishRun for a publisher in another process.
	// gone is closed once that can report no more, and an unfinished run then counts as cancelled.
	TrackRun(run *Run, gone <-chan struct{})
	// Supersede ends the proposal that an author had made before the patch which an ending is about.
	Supersede(ending Ending)
	// Backends lists the running checker processes, by workspace. The list is never nil.
	Backends() []Backend
	// Close cancels all work, stops every checker and removes the mirrors.
	Close()
}

// Backend is a running checker process.
type Backend struct {
	PID       int            `json:"pid"`
	Workspace fspath.Abs     `json:"workspace"`
	RSSBytes  int64          `json:"rss_bytes"`
	Checker   finding.Source `json:"checker"`
}

// Core is all that follows from the list of checkers. The command's wiring hands it to the front ends.
type Core interface {
	// Files says which files the checkers read.
	Files() project.FileTypes
	// Catalog lists the programs that the checkers need.
	Catalog() toolchain.Catalog
	// IsProject reports, without a scan, whether Warm would have anything to start for the target.
	IsProject(target Target) bool
	// Tools finds a target's tools without scanning its workspace. A root that would be refused counts as no workspace.
	Tools(target Target) Tools
	// Follow pairs findings that different checks gave before and after some changes, and returns the rest.
	Follow(changes []patch.Change, before, after []finding.Finding) finding.Difference
	// Sample returns a small change that breaks a workspace's own code. It writes nothing.
	Sample(ctx context.Context, target Target) (patch.Change, error)
	// NewEngine returns an engine that keeps its mirrors in runtimeDir. It must be closed.
	NewEngine(runtimeDir fspath.Abs, log zerolog.Logger) Engine
}

// Tools are the programs that a validation of one target would run.
type Tools struct {
	*toolchain.Set
	// Isolated reports whether the project has an environment of its own, so that no interpreter on PATH stands in for one.
	Isolated func(ctx context.Context) bool
}
