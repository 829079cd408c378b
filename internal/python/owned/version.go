package owned

import (
	"context"
	"fmt"
	"sync"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/check"
)

// Versions asks programs for their versions, and remembers each until its file changes.
// The zero value is ready, and is safe for concurrent use.
type Versions struct {
	known sync.Map // from a programFile to its version
}

type programFile struct {
	path  fspath.Abs
	stamp osutil.Stamp
}

// Of returns the number that the program prints for --version.
func (v *Versions) Of(ctx context.Context, host check.Host, p *Program) (string, error) {
	stamp, err := osutil.Stat(p.Path)
	if err != nil {
		return "", err
	}
	file := programFile{p.Path, stamp}
	if known, ok := v.known.Load(file); ok {
		return fmt.Sprint(known), nil
	}
	version, err := p.askVersion(ctx, host)
	if err == nil {
		v.known.Store(file, version)
	}
	return version, err
}
