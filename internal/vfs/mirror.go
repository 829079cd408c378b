package vfs

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/rundir"
)

// sealName is a file that only NewMirror writes. It tells a mirror from what later writes make of a deleted one.
const sealName = "seal"

// ErrDeleted says that somebody else has removed a mirror, or part of it.
var ErrDeleted = errors.New("files were deleted from the private copy")

// Mirror is a private directory that holds a set of Files under their whole absolute paths,
// so that relative paths between them, also above the workspace's root, keep their meaning.
// It is not safe for concurrent use.
type Mirror struct {
	scratch *rundir.Scratch
	held    Files
	// damage says why the mirror does not hold what it was given.
	damage error
}

// NewMirror makes an empty mirror in the runtime directory.
func NewMirror(runtimeDir string) (*Mirror, error) {
	scratch, err := rundir.NewScratch(fspath.Abs(runtimeDir), "mirror")
	if err != nil {
		return nil, err
	}
	mirror := &Mirror{scratch: scratch}
	if err := errors.Join(os.Mkdir(mirror.Path(""), 0o700), os.WriteFile(mirror.Beside(sealName), nil, 0o600)); err != nil {
		return nil, errors.Join(err, scratch.Remove())
	}
	return mirror, nil
}

// Path returns the place in the mirror of a real path.
func (m *Mirror) Path(path string) string { return m.scratch.Dir.OS() + "/fs" + path }

// Real is the inverse of Path. It also serves for a message that quotes mirrored paths.
func (m *Mirror) Real(mirrored string) string { return strings.ReplaceAll(mirrored, m.Path(""), "") }

// Beside returns a path for a file of the caller's that lives as long as the mirror, and is not part of it.
func (m *Mirror) Beside(name string) string { return filepath.Join(m.scratch.Dir.OS(), name) }

// Intact reports, at little cost, whether the mirror is still of use. One that is not must be replaced.
func (m *Mirror) Intact() bool {
	return m.damage == nil && exists(m.Path("")) && exists(m.Beside(sealName))
}

// Verify looks for every file that the mirror was given. If it fails, nothing that a checker read there can be trusted.
func (m *Mirror) Verify() error {
	whole := m.Intact()
	// Listing each directory once costs a fraction of looking up each file.
	expected := map[string]int{}
	for path := range m.held {
		if !IsDir(path) {
			expected[path[:strings.LastIndexByte(path, '/')+1]]++
		}
	}
	for dir, count := range expected {
		whole = whole && m.countHeld(dir) == count
	}
	if !whole && m.damage == nil {
		m.damage = fmt.Errorf("%w in %s; the next check makes a new one", ErrDeleted, filepath.Dir(m.scratch.Dir.OS()))
	}
	return m.damage
}

// countHeld counts the files of a real directory, named with its last slash, that the mirror was given and still has.
func (m *Mirror) countHeld(dir string) (count int) {
	opened, err := os.Open(m.Path(dir))
	if err != nil {
		return 0
	}
	defer opened.Close()
	names, _ := opened.Readdirnames(-1) // a short list makes a short count
	for _, name := range names {
		if m.held.Has(dir + name) {
			count++
		}
	}
	return count
}

func exists(path string) bool { return syscall.Access(path, 0) == nil }

// Set makes the mirror hold exactly these files. The caller must not change them afterwards.
func (m *Mirror) Set(files Files) error {
	if err := m.set(files); err != nil {
		if !m.Intact() {
			return m.Verify()
		}
		m.damage = fmt.Errorf("write the mirror: %w", err)
		return m.damage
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
