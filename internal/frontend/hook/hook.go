// Package hook answers the hooks of Claude Code, Codex, Gemini CLI, Copilot CLI, opencode and Cursor, each in its own dialect.
// It never grants a permission, and any fault of its own lets the agent through.
package hook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/config"
	"shadowlens/internal/frontend/judge"
	"shadowlens/internal/frontend/turn"
	"shadowlens/internal/project"
)

// The times that the work on an event may take.
const (
	editLimit   = 10 * time.Second
	promptLimit = 10 * time.Second
	stopLimit   = 60 * time.Second
)

// Validator is the part of api.Checks that a hook uses.
type Validator interface {
	Validate(ctx context.Context, req api.Request, progress func(api.Progress)) (*api.Result, error)
}

// Options configure Answer.
type Options struct {
	// Validator is asked only about files that a checker covers.
	Validator Validator
	// Files says which files the checkers read.
	Files project.FileTypes
	// Follow is called only for changes in several projects.
	Follow judge.Follow
	// Warm is given a root that will soon be checked, and must not wait for a checker. It may be nil.
	Warm func(root fspath.Abs)
	// Withdraw ends an author's proposals, and must start no daemon. It may be nil.
	Withdraw func(ctx context.Context, author string)
	// Tester, if set, has a stop run the affected tests.
	Tester Tester
	// Dir is the process's directory, for a payload that names none.
	Dir     fspath.Abs
	Environ []string
	// Deny refuses an edit that introduces breakage.
	Deny bool
	// Limit bounds the work on one event. Zero means 10 s, or 60 s at the end of a turn.
	Limit time.Duration
}

// Reply is what a hook prints.
type Reply struct {
	// JSON is for the client, and may be empty.
	JSON []byte
	// Unchecked says what was cut short or could not run, for the client's log. JSON says so too, where the dialect can.
	Unchecked string
}

// run is the work on one event.
type run struct {
	Options

	event *event
	judge judge.Judge
	turn  *turn.Turn

	advice
	// gaps say why something went unchecked.
	gaps []string
	// late holds what a slow checker has found in earlier edits.
	late []string
	// mended holds the file of each reported problem that the edit fixes.
	mended []string
	// notices are for the person alone. caveats say why a turn's problems may not be the agent's.
	notices, caveats []string
	// isUnfinished says that a check has failed, and that another try might finish.
	isUnfinished bool
	// tests is what editors are to show of a stop's tests.
	tests turn.Tests
}

// Answer handles one payload. Its error is for input that it cannot read.
func Answer(ctx context.Context, input []byte, options Options) (Reply, error) {
	e, err := parse(input, options.Dir)
	if err != nil {
		return Reply{}, err
	}
	r := &run{Options: options, event: e, advice: noAdvice()}
	switch {
	case e.moment == afterBatch && !e.needsWork(options.Files):
		r.do(ctx, editLimit, r.markBatches)
		return Reply{}, nil // there was no edit, so none went unchecked
	case !e.needsWork(options.Files):
	case e.moment == afterBatch:
		r.do(ctx, editLimit, r.endBatch)
	case e.moment == atPrompt:
		r.do(ctx, promptLimit, r.begin)
	case e.moment == atStop:
		r.do(ctx, stopLimit, r.stop)
	case e.moment == beforeEdit:
		r.do(ctx, editLimit, r.before)
	default:
		r.do(ctx, editLimit, r.after)
	}

	return r.reply()
}

// NeedsWork reports whether Answer would record or check anything for a payload. dir is the process's directory.
func NeedsWork(input []byte, dir fspath.Abs, files project.FileTypes) bool {
	e, err := parse(input, dir)
	return err == nil && e.needsWork(files)
}

func (e *event) needsWork(files project.FileTypes) bool {
	switch e.moment {
	case atPrompt, atStop:
		return true
	case afterBatch:
		return slices.ContainsFunc(e.ToolCalls, func(call toolCall) bool {
			made, ok := e.editOf(call.Name, call.Input)
			return ok && made.isCovered(files)
		})
	default:
		return e.edit.isCovered(files) && (e.moment == beforeEdit || !e.client.hearsBeforeEdit())
	}
}

func (r *run) warm(root fspath.Abs) {
	if r.Warm != nil {
		r.Warm(root)
	}
}

var errSlow = errors.New("it was cut short")

func (r *run) do(ctx context.Context, limit time.Duration, work func(context.Context)) {
	limit = cmp.Or(r.Limit, limit)
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("%w after %g s", errSlow, limit.Seconds()))
	defer cancel()
	defer func() {
		if cause := recover(); cause != nil {
			r.problems = nil
			r.count = 0
			r.gaps = []string{fmt.Sprintf("a bug in shadowlens: %v", cause)}
		}
	}()

	r.judge = judge.New(judge.Options{Files: r.Files, Environ: r.Environ, Validate: r.validate, Follow: r.Follow})
	var err error
	r.turn, err = turn.Open(turn.Options{
		RuntimeDir: config.RuntimeDir(r.Environ), Session: r.event.session(), Client: string(r.event.client),
		Settings: r.judge.Settings, Files: r.Files, Environ: r.Environ,
	})
	if r.succeeded(ctx, err) {
		work(ctx)
	}
}

// succeeded reports whether err is nil, and otherwise notes it as a gap.
func (r *run) succeeded(ctx context.Context, err error) bool {
	if err != nil {
		r.gaps = append(r.gaps, cmp.Or(context.Cause(ctx), err).Error())
	}
	return err == nil
}

// isRepeated reports whether another hook has been sent this event, as when a plugin runs beside a project's own hooks.
func (r *run) isRepeated(ctx context.Context) bool {
	id := r.event.id()
	return id != "" && !r.isFirst(ctx, id)
}

// isFirst claims a key for the turn. If that fails it says yes, since it is better to speak twice than never.
func (r *run) isFirst(ctx context.Context, key string) bool {
	first, err := r.turn.Claim(ctx, key)
	return first || err != nil
}
