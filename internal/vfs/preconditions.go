package vfs

import (
	"bytes"
	"time"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
)

// Preconditions are expectations about files, which are cheap to test again and again. The zero value holds none.
type Preconditions struct {
	files map[fspath.Abs]*expectation
}

type expectation struct {
	exists, executable bool
	content            []byte
	// proof is a settled stamp under which the file was found to hold the content.
	proof *osutil.Stamp
}

// Absent expects nothing at the path, in place of any earlier expectation about it.
func (p *Preconditions) Absent(path fspath.Abs) { p.set(path, &expectation{}) }

// Holds expects the file to have this content and mode, in place of any earlier expectation about it.
func (p *Preconditions) Holds(path fspath.Abs, content []byte, executable bool) {
	p.set(path, &expectation{exists: true, executable: executable, content: content})
}

func (p *Preconditions) set(path fspath.Abs, expected *expectation) {
	if p.files == nil {
		p.files = map[fspath.Abs]*expectation{}
	}
	p.files[path] = expected
}

// Violated reports whether the disk contradicts any expectation.
func (p *Preconditions) Violated() bool {
	for path, expected := range p.files {
		if !expected.holdsAt(path) {
			return true
		}
	}
	return false
}

func (e *expectation) holdsAt(path fspath.Abs) bool {
	now := time.Now()
	current, err := osutil.Lstat(path)
	if err != nil || !e.exists {
		return (err == nil) == e.exists
	}
	if e.proof != nil && *e.proof == current {
		return true
	}
	content, mode, err := osutil.ReadNoFollow(path, int64(len(e.content)))
	if err != nil || !bytes.Equal(content, e.content) || osutil.IsExecutable(mode) != e.executable {
		return false
	}
	if current.SettledAt(now) {
		e.proof = &current
	}
	return true
}
