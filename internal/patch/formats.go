package patch

import (
	"strings"

	"shadowlens/internal/base/text"
)

// parseText reads the input in the format that shows first, since each may hold the markers of another as a file's text.
func parseText(d *Draft, input string, options Options) error {
	p := newParser(d, text.Lines(input), options)
	for i := 0; i < len(p.lines) && !p.startsDiff(i); i++ {
		isEnvelope := strings.TrimSpace(p.line(i)) == beginPatch
		isBlock := searchMarker.MatchString(p.line(i))
		switch {
		case isEnvelope && d.strict:
			return strictError("", 0, "Codex envelopes")
		case isBlock && d.strict:
			return strictError("", 0, "search/replace blocks")
		case isEnvelope:
			return p.readEnvelopes(options)
		case isBlock:
			return p.readRooted(p.readBlocks, options)
		}
	}
	p.trees = p.findTrees()
	return p.readRooted(p.readUnified, options)
}

// readRooted reads a format whose names must be compared as they were written, and only then starts them at the root.
func (p *parser) readRooted(read func() error, options Options) error {
	err := read()
	for _, s := range p.draft.Sections() {
		s.MapPaths(options.rootedPath)
	}
	return err
}

func (p *parser) startsDiff(i int) bool {
	return p.startsSection(i) || mailStart.MatchString(p.line(i))
}

func (p *parser) startsEdit(i int) bool {
	return p.startsSection(i) || strings.TrimSpace(p.line(i)) == beginPatch || searchMarker.MatchString(p.line(i))
}

const oneFormat = "send the whole patch in one format"
