// Package testoutput recognises what went wrong, and where, in the output of test runners, compilers and linters.
package testoutput

import (
	"slices"
	"strings"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
)

const maxFailures = 200

// A reader follows the output of one family of tools.
type reader interface {
	// read reports whether the line was the reader's own, which keeps it from the readers after it.
	read(line string) bool
	// pending returns the failures that the reader has not yet listed, because later lines may add to them.
	pending() []api.TestFailure
}

// Scanner collects the failures in one command's output, in bounded memory. It is not safe for concurrent use.
type Scanner struct {
	found   *list
	readers []reader
}

// NewScanner returns a scanner for a command that ran in dir, an absolute path. It looks at files there, in Line and in Failures.
func NewScanner(dir string) *Scanner {
	files := newTree(fspath.FromOS(dir))
	found := &list{}
	return &Scanner{found: found, readers: []reader{
		&pytest{files: files, found: found},
		&python{files: files, found: found},
		&goTest{files: files, found: found},
		&cargoTest{files: files, found: found},
		&compiler{files: files, found: found},
	}}
}

// Line takes the next line of merged standard output and error, without escapes or a terminator.
func (s *Scanner) Line(line string) {
	if s.found.full() {
		return
	}
	for _, r := range s.readers {
		if r.read(line) {
			return
		}
	}
}

// Failures returns the first 200 distinct failures so far, in order. More lines may follow.
func (s *Scanner) Failures() []api.TestFailure {
	all := list{items: slices.Clone(s.found.items)}
	for _, r := range s.readers {
		all.add(r.pending()...)
	}
	return all.items
}

// list holds distinct failures, up to the limit.
type list struct{ items []api.TestFailure }

func (l *list) full() bool { return len(l.items) >= maxFailures }

func (l *list) add(failures ...api.TestFailure) {
	for _, f := range failures {
		f.Message = oneLine(f.Message)
		if !l.full() && !slices.Contains(l.items, f) {
			l.items = append(l.items, f)
		}
	}
}

// oneLine never shortens a line: the caller cuts after it has redacted, as half of a secret is not recognised.
func oneLine(message string) string {
	if end := strings.IndexAny(message, "\r\n"); end >= 0 {
		message = message[:end]
	}
	return strings.TrimSpace(message)
}
