package hook

import (
	"context"
	"slices"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/frontend/judge"
	"shadowlens/internal/frontend/turn"
)

// A model may make several edits in one answer, and reads nothing until the last is made.
// So where a client lets us know that moment, advice is held until then, and worked out anew from the disk.

// sendsBatches marks a session whose client has been seen to tell us of an answer's end. In any other, held advice would be lost.
const sendsBatches = "sends batches"

// held returns the files that wait for the answer's end, each as it was before the answer. Each subagent has answers of its own.
func (r *run) held() turn.Notes[turn.Change] {
	return turn.NotesOn[turn.Change](r.turn, "held "+r.event.AgentID+" "+r.event.PromptID)
}

// holdAdvice takes back what was to be said before an edit, and leaves the edit's file to the answer's end.
func (r *run) holdAdvice(ctx context.Context, w judge.Workspace, path fspath.Abs) {
	now, err := readVersion(path)
	if err == nil && r.held().Add(ctx, path.OS(), turn.Change{Path: path, Tree: w.Root, Before: now}) == nil {
		r.advice = noAdvice()
	}
}

// markBatches follows any answer, whatever its tools were.
func (r *run) markBatches(context.Context) {
	_ = r.turn.Mark(sendsBatches) // without the mark, advice comes with each edit
}

// endBatch follows an answer with edits.
func (r *run) endBatch(ctx context.Context) {
	r.markBatches(ctx)
	if !r.isRepeated(ctx) {
		r.checkHeld(ctx)
	}
}

// checkHeld checks together what has become of the held files.
func (r *run) checkHeld(ctx context.Context) {
	var changes []turn.Change
	for _, c := range r.held().All() {
		if !r.held().Remove(c.Path.OS()) {
			continue
		}
		var err error
		c.After, err = readVersion(c.Path)
		if r.succeeded(ctx, err) && !c.Before.Equal(c.After) {
			changes = append(changes, c)
		}
	}
	if len(changes) > 0 {
		r.note(ctx, r.judge.Applied(ctx, changes, api.Narrowed))
	}
}

// afterMade holds a file that an edit has changed, and checks the held files unless a later edit of the answer will.
// Gemini CLI drops what we say after an edit that has failed, so that one checks nothing, and none waits for it.
func (r *run) afterMade(ctx context.Context, made turn.Change) {
	r.succeeded(ctx, r.held().Add(ctx, made.Path.OS(), made))
	rest := r.event.restOfGeminiAnswer()
	if r.event.hasFailed() || len(rest) > 1 && r.willBeChecked(rest[1:]) {
		return
	}
	r.checkHeld(ctx)
	r.followUp(ctx)
}

// willBeChecked reports whether any of some edits is to a file that we check, and fits it.
func (r *run) willBeChecked(edits []edit) bool {
	return slices.ContainsFunc(edits, func(e edit) bool { return r.isChecked(e) && e.fits(r.workspaceOf(e.path)) })
}

func (r *run) isChecked(e edit) bool {
	return e.isCovered(r.Files) && r.workspaceOf(e.path).Admits(e.path)
}
