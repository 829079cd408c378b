package replica

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/patch"
)

// apply makes all changes at once: every old file goes before any new one comes.
func apply(dir fspath.Abs, changes []patch.Change) error {
	for _, c := range changes {
		if err := check(dir, c); err != nil {
			return err
		}
	}
	for _, c := range changes {
		if c.OldPath != "" && !c.Copy {
			if err := os.Remove(dir.Join(c.OldPath).OS()); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return fmt.Errorf("patching the copy of %s: %w", c.OldPath, err)
			}
			// As under git apply, a directory goes with its last entry. Python would take an empty one for a package.
			for parent := c.OldPath.Dir(); parent != "."; parent = parent.Dir() {
				if os.Remove(dir.Join(parent).OS()) != nil {
					break
				}
			}
		}
	}
	for _, c := range changes {
		if c.NewPath == "" {
			continue
		}
		path := dir.Join(c.NewPath)
		mode := fs.FileMode(0o644)
		if c.NewExecutable {
			mode = 0o755
		}
		if osutil.Exists(path) {
			return &patch.Error{File: string(c.NewPath), Reason: "it exists now, and the patch creates it; make the patch again"}
		}
		if err := write(path, string(c.New), mode); err != nil {
			return fmt.Errorf("patching the copy of %s: %w", c.NewPath, err)
		}
	}
	return nil
}

// pathsOf returns the one or two paths that a change names.
func pathsOf(c patch.Change) []fspath.Rel {
	return slices.DeleteFunc([]fspath.Rel{c.OldPath, c.NewPath}, func(rel fspath.Rel) bool { return rel == "" })
}

// check refuses a change that no longer fits, or that would write outside the replica.
func check(dir fspath.Abs, c patch.Change) error {
	for _, rel := range pathsOf(c) {
		if !filepath.IsLocal(string(rel)) {
			return &patch.Error{File: string(rel), Reason: "it is not inside the workspace"}
		}
		for part := rel; part != "."; part = part.Dir() {
			if _, err := os.Readlink(dir.Join(part).OS()); err == nil {
				return &patch.Error{File: string(rel), Reason: string(part) + " is a symbolic link"}
			}
		}
	}
	if c.OldPath == "" {
		return nil
	}
	content, err := os.ReadFile(dir.Join(c.OldPath).OS())
	if err != nil {
		return &patch.Error{File: string(c.OldPath), Reason: "it is gone, unreadable or left out of the shadow copy; make the patch again"}
	}
	if !bytes.Equal(content, c.Old) {
		return &patch.Error{File: string(c.OldPath), Reason: "it has changed since the patch was checked; make the patch again"}
	}
	return nil
}
