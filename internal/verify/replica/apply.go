package replica

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"shadowlens/internal/patch"
)

// apply makes all changes at once: every old file goes before any new one comes.
func apply(dir string, changes []patch.Change) error {
	for _, c := range changes {
		if err := check(dir, c); err != nil {
			return err
		}
	}
	for _, c := range changes {
		if c.OldPath != "" && !c.Copy {
			if err := os.Remove(filepath.Join(dir, string(c.OldPath))); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return fmt.Errorf("patching the copy of %s: %w", c.OldPath, err)
			}
			// As under git apply, a directory goes with its last entry. Python would take an empty one for a package.
			for parent := filepath.Dir(string(c.OldPath)); parent != "." && os.Remove(filepath.Join(dir, parent)) == nil; {
				parent = filepath.Dir(parent)
			}
		}
	}
	for _, c := range changes {
		if c.NewPath == "" {
			continue
		}
		path, mode := filepath.Join(dir, string(c.NewPath)), fs.FileMode(0o644)
		if c.NewExecutable {
			mode = 0o755
		}
		if exists(path) {
			return &patch.Error{File: string(c.NewPath), Reason: "it exists now, and the patch creates it; make the patch again"}
		}
		if err := write(path, string(c.New), mode); err != nil {
			return fmt.Errorf("patching the copy of %s: %w", c.NewPath, err)
		}
	}
	return nil
}

// check refuses a change that no longer fits, or that would write outside the copy.
func check(dir string, c patch.Change) error {
	for _, rel := range []string{string(c.OldPath), string(c.NewPath)} {
		if rel == "" {
			continue
		}
		if !filepath.IsLocal(rel) {
			return &patch.Error{File: rel, Reason: "it is not inside the workspace"}
		}
		for part := filepath.Clean(rel); part != "."; part = filepath.Dir(part) {
			if _, err := os.Readlink(filepath.Join(dir, part)); err == nil {
				return &patch.Error{File: rel, Reason: part + " is a symbolic link"}
			}
		}
	}
	if c.OldPath == "" {
		return nil
	}
	content, err := os.ReadFile(filepath.Join(dir, string(c.OldPath)))
	if err != nil {
		return &patch.Error{File: string(c.OldPath), Reason: "it is gone, unreadable or left out of the shadow copy; make the patch again"}
	}
	if !bytes.Equal(content, c.Old) {
		return &patch.Error{File: string(c.OldPath), Reason: "it has changed since the patch was checked; make the patch again"}
	}
	return nil
}

// write makes a file and the directories above it.
func write(path, content string, mode fs.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(content), mode)
}
