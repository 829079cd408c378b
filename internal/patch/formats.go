package patch

import (
	"strings"

	"shadowlens/internal/base/text"
)

// parseText reads the input in the format that shows first, since each may hold the markers of another as a file's text.
func parseText(d *Draft, input string, options Options) error {
	p := &parser{draft: d, exists: options.Exists, lines: text.Lines(input), hunkCounts: map[string]int{}}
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
			return p.readBlocks()
		}
	}
	return p.readUnified()
}

func (p *parser) startsDiff(i int) bool {
	return isGitHeader(p.line(i)) || p.isMarkerPair(i) || mailStart.MatchString(p.line(i))
}

// skipProse passes over one line between envelopes or blocks, unless that would lose a part of the patch.
func (p *parser) skipProse() error {
	if line := p.line(p.at); p.startsDiff(p.at) || strayHeader.MatchString(line) || unsupportedBecause(line) != "" {
		return p.errorHere("", "this looks like part of a patch, but is outside any envelope or block; "+oneFormat)
	}
	p.at++
	return nil
}

const oneFormat = "send the whole patch in one format"
