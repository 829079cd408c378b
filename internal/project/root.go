// Package project says where a workspace is, which settings hold in it, and which of its files a patch may touch.
package project

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/config"
)

// Locate returns the real path of the directory that a caller names as a root.
// The name may start with "~", or be relative to the caller's directory. The empty name is that directory.
//
// The errors of Locate and CheckRoot are whole sentences, ready to be shown.
func Locate(named string, callerDir fspath.Abs, environ []string) (fspath.Abs, error) {
	named = config.ExpandHome(named, environ)
	if !filepath.IsAbs(named) {
		// The path is not cleaned yet, since ".." after a symlink leads to the parent of its target.
		named = callerDir.OS() + string(filepath.Separator) + named
	}
	resolved, err := filepath.EvalSymlinks(named)
	root := fspath.FromOS(resolved)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", refuseRoot("The workspace root %s does not exist.", filepath.Clean(named))
	case err != nil:
		return "", refuseRoot("The workspace root cannot be used: %v.", err)
	case !osutil.IsDir(root):
		return "", refuseRoot("The workspace root %s is not a directory.", root)
	}
	return root, nil
}

// CheckRoot refuses a real directory that is too wide for a workspace, or that holds the runtime directory.
func CheckRoot(root, runtimeDir fspath.Abs, environ []string) error {
	if IsTooWide(root, environ) {
		return refuseRoot("%s is too wide for a workspace root. Name the project's own directory.", root)
	}
	if root.Contains(osutil.RealPath(runtimeDir)) {
		return refuseRoot("The workspace %s holds the runtime directory %s, where shadowlens writes. "+
			"Name the project's own directory, or set SHADOWLENS_RUNTIME_DIR to a place outside it.", root, runtimeDir)
	}
	return nil
}

// IsTooWide reports whether a real directory is the top of the file system or the user's home.
func IsTooWide(dir fspath.Abs, environ []string) bool {
	home := fspath.FromOS(config.Home(environ))
	return dir == fspath.Top || home != "" && dir == osutil.RealPath(home)
}

// RootError says why a directory cannot be a workspace.
type RootError struct{ sentence string }

func (e *RootError) Error() string { return e.sentence }

func refuseRoot(format string, args ...any) error {
	return &RootError{fmt.Sprintf(format, args...)}
}
