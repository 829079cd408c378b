package vfs

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"shadowlens/internal/config"
	"shadowlens/internal/patch"
)

// maxReadBytes bounds a file that is read outside a scan, such as the target of an "extends".
const maxReadBytes = 64 << 20

// maxNameBytes is the longest name that common file systems take.
const maxNameBytes = 255

// LimitError reports input that is larger than a configured limit allows.
type LimitError struct {
	// Subject names what is too large.
	Subject string
	Key     string
	Limit   int64
}

func (e *LimitError) Error() string {
	return fmt.Sprintf("%s exceeds %s (%d); an administrator can raise it with SHADOWLENS_%s",
		e.Subject, e.Key, e.Limit, strings.ToUpper(e.Key))
}

var errNotRegular = errors.New("not a regular file")

// ReadFile reads a regular file of a sane size. Unlike os.ReadFile, it cannot hang on a FIFO or a device.
func ReadFile(path string) ([]byte, error) {
	content, _, err := readRegular(path, 0, maxReadBytes)
	if err == nil && len(content) > maxReadBytes {
		return nil, fmt.Errorf("%s is larger than %d bytes", path, maxReadBytes)
	}
	return content, err
}

// readRegular reads at most one byte more than limit.
func readRegular(path string, flags int, limit int64) ([]byte, fs.FileInfo, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK|flags, 0)
	if errors.Is(err, syscall.ENOTDIR) {
		return nil, nil, &fs.PathError{Op: "open", Path: path, Err: fs.ErrNotExist}
	} else if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, nil, &fs.PathError{Op: "read", Path: path, Err: errNotRegular}
	}
	content, err := io.ReadAll(io.LimitReader(file, limit+1))
	return content, info, err
}

// CheckTarget refuses, with a *patch.PathError, a relative path that a patch may not touch.
// The path must have passed patch.CheckPaths. It need not exist.
func CheckTarget(root, rel string, cfg config.Config) error {
	refuse := func(reason string) error { return &patch.PathError{Path: rel, Reason: reason} }
	if cfg.IsSecret(filepath.Base(rel)) {
		return refuse("matches secret_file_patterns")
	}
	if cfg.ExcludesFile(rel) {
		return refuse("matches workspace_exclusions")
	}
	walked := ""
	for component := range strings.SplitSeq(rel, "/") {
		walked = filepath.Join(walked, component)
		path := filepath.Join(root, walked)
		info, err := os.Lstat(path)
		exists := err == nil
		switch {
		case len(component) > maxNameBytes || errors.Is(err, syscall.ENAMETOOLONG):
			return refuse("is too long for the file system")
		case walked != rel && !exists && isKept(component) && !IsSource(component):
			return refuse("lies in " + walked + ", which would be a directory with the name of a configuration file")
		case walked == rel && exists && info.Mode()&fs.ModeSymlink != 0:
			return refuse("is a symbolic link")
		case exists && info.Mode()&fs.ModeSymlink != 0:
			return refuse("lies in " + walked + ", which is a symbolic link")
		case walked != rel && exists && !info.IsDir():
			return refuse("lies in " + walked + ", which is not a directory")
		case walked != rel && cfg.ExcludesDir(walked, holdsIn(path)):
			return refuse("lies in " + walked + ", which is an excluded directory")
		case walked == rel && exists && !info.Mode().IsRegular():
			return refuse("is not a regular file")
		case walked == rel && exists && linkCount(info) > 1:
			return refuse("has other hard links")
		}
	}
	return nil
}

// ReadTarget reads a file that has passed CheckTarget.
func ReadTarget(root, rel string, cfg config.Config) (patch.Original, error) {
	limit := int64(cfg.MaxChangedFileBytes)
	content, info, err := readRegular(filepath.Join(root, rel), syscall.O_NOFOLLOW, limit)
	if err != nil {
		return patch.Original{}, err
	}
	if int64(len(content)) > limit {
		return patch.Original{}, &LimitError{Subject: rel, Key: "max_changed_file_bytes", Limit: limit}
	}
	return patch.Original{Content: content, Executable: info.Mode()&0o100 != 0}, nil
}

func holdsIn(dir string) func(name string) bool {
	return func(name string) bool {
		_, err := os.Lstat(filepath.Join(dir, name))
		return err == nil
	}
}

func linkCount(info fs.FileInfo) uint64 {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		return uint64(stat.Nlink) //nolint:unconvert // the field is narrower on some platforms
	}
	return 1
}
