//go:build !linux && !darwin

package replica

import (
	"errors"
	"io/fs"
	"os"
)

func clone(*os.File, string, fs.FileMode) error { return errors.ErrUnsupported }
