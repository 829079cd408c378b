package toolchain

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/project"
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

func newFence(root fspath.Abs, home string) fence {
	var f fence
	if root == "" {
		return f
	}
	f.workspace, _ = os.Stat(root.OS())
	homeInfo, _ := os.Stat(home)
	for dir := range osutil.RealPath(root).Dir().Ancestors() {
		// A home under version control is not a project, nor is a shared directory such as /tmp.
		info, err := os.Stat(dir.OS())
		if err != nil || dir == fspath.Top || os.SameFile(info, homeInfo) || info.Mode()&fs.ModeSticky != 0 {
			break
		}
		if project.IsRepositoryTop(dir) || osutil.Exists(dir.Child(project.SettingsFile)) {
			f.projects = append(f.projects, info)
		}
	}
	return f
}

// workspaceOnly is the fence for a place that the administrator named, rather than one that PATH happens to list.
func (f fence) workspaceOnly() fence { return fence{workspace: f.workspace} }

// resolve returns the real path of a file, and fails if any step on the way is behind the fence.
// The end alone would not do, since whoever owns a link on the way chooses the end:
//
//	/usr/local/bin/tool -> /workspace/link -> /usr/bin/anything
//
// The path is taken as it was written, so it may be relative or hold "..".
func (f fence) resolve(path string) (fspath.Abs, error) {
	if !filepath.IsAbs(path) {
		return "", errRelative
	}
	resolved := fspath.Top
	links := 0
	for steps := strings.Split(path, "/"); len(steps) > 0; {
		next := resolved.Resolve(steps[0])
		steps = steps[1:]
		info, err := os.Lstat(next.OS())
		if err != nil {
			return "", err
		}
		if err := f.check(info); err != nil {
			return "", err
		}
		if info.Mode()&fs.ModeSymlink == 0 {
			resolved = next
			continue
		}
		links++
		if links > maxLinks {
			return "", osutil.ErrTooManyLinks
		}
		target, err := os.Readlink(next.OS())
		if err != nil {
			return "", err
		}
		if filepath.IsAbs(target) {
			resolved = fspath.Top
		}
		steps = append(strings.Split(target, "/"), steps...)
	}
	return resolved, nil
}

func (f fence) check(step fs.FileInfo) error {
	if os.SameFile(step, f.workspace) {
		return errInWorkspace
	}
	if slices.ContainsFunc(f.projects, func(dir fs.FileInfo) bool { return os.SameFile(step, dir) }) {
		return errInRepository
	}
	return nil
}

func isFenced(err error) bool {
	return errors.Is(err, errRelative) || errors.Is(err, errInWorkspace) || errors.Is(err, errInRepository)
}
