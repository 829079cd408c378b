package hook

import (
	"context"
	"errors"
	"slices"
	"time"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/frontend/judge"
	"shadowlens/internal/frontend/turn"
)

// check checks an edit in its workspace, and then in those around it.
func (r *run) check(ctx context.Context, w judge.Workspace, request api.Request) {
	r.note(ctx, r.judge.Proposed(ctx, w, request))
}

func (r *run) validate(ctx context.Context, request api.Request, waiting int) (*api.Result, error) {
	request.Author = r.author()
	request.Limit = timeLeft(ctx)
	request.Patience = r.patience(ctx, waiting)
	result, err := r.Validator.Validate(ctx, request, nil)
	timedOut := err == nil && result.Failure != nil && result.Failure.Code == api.TimedOut
	if timedOut || errors.Is(context.Cause(ctx), errSlow) {
		r.warm(request.Caller.Dir) // the check may have ended before it started its checkers
	}
	return result, err
}

func (r *run) author() api.Author {
	return turn.Session{ID: r.event.session(), Client: string(r.event.client)}.Author()
}

// patience is how long a check waits for a slow checker. An edit does not, unless the answer decides whether it is made.
func (r *run) patience(ctx context.Context, waiting int) time.Duration {
	if r.event.moment == atStop || r.Deny && r.event.moment == beforeEdit {
		return timeLeft(ctx) / time.Duration(waiting)
	}
	return time.Nanosecond
}

// timeLeft is what a check may use of the event's time. The rest is for answering.
func timeLeft(ctx context.Context) time.Duration {
	deadline, _ := ctx.Deadline()
	return time.Until(deadline) * 9 / 10
}

func (r *run) covers(path fspath.Abs) bool { return r.Files.Covers(path.Base()) }

func (r *run) workspaceOf(file fspath.Abs) judge.Workspace {
	return r.judge.Open(r.judge.RootOf(file.Dir(), append(slices.Clone(r.event.dirs), file.Dir())...))
}

// shown names a file so that the agent can open it from its own directory.
func (r *run) shown(path fspath.Abs) string { return r.event.dirs[0].Display(path) }
