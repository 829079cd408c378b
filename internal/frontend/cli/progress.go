package cli

import (
	"fmt"
	"io"
	"sync"

	"github.com/rs/zerolog"

	"shadowlens/internal/api"
	"shadowlens/internal/frontend/cli/format"
	"shadowlens/internal/frontend/summary"
)

// The line is drawn with wrapping off, so that however narrow the terminal is, erasing one row erases it all.
const (
	eraseLine = "\r\x1b[K"
	wrapOff   = "\x1b[?7l"
	wrapOn    = "\x1b[?7h"
)

// progress is a line on a terminal that each step of a validation overwrites.
type progress struct {
	mu  sync.Mutex // guards out
	out io.Writer
}

// newProgress shows nothing unless standard error is a terminal that logging leaves free.
func (a *app) newProgress() *progress {
	if !a.takesEscapes(a.Stderr) || zerolog.Level(a.logLevel) < zerolog.WarnLevel {
		return &progress{out: io.Discard}
	}
	return &progress{out: a.Stderr}
}

func (p *progress) show(step api.Progress) {
	text := format.OneLine(summary.Step(step))
	p.mu.Lock()
	defer p.mu.Unlock()
	fmt.Fprint(p.out, eraseLine+wrapOff+text+wrapOn)
}

// clear erases the line for good.
func (p *progress) clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	fmt.Fprint(p.out, eraseLine)
	p.out = io.Discard
}
