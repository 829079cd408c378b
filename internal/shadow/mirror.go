package shadow

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"shadowlens/internal/rundir"
)

// Mirror is a private directory that holds a set of Files under their whole absolute paths,
// so that relative paths between them, also above the workspace's root, keep their meaning.
// It is not safe for concurrent use.
type Mirror struct {
	scratch *rundir.Scratch
	held    Files
	damaged bool
}

// NewMirror makes an empty mirror in the runtime directory.
func NewMirror(runtimeDir string) (*Mirror, error) {
	scratch, err := rundir.NewScratch(runtimeDir, "mirror")
	if err != nil {
		return nil, err
	}
	mirror := &Mirror{scratch: scratch}
	if err := os.Mkdir(mirror.Path(""), 0o700); err != nil {
		return nil, errors.Join(err, scratch.Remove())
	}
	return mirror, nil
}

// Path returns the place in the mirror of a real path.
func (m *Mirror) Path(path string) string { return m.scratch.Dir + "/fs" + path }

// Real is the inverse of Path. It also serves for a message that quotes mirrored paths.
func (m *Mirror) Real(mirrored string) string { return strings.ReplaceAll(mirrored, m.Path(""), "") }

// Beside returns a path for a file of the caller's that lives as long as the mirror, and is not part of it.
func (m *Mirror) Beside(name string) string { return filepath.Join(m.scratch.Dir, name) }

// Intact reports whether the mirror still holds what it was last given. One that does not must be replaced.
func (m *Mirror) Intact() bool {
	_, err := os.Stat(m.Path(""))
	return err == nil && !m.damaged
}

// Set makes the mirror hold exactly these files. The caller must not change them afterwards.
func (m *Mirror) Set(files Files) error {
	if err := m.set(files); err != nil {
		m.damaged = true
		return fmt.Errorf("write the mirror: %w", err)
	}
	m.held = files
	return nil
}

func (m *Mirror) set(files Files) error {
	differing := Diff(m.held, files)
	// Removals come first, and from the leaves up, since a file may take the name of a directory.
	for _, path := range slices.Backward(differing) {
		if files.Has(path) {
			continue
		}
		// A directory that is not empty still holds a generated file.
		if err := os.Remove(m.Path(path)); err != nil && (!IsDir(path) || !errors.Is(err, fs.ErrExist)) {
			return err
		}
	}
	for _, path := range differing {
		if content, ok := files[path]; ok {
			if err := write(m.Path(path), content); err != nil {
				return err
			}
		}
	}
	return nil
}

func write(path, content string) error {
	if IsDir(path) {
		return os.MkdirAll(path, 0o700)
	}
	err := os.WriteFile(path, []byte(content), 0o600)
	if errors.Is(err, fs.ErrNotExist) {
		if err = os.MkdirAll(filepath.Dir(path), 0o700); err == nil {
			err = os.WriteFile(path, []byte(content), 0o600)
		}
	}
	return err
}

// Remove deletes the mirror.
func (m *Mirror) Remove() error { return m.scratch.Remove() }
