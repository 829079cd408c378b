package hook

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/frontend/hook/turn"
)

// blockKey is claimed by the one stop that blocks in a turn.
const blockKey = "block"

// begin starts a turn. It checks nothing, but has pyright started while the agent thinks.
func (r *run) begin(ctx context.Context) {
	if !r.succeeded(ctx, r.turn.Reset(ctx)) {
		return
	}
	for _, dir := range r.event.dirs {
		if root := r.rootOf(dir, dir); root != "" {
			r.succeeded(ctx, r.turn.Meet(ctx, r.workspace(root).root, nil))
			r.warm(root)
		}
	}
	_ = r.turn.Prune() // the next prompt tries again
}

func (r *run) workspaceOf(path string) workspace {
	dir := filepath.Dir(path)
	return r.workspace(r.rootOf(dir, append(slices.Clone(r.event.dirs), dir)...))
}

// before checks an edit that is about to be made, which also publishes it.
func (r *run) before(ctx context.Context) {
	e := r.event.edit
	if e.path == "" {
		r.beforeEnvelope(ctx)
		return
	}
	w := r.workspaceOf(e.path)
	if !w.admits(e.path) {
		return
	}
	r.succeeded(ctx, r.turn.Meet(ctx, w.root, nil))
	if !r.event.client.hearsBeforeEdit() {
		if now, err := readVersion(e.path); r.succeeded(ctx, err) {
			r.succeeded(ctx, r.turn.Keep(ctx, e.path, now))
		}
	}
	if len(e.steps) > 0 {
		r.check(ctx, w, api.Request{Edits: e.steps})
	}
}

func (r *run) beforeEnvelope(ctx context.Context) {
	byRoot := map[string][]section{}
	for _, s := range r.event.edit.sections {
		if w := r.workspaceOf(s.paths[0]); w.admits(s.paths[0]) && w.admits(s.paths[len(s.paths)-1]) {
			byRoot[w.root] = append(byRoot[w.root], s)
		}
	}
	maps.DeleteFunc(byRoot, func(_ string, sections []section) bool { return !anyCovered(sections, r.Files) })
	roots := slices.Sorted(maps.Keys(byRoot))
	for _, root := range roots { // before any check can use up the time
		r.succeeded(ctx, r.turn.Meet(ctx, root, nil))
	}
	for _, root := range roots {
		r.check(ctx, r.workspace(root), api.Request{Patch: new(joinEnvelope(byRoot[root]))})
	}
}

// after checks what an edit really did, which with a client's loose matching need not be what it asked for.
func (r *run) after(ctx context.Context) {
	e := r.event.edit
	w := r.workspaceOf(e.path)
	if !w.admits(e.path) {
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
		r.succeeded(ctx, r.turn.Meet(ctx, w.root, nil))
		return
	}
	r.succeeded(ctx, r.turn.Meet(ctx, w.root, map[string]turn.Version{e.path: earlier}))
	if r.event.moment == fileWritten {
		r.succeeded(ctx, r.turn.Keep(ctx, e.path, earlier))
		return
	}
	r.turn.Drop(e.path)
	if earlier.Exists == now.Exists && slices.Equal(earlier.Content, now.Content) {
		return
	}
	if first, err := r.turn.Claim(ctx, e.path+"\x00"+string(earlier.Content)+"\x00"+string(now.Content)); r.succeeded(ctx, err) && first {
		r.checkApplied(ctx, w, []turn.Change{{Path: e.path, Before: earlier, After: now}})
	}
}

// stop checks all that the turn has changed, unless it has been blocked already or was broken off.
func (r *run) stop(ctx context.Context) {
	e := r.event
	if e.StopHookActive || e.LoopCount > 0 || e.Status == "aborted" || e.Status == "error" || r.turn.Claimed(blockKey) {
		_ = r.turn.Reset(ctx) // the next prompt does so too
		return
	}
	changes, err := r.turn.Changes(ctx)
	r.succeeded(ctx, err)
	byRoot, roots := map[string][]turn.Change{}, map[string]string{}
	for _, change := range changes {
		dir := filepath.Dir(change.Path)
		if _, found := roots[dir]; !found {
			roots[dir] = r.rootOf(dir, change.Tree)
		}
		byRoot[roots[dir]] = append(byRoot[roots[dir]], change)
	}
	for _, root := range slices.Sorted(maps.Keys(byRoot)) {
		r.checkApplied(ctx, r.workspace(root), byRoot[root])
	}
	if r.count == 0 {
		return
	}
	if first, err := r.turn.Claim(context.WithoutCancel(ctx), blockKey); !r.succeeded(ctx, err) || !first {
		r.count = 0 // a block that is not on record could repeat for ever
	}
}

func readVersion(path string) (turn.Version, error) {
	content, err := osutil.ReadFile(fspath.Abs(path))
	if errors.Is(err, fs.ErrNotExist) {
		return turn.Version{}, nil
	}
	return turn.Version{Exists: true, Content: content}, err
}
