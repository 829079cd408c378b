package toolchain

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// maxLinks is the most symlinks that Linux follows in one path.
const maxLinks = 40

var (
	errRelative     = errors.New("it is not an absolute path")
	errInWorkspace  = errors.New("it is inside the workspace, or leads there")
	errInRepository = errors.New("it is inside the project that holds the workspace, or leads there")
)

// A fence holds the directories from which nothing may be run. They are compared by identity rather than by name,
// which would be fooled by a file system that ignores case. The zero fence refuses only relative paths.
type fence struct {
	workspace fs.FileInfo
	// projects are the repositories and projects above the workspace. Their .venv and node_modules are as much
	// in the hands of a patch's author as the workspace's own.
	projects []fs.FileInfo
}

func newFence(root, home string) fence {
	if root == "" {
		return fence{}
	}
	if abs, err := filepath.Abs(root); err == nil {
		root = abs
	}
	if resolved, err := filepath.EvalSymlinks(root); err == nil {
		root = resolved
	}
	var f fence
	f.workspace, _ = os.Stat(root)
	homeInfo, _ := os.Stat(home)
	for dir := filepath.Dir(root); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		// A home under version control is not a project, nor is a shared directory such as /tmp.
		info, err := os.Stat(dir)
		if err != nil || os.SameFile(info, homeInfo) || info.Mode()&fs.ModeSticky != 0 {
			break
		}
		if slices.ContainsFunc([]string{".git", ".hg", "pyproject.toml"}, func(marker string) bool { return holds(dir, marker) }) {
			f.projects = append(f.projects, info)
		}
	}
	return f
}

// workspaceOnly is the fence for a place that the administrator named, rather than one that PATH happens to list.
func (f fence) workspaceOnly() fence { return fence{workspace: f.workspace} }

// resolve follows path to a file, and fails if any step is behind the fence. The end alone would not do:
// whoever owns a link on the way chooses the end.
func (f fence) resolve(path string) (string, fs.FileInfo, error) {
	if !filepath.IsAbs(path) {
		return "", nil, errRelative
	}
	var info fs.FileInfo
	resolved, links := "/", 0
	for steps := strings.Split(path, "/"); len(steps) > 0; {
		next := filepath.Join(resolved, steps[0])
		steps = steps[1:]
		var err error
		if info, err = os.Lstat(next); err != nil {
			return "", nil, err
		}
		if err := f.admit(info); err != nil {
			return "", nil, err
		}
		if info.Mode()&fs.ModeSymlink == 0 {
			resolved = next
			continue
		}
		if links++; links > maxLinks {
			return "", nil, syscall.ELOOP
		}
		target, err := os.Readlink(next)
		if err != nil {
			return "", nil, err
		}
		if filepath.IsAbs(target) {
			resolved = "/"
		}
		steps = append(strings.Split(target, "/"), steps...)
	}
	return resolved, info, nil
}

func (f fence) admit(step fs.FileInfo) error {
	if os.SameFile(step, f.workspace) {
		return errInWorkspace
	}
	if slices.ContainsFunc(f.projects, func(project fs.FileInfo) bool { return os.SameFile(step, project) }) {
		return errInRepository
	}
	return nil
}

func isFenced(err error) bool {
	return errors.Is(err, errRelative) || errors.Is(err, errInWorkspace) || errors.Is(err, errInRepository)
}

func holds(dir, name string) bool {
	_, err := os.Lstat(filepath.Join(dir, name))
	return err == nil
}
