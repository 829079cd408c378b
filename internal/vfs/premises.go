package vfs

import (
	"bytes"
	"time"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
)

// Premises are beliefs about files, which are cheap to test again and again. The zero value holds none.
type Premises struct {
	files map[string]*premise
}

type premise struct {
	exists, executable bool
	content            []byte
	// proof is a stamp under which the file was found to hold the content.
	proof *osutil.Stamp
}

// Absent adds that nothing is at the path, in place of any earlier premise about it.
func (p *Premises) Absent(path string) { p.set(path, &premise{}) }

// Holds adds that the file has this content and mode, in place of any earlier premise about it.
func (p *Premises) Holds(path string, content []byte, executable bool) {
	p.set(path, &premise{exists: true, executable: executable, content: content})
}

func (p *Premises) set(path string, belief *premise) {
	if p.files == nil {
		p.files = map[string]*premise{}
	}
	p.files[path] = belief
}

// Broken reports whether the disk contradicts any premise.
func (p *Premises) Broken() bool {
	for path, belief := range p.files {
		if !belief.holdsAt(path) {
			return true
		}
	}
	return false
}

func (p *premise) holdsAt(path string) bool {
	now := time.Now()
	current, err := osutil.Lstat(fspath.Abs(path))
	if err != nil || !p.exists {
		return (err == nil) == p.exists
	}
	if p.proof != nil && *p.proof == current {
		return true
	}
	content, mode, err := osutil.ReadNoFollow(fspath.Abs(path), int64(len(p.content)))
	if err != nil || !bytes.Equal(content, p.content) || osutil.IsExecutable(mode) != p.executable {
		return false
	}
	if current.SettledAt(now) {
		p.proof = &current
	}
	return true
}
