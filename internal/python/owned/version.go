package owned

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"sync"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/base/proc"
	"shadowlens/internal/base/text"
	"shadowlens/internal/check"
)

var printedVersion = regexp.MustCompile(`\d+\.\d+[\w.+-]*`)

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

// askVersion also shows that the program starts at all.
func (p *Program) askVersion(ctx context.Context, host check.Host) (string, error) {
	command, err := p.Command(host, "--version")
	if err != nil {
		return "", err
	}
	command.Dir = Scratch(host).OS()
	result, err := proc.Run(ctx, command, p.caller.Config.SubprocessTimeout())
	if err != nil {
		return "", err
	}
	if result.Record.ExitCode != 0 {
		complaint := cmp.Or(text.LastLine(string(result.Stderr)), fmt.Sprint("status ", result.Record.ExitCode))
		reason := fmt.Sprintf("%s does not start (%s); install it again", p.caller.Root.Display(p.Path), complaint)
		return "", &check.NotRunError{Reason: reason}
	}
	return printedVersion.FindString(string(result.Stdout)), nil
}
