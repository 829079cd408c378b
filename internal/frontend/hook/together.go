package hook

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"shadowlens/internal/api"
	"shadowlens/internal/frontend/judge"
	"shadowlens/internal/frontend/turn"
)

// checkProposed checks an edit that is yet to be made.
// If it breaks something, and the client lets us see the answer's other edits, it is judged again together with them.
func (r *run) checkProposed(ctx context.Context, w judge.Workspace, own edit) {
	switch client := r.event.client; {
	case client == copilot: // it asks about each edit in turn, before it makes any
		r.checkWithTranscript(ctx, w, own, func() []edit { return r.copilotAnswer(ctx) })
	case client == gemini && r.Deny:
		r.checkWithTranscript(ctx, w, own, r.event.restOfGeminiAnswer)
	case client.hearsBeforeEdit():
		r.checkWithOpenCalls(ctx, w, own)
	default:
		r.checkEdits(ctx, w, own)
	}
}

func (r *run) checkWithTranscript(ctx context.Context, w judge.Workspace, own edit, editsToCome func() []edit) {
	r.checkEdits(ctx, w, own)
	if !r.dependsOnAnswer() {
		return
	}
	if all := editsToCome(); len(all) > 1 {
		r.checkTogether(ctx, w, own, all)
	}
}

// openCall is an edit on which a hook is at work.
type openCall struct {
	Began time.Time
	Input json.RawMessage
}

// checkWithOpenCalls serves a client that asks about several edits at once, as opencode does.
func (r *run) checkWithOpenCalls(ctx context.Context, w judge.Workspace, own edit) {
	notes := turn.NotesOn[openCall](r.turn, "open calls "+r.event.AgentID)
	key := string(r.event.ToolInput)
	_ = notes.Add(ctx, key, openCall{time.Now(), r.event.ToolInput}) // without the note, the others are judged alone
	defer notes.Remove(key)

	hadOthers := len(r.openEdits(notes)) > 1
	r.checkEdits(ctx, w, own)
	all := r.openEdits(notes)
	if r.dependsOnAnswer() && (hadOthers || len(all) > 1) {
		r.checkTogether(ctx, w, own, all)
	}
}

// openEdits leaves out the notes of hooks that were killed.
func (r *run) openEdits(notes turn.Notes[openCall]) (edits []edit) {
	calls := notes.All()
	slices.SortFunc(calls, func(a, b openCall) int { return a.Began.Compare(b.Began) })
	for _, call := range calls {
		if e, err := parseEdit(call.Input, r.event.dirs[0]); err == nil && time.Since(call.Began) < editLimit {
			edits = append(edits, e)
		}
	}
	return edits
}

// checkTogether replaces the advice on one edit with that on all, which include it. Only the first of them gives that advice.
func (r *run) checkTogether(ctx context.Context, w judge.Workspace, own edit, all []edit) {
	all = slices.DeleteFunc(all, func(e edit) bool { return !r.isChecked(e) || r.workspaceOf(e.path).Root != w.Root })
	if !slices.ContainsFunc(all, own.equal) {
		return
	}
	alone := r.advice
	r.advice = noAdvice()
	r.isUnfinished = false
	r.checkEdits(ctx, w, all...)
	if r.misfit { // one of the others will fail, or has been made since
		r.advice = noAdvice()
		r.checkEdits(ctx, w, own)
		return
	}
	if r.isUnfinished {
		r.advice = alone
	}
	key := "together " + string(r.event.Timestamp) + joined(r.problems...)
	if r.count > 0 && !r.Deny && !r.isFirst(ctx, key) {
		r.advice = noAdvice()
	}
}

func (r *run) checkEdits(ctx context.Context, w judge.Workspace, edits ...edit) {
	var request api.Request
	for _, e := range edits {
		request.Edits = append(request.Edits, e.steps...)
	}
	if len(request.Edits) == 0 {
		r.misfit = true
		return
	}
	r.check(ctx, w, request)
}
