package mypy

import (
	"maps"
	"slices"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/finding"
	"shadowlens/internal/python/mypy/plan"
	"shadowlens/internal/python/staged"
)

// outcome is all that mypy says of one side. It holds no path of any mirror, and does not change once it is filled.
type outcome struct {
	key   staged.Key
	setup string
	// linked holds the stamps of the modules that mypy read through a link, of which the key knows nothing.
	linked map[fspath.Abs]osutil.Stamp

	version              string
	messages, duplicates []message
	stopped, runsProject bool
	omitted, checked     []fspath.Abs
}

func newOutcome(s *side) *outcome {
	return &outcome{key: s.Key, setup: s.setup(), linked: map[fspath.Abs]osutil.Stamp{}}
}

// add takes in the reply to one run.
func (o *outcome) add(r reply, s *side, run plan.Run, layout staged.Layout) {
	realPath := func(path string) fspath.Abs { return fspath.FromOS(layout.Real(path)) }
	reader := messageReader{workspace: s.Snapshot, dir: run.Dir}
	earlier := map[identity]bool{}
	for _, m := range o.messages {
		earlier[identityOf(m.Finding)] = true
	}
	messages := reader.read(lists.Map(r.Messages, layout.Real), r.Stopped)
	o.messages = append(o.messages, slices.DeleteFunc(messages, func(m message) bool { return earlier[identityOf(m.Finding)] })...)
	o.duplicates = append(o.duplicates, reader.read(lists.Map(r.Duplicates, layout.Real), false)...)
	o.version = r.Version
	o.stopped = o.stopped || r.Stopped
	o.runsProject = o.runsProject || r.RunsProject
	o.omitted = lists.Union(o.omitted, lists.Map(r.Omitted, realPath))
	o.checked = lists.Union(o.checked, slices.DeleteFunc(lists.Map(r.Checked, realPath), func(path fspath.Abs) bool {
		return !s.root().Contains(path)
	}))
	for _, path := range lists.Map(r.Read, realPath) {
		if !s.Has(path) {
			o.linked[path], _ = osutil.Stat(path) // one that is gone has the zero stamp
		}
	}
}

// holdsFor reports whether mypy would say the same of a side.
func (o *outcome) holdsFor(s *side) bool {
	return o.key == s.Key && o.setup == s.setup() && o.linksHold()
}

func (o *outcome) linksHold() bool {
	for path, was := range o.linked {
		if now, _ := osutil.Stat(path); now != was {
			return false
		}
	}
	return true
}

// has reports whether an outcome, which may be nil, has the same words anywhere in a message's file.
func (o *outcome) has(m message) bool {
	return o != nil && slices.ContainsFunc(o.messages, func(own message) bool { return own.File == m.File && own.Message == m.Message })
}

// agrees reports whether two outcomes have the same errors.
func (o *outcome) agrees(other *outcome) bool { return maps.Equal(o.errors(), other.errors()) }

func (o *outcome) errors() map[identity]bool {
	found := map[identity]bool{}
	for _, m := range o.messages {
		if m.Blocks() {
			found[identityOf(m.Finding)] = true
		}
	}
	return found
}

// identity tells a finding from the others of one side.
type identity struct {
	file    fspath.Rel
	span    finding.Range
	message string
}

func identityOf(f finding.Finding) identity { return identity{f.File, f.Range, f.Message} }
