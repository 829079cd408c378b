package replica

import (
	"context"
	"crypto/sha256"
	"io/fs"
	"maps"
	"os"
	"path/filepath"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/patch"
	"shadowlens/internal/suite"
)

var _ suite.Copy = (*Replica)(nil)

type overlays struct {
	root, top, copied fspath.Abs
	files             map[fspath.Rel]suite.Hash
	originals         suite.Overlay
}

func (r *overlays) start(o Options) error {
	if o.Keep {
		r.files = map[fspath.Rel]suite.Hash{}
		err := filepath.WalkDir(r.copied.OS(), func(path string, entry fs.DirEntry, err error) error {
			if err == nil && (entry.Name() == ".git" || entry.Name() == "node_modules") {
				return fs.SkipDir
			}
			if rel, _ := r.copied.Rel(fspath.FromOS(path)); err == nil && entry.Type().IsRegular() {
				r.files[rel] = sha256.Sum256([]byte(readText(fspath.FromOS(path))))
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	r.save(r.Overlay(o.Changes))
	rel, _ := r.top.Rel(r.root)
	return apply(r.copied.Join(rel), o.Changes)
}

func (r *overlays) save(overlay suite.Overlay) {
	for rel := range overlay {
		if _, saved := r.originals[rel]; !saved {
			r.originals[rel] = nil
			if content, mode, err := osutil.ReadNoFollow(r.copied.Join(rel), 1<<30); err == nil {
				r.originals[rel] = &suite.File{Content: content, Executable: osutil.IsExecutable(mode)}
			}
		}
	}
}

// Top implements suite.Copy.
func (r *overlays) Top() (original, copied fspath.Abs) { return r.top, r.copied }

// Files implements suite.Copy.
func (r *overlays) Files() map[fspath.Rel]suite.Hash { return r.files }

// Read implements suite.Copy.
func (r *overlays) Read(file fspath.Rel) ([]byte, error) {
	if original := r.originals[file]; original != nil {
		return original.Content, nil
	}
	return osutil.ReadFile(r.copied.Join(file))
}

// Lay implements suite.Copy.
func (r *overlays) Lay(_ context.Context, overlay suite.Overlay) error {
	r.save(overlay)
	wanted := maps.Clone(r.originals)
	maps.Copy(wanted, overlay)
	var changes []patch.Change
	for rel, file := range wanted {
		if content, err := os.ReadFile(r.copied.Join(rel).OS()); err == nil {
			changes = append(changes, patch.Change{OldPath: rel, Old: content})
		}
		if file != nil {
			changes = append(changes, patch.Change{NewPath: rel, New: file.Content, NewExecutable: file.Executable})
		}
	}
	return apply(r.copied, changes)
}

// Overlay returns the state after some changes to the root, which are not on disk.
func (r *overlays) Overlay(changes []patch.Change) suite.Overlay {
	overlay := suite.Overlay{}
	for _, c := range changes {
		if c.OldPath != "" && !c.Copy {
			overlay[r.fromTop(c.OldPath)] = nil
		}
	}
	for _, c := range changes {
		if c.NewPath != "" {
			overlay[r.fromTop(c.NewPath)] = &suite.File{Content: c.New, Executable: c.NewExecutable}
		}
	}
	return overlay
}

// ReverseOverlay returns the state before some changes to the root, which are on disk already.
func (r *overlays) ReverseOverlay(changes []patch.Change) suite.Overlay {
	overlay := suite.Overlay{}
	for _, c := range changes {
		if c.NewPath != "" {
			overlay[r.fromTop(c.NewPath)] = nil
		}
	}
	for _, c := range changes {
		if c.OldPath != "" {
			overlay[r.fromTop(c.OldPath)] = &suite.File{Content: c.Old, Executable: c.OldExecutable}
		}
	}
	return overlay
}

func (r *overlays) fromTop(file fspath.Rel) fspath.Rel {
	rel, _ := r.top.Rel(r.root.Join(file))
	return rel
}
