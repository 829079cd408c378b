package project

import (
	"io/fs"
	"os"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/patch"
)

// maxNameBytes is the longest name that common file systems take.
const maxNameBytes = 255

// CheckTarget refuses, with a *patch.PathError, a path that a patch may not touch.
// The path must have passed patch.CheckPaths. It need not exist.
func (p Project) CheckTarget(rel fspath.Rel) error {
	refuse := func(reason string) error { return &patch.PathError{Path: string(rel), Reason: reason} }
	if p.Config.IsSecret(rel.Base()) {
		return refuse("matches secret_file_patterns")
	}
	if p.Config.ExcludesFile(string(rel)) {
		return refuse("matches workspace_exclusions")
	}

	names := strings.Split(string(rel), "/")
	for depth := 1; depth < len(names); depth++ {
		if reason := p.refuseParent(fspath.Rel(strings.Join(names[:depth], "/"))); reason != "" {
			return refuse(reason)
		}
	}

	info, err := os.Lstat(p.Root.Join(rel).OS())
	switch {
	case isTooLong(rel, err):
		return refuse(tooLong)
	case err != nil:
		return nil //nolint:nilerr // the patch may create the file, and reading it reports any other fault
	case info.Mode()&fs.ModeSymlink != 0:
		return refuse("is a symbolic link")
	case !info.Mode().IsRegular():
		return refuse("is not a regular file")
	case osutil.LinkCount(info) > 1:
		return &patch.PathError{Path: string(rel), Reason: "has other hard links", HardLinked: true}
	}
	return nil
}

// refuseParent returns why no target may lie in a directory, or "".
func (p Project) refuseParent(dir fspath.Rel) string {
	path := p.Root.Join(dir)
	holds := func(name string) bool { return osutil.Exists(path.Child(name)) }
	which := "lies in " + string(dir) + ", which "

	info, err := os.Lstat(path.OS())
	exists := err == nil
	switch {
	case isTooLong(dir, err):
		return tooLong
	case !exists && p.Files.IsConfig(dir.Base()):
		return which + "would be a directory with the name of a configuration file"
	case exists && info.Mode()&fs.ModeSymlink != 0:
		return which + "is a symbolic link"
	case exists && !info.IsDir():
		return which + "is not a directory"
	case p.ExcludesDir(p.Root, dir, holds):
		return which + "is an excluded directory"
	}
	return ""
}

const tooLong = "is too long for the file system"

func isTooLong(rel fspath.Rel, statErr error) bool {
	return len(rel.Base()) > maxNameBytes || osutil.IsNameTooLong(statErr)
}

// ReadTarget reads a file that has passed CheckTarget.
func (p Project) ReadTarget(rel fspath.Rel) (patch.Original, error) {
	limit := p.Config.MaxChangedFileBytes
	content, mode, err := osutil.ReadNoFollow(p.Root.Join(rel), int64(limit))
	if err != nil {
		return patch.Original{}, err
	}
	if len(content) > limit {
		return patch.Original{}, p.Config.FileTooLarge(string(rel))
	}
	return patch.Original{Content: content, Executable: osutil.IsExecutable(mode)}, nil
}
