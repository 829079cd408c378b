package replica

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/patch"
	"shadowlens/internal/suite"
)

// OverlayIn returns what some changes to root do to the files below dir, by paths from dir.
func OverlayIn(dir, root fspath.Abs, changes []patch.Change) suite.Overlay {
	overlay := suite.Overlay{}
	set := func(path fspath.Rel, file *suite.File) {
		if rel, inside := dir.Rel(root.Join(path)); inside {
			overlay[rel] = file
		}
	}
	// Removals come first, since one change may take the path that another leaves.
	for _, c := range changes {
		if c.Vacates() {
			set(c.OldPath, nil)
		}
	}
	for _, c := range changes {
		if c.NewPath != "" {
			set(c.NewPath, &suite.File{Content: c.New, Executable: c.NewExecutable})
		}
	}
	return overlay
}

// Overlay returns the state after some changes to the root, which are not on disk.
func (r *Replica) Overlay(changes []patch.Change) suite.Overlay {
	return OverlayIn(r.top, r.root, changes)
}

// ReverseOverlay returns the state before some changes to the root, which are on disk already.
// A file that the replica leaves out is left out of that state too, and one in a linked directory stays as it is.
func (r *Replica) ReverseOverlay(changes []patch.Change) suite.Overlay {
	var reversed []patch.Change
	for _, c := range changes {
		isLeftOut := c.OldPath == c.NewPath && r.base.find(r.toReplica(r.root).Join(c.NewPath)) == nil
		if isLeftOut || r.isBehindLink(c.Path()) {
			continue
		}
		reversed = append(reversed, c.Reversed())
	}
	return r.Overlay(reversed)
}

func (r *Replica) isBehindLink(file fspath.Rel) bool {
	for dir := file.Dir(); dir != "."; dir = dir.Dir() {
		if n := r.base.find(r.toReplica(r.root).Join(dir)); n != nil && n.kind == fs.ModeSymlink {
			return true
		}
	}
	return false
}

// Lay makes the replica hold the project with one overlay, in place of the last. A kept one loses what commands have written.
func (r *Replica) Lay(ctx context.Context, overlay suite.Overlay) error {
	return r.lay(ctx, overlay, r.syncer.manifest != nil)
}

func (r *Replica) lay(ctx context.Context, overlay suite.Overlay, thorough bool) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	for file := range overlay {
		if err := r.holdOriginal(file); err != nil {
			return &patch.Error{File: string(file), Reason: err.Error()}
		}
	}
	next, err := r.withOverlay(overlay)
	if err != nil {
		return err
	}
	if thorough {
		err = r.syncer.syncAll(ctx, next)
	} else {
		err = r.syncer.syncChanges(ctx, next, r.laid)
	}
	r.laid = next
	if err != nil {
		return fmt.Errorf("patching the copy of %s: %w", r.top, err)
	}
	return nil
}

// holdOriginal reads a file that an overlay is to replace into the base, since the real one may change before it is put back.
func (r *Replica) holdOriginal(file fspath.Rel) error {
	if !filepath.IsLocal(string(file)) || file == "." {
		return errors.New("it is not inside the workspace")
	}
	path := r.toReplica(r.top).Join(file)
	n := r.base.find(path)
	if n == nil || !n.kind.IsRegular() || n.source == "" {
		return nil
	}
	content, err := r.original(path)
	if err == nil {
		*n = *textNode(string(content), n.stamp.Perm)
	}
	return err
}

// withOverlay returns the base with an overlay. All changes happen at once: every old file goes before any new one comes.
func (r *Replica) withOverlay(overlay suite.Overlay) (layout, error) {
	next := r.base
	for _, removing := range []bool{true, false} {
		for rel, file := range overlay {
			if removing != (file == nil) {
				continue
			}
			inHome, _ := r.home.Rel(r.toReplica(r.top).Join(rel))
			var err error
			if next.root, err = r.replace(r.home, next.root, string(inHome), overlayNode(file)); err != nil {
				return layout{}, &patch.Error{File: string(rel), Reason: err.Error()}
			}
		}
	}
	return next, nil
}

func overlayNode(file *suite.File) *node {
	switch {
	case file == nil:
		return nil
	case file.Executable:
		return textNode(string(file.Content), 0o755)
	}
	return textNode(string(file.Content), 0o644)
}

// replace returns a copy of the node n, which is at path, with file at rest below it. Either node may be nil, for nothing.
func (r *Replica) replace(path fspath.Abs, n *node, rest string, file *node) (*node, error) {
	isDir := n != nil && n.kind.IsDir()
	switch {
	case rest == "" && !isDir:
		return file, nil
	case file == nil && (rest == "" || n == nil || n.kind.IsRegular()): // There is no such file to remove.
		return n, nil
	case rest == "":
		return nil, errors.New(existsNow)
	case n != nil && n.kind == fs.ModeSymlink:
		return nil, fmt.Errorf("%s is a symbolic link in the shadow copy", path.Base())
	case n != nil && !isDir:
		return nil, fmt.Errorf("%s is not a directory", path.Base())
	}
	name, rest, _ := strings.Cut(rest, "/")
	child, err := r.replace(path.Child(name), n.child(name), rest, file)
	if err != nil || child == n.child(name) {
		return n, err
	}
	dir := dirNode()
	if n != nil {
		maps.Copy(dir.children, n.children)
	}
	dir.children[name] = child
	if child == nil {
		delete(dir.children, name)
	}
	// As under git apply, a directory goes with its last entry. Python would take an empty one for a package.
	if len(dir.children) == 0 && !path.Contains(r.toReplica(r.root)) {
		return nil, nil
	}
	return dir, nil
}
