//go:build !linux && !darwin

package osutil

import (
	"errors"
	"io/fs"
	"os"

	"shadowlens/internal/base/fspath"
)

func clone(*os.File, fspath.Abs, fs.FileMode) error { return errors.ErrUnsupported }
