package hook

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"shadowlens/internal/admit"
	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/frontend/judge"
	"shadowlens/internal/frontend/turn"
	"shadowlens/internal/patch"
)

// before checks an edit that is about to be made, which also publishes it.
func (r *run) before(ctx context.Context) {
	isRepeated := r.isRepeated(ctx)
	if isRepeated && !r.Deny {
		return
	}
	e := r.event.edit
	if e.envelope != nil {
		r.beforeEnvelope(ctx, e.envelope)
	} else {
		r.beforeFile(ctx, e)
	}
	switch {
	case r.refuses():
	case isRepeated:
		r.advice = noAdvice()
	case r.event.client.hearsBeforeEdit():
		r.followUp(ctx)
	}
}

func (r *run) beforeFile(ctx context.Context, e edit) {
	w := r.workspaceOf(e.path)
	if !w.Admits(e.path) {
		return
	}
	r.succeeded(ctx, r.turn.RecordRoot(ctx, w.Root, nil))
	if !r.event.client.hearsBeforeEdit() {
		if now, err := readVersion(e.path); r.succeeded(ctx, err) {
			r.succeeded(ctx, r.turn.Keep(ctx, e.path, now))
		}
	}
	r.checkProposed(ctx, w, e.withCellSteps())
	if r.dependsOnAnswer() && !r.refuses() && r.turn.IsMarked(sendsBatches) {
		r.holdAdvice(ctx, w, e.path)
	}
}

func (r *run) refuses() bool { return r.Deny && r.count > 0 }

// beforeEnvelope checks, in each workspace that an envelope reaches, the part that lies there.
func (r *run) beforeEnvelope(ctx context.Context, envelope *patch.Draft) {
	byRoot := map[fspath.Abs]judge.Workspace{}
	for _, s := range envelope.Sections() {
		if w := r.workspaceOfSection(s); w.Root != "" && isCovered(s, r.Files) {
			byRoot[w.Root] = w
		}
	}
	roots := slices.Sorted(maps.Keys(byRoot))
	for _, root := range roots { // before any check can use up the time
		r.succeeded(ctx, r.turn.RecordRoot(ctx, root, nil))
	}
	for _, root := range roots {
		w := byRoot[root]
		part := envelope.Filter(func(s *patch.Section) bool {
			belongs := r.workspaceOfSection(s).Root == root
			s.MapPaths(func(path string) string { return root.Display(fspath.Abs(path)) })
			return belongs
		})
		fitted, err := part.Apply(originalsIn(w))
		if err != nil {
			r.addFailure(ctx, admit.Classify(err), false)
			continue
		}
		r.check(ctx, w, api.Request{Changes: fitted.Changes})
	}
}

// workspaceOfSection returns the workspace that admits both paths of a part of an envelope, or else one without a root.
func (r *run) workspaceOfSection(s *patch.Section) judge.Workspace {
	from := fspath.Abs(cmp.Or(s.OldPath, s.NewPath))
	if w := r.workspaceOf(from); w.Admits(from) && w.Admits(fspath.Abs(s.Path())) {
		return w
	}
	return judge.Workspace{}
}

// after checks what an edit really did, which with a client's loose matching need not be what it asked for.
func (r *run) after(ctx context.Context) {
	e := r.event.edit
	if e.path == "" {
		return // an envelope names no single file, and the turn's end checks what it did
	}
	w := r.workspaceOf(e.path)
	if !w.Admits(e.path) {
		return
	}
	now, err := readVersion(e.path)
	if !r.succeeded(ctx, err) {
		return
	}
	earlier, known := r.turn.Kept(e.path)
	if !known {
		earlier, known = e.undo(now)
	}
	if !known {
		r.succeeded(ctx, r.turn.RecordRoot(ctx, w.Root, nil))
		return
	}
	r.succeeded(ctx, r.turn.RecordRoot(ctx, w.Root, map[fspath.Abs]turn.Version{e.path: earlier}))
	if r.event.moment == fileWritten {
		r.succeeded(ctx, r.turn.Keep(ctx, e.path, earlier))
		return
	}
	r.turn.Drop(e.path)
	if r.isFirst(ctx, fmt.Sprintf("%s\x00%s\x00%s", e.path, earlier.Content, now.Content)) {
		r.afterMade(ctx, turn.Change{Path: e.path, Tree: w.Root, Before: earlier})
	}
}
