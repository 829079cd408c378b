package patch

import (
	"regexp"
	"slices"
	"strings"
)

// readHunks reads all the hunks under a header.
func (p *parser) readHunks(s *Section, h *header) error {
	for first := true; ; first = false {
		next := p.skipBlank(p.at)
		line := p.line(next)
		headless := first && h.hasMarkers && hasSign(line) && !p.endsHunk(next) && !p.isSignature(next)
		if !headless && (!strings.HasPrefix(line, "@@") || strings.HasPrefix(line, "@@@")) {
			return nil
		}
		// Git wants the markers, and the hunks right below them.
		if next > p.at || !h.hasMarkers {
			p.draft.gitDisagrees = true
		}
		p.hunkCounts[s.Path()]++
		k := &hunk{number: p.hunkCounts[s.Path()]}
		savedWithCRLF := strings.HasSuffix(p.lines[p.at-1], "\r\n")
		if !headless {
			k.stated = parseHunkHeader(line)
			savedWithCRLF = strings.HasSuffix(p.lines[next], "\r\n")
			p.at = next + 1
		}
		b := &body{parser: p, section: s, hunk: k, savedWithCRLF: savedWithCRLF}
		if err := b.read(); err != nil {
			return err
		}
		s.hunks = append(s.hunks, k)
	}
}

// endsHunk reports whether line i starts something else, whatever the hunk's counts say.
func (p *parser) endsHunk(i int) bool {
	line := p.line(i)
	if hasSign(line) {
		return p.looksLikeMarkers(i)
	}
	return i >= len(p.lines) || strings.HasPrefix(line, "@@") || isFence(line) || startsCommit(line) ||
		strings.HasPrefix(line, "diff -") || strings.HasPrefix(line, indexStart) || strings.HasPrefix(line, propertiesStart) ||
		unsupportedBecause(line) != "" || p.inMail && strings.HasPrefix(line, "base-commit: ")
}

// body reads the lines of one hunk.
type body struct {
	*parser
	section       *Section
	hunk          *hunk
	savedWithCRLF bool
}

func (b *body) repaired(fault string) { b.draft.repairs.add(b.section.Path(), b.hunk.number, fault) }

func (b *body) read() error {
	end, counted := b.countedEnd()
	if !counted {
		end = b.looseEnd()
	}
	for ; b.at < end; b.at++ {
		b.addLine(counted)
	}
	k := b.hunk
	switch {
	case len(k.lines) == 0 && !counted:
		return &Error{File: b.section.Path(), Hunk: k.number, Reason: "the hunk has no lines; complete it or remove its `@@` line"}
	case !k.stated.numbered:
		b.repaired("the header has no line numbers, so the hunk was placed by its text")
	case k.stated.oldLines != len(k.side(added)) || k.stated.newLines != len(k.side(removed)):
		b.repaired("the line counts are wrong, and were taken from the lines themselves")
	case !k.stated.wellFormed:
		b.repaired("the `@@` line is malformed, and was rewritten")
	}
	if k.isIdle() {
		b.repaired("the hunk changes nothing, and was left out")
	}
	if next := b.skipBlank(end); (!counted || next == end) && !b.endsHunk(next) && !b.isSignature(next) {
		b.repaired("the text after the hunk was taken for prose, and was left out")
	}
	return nil
}

// countedEnd finds where the header's counts end the hunk. It fails unless they fit the lines and leave none behind.
func (b *body) countedEnd() (end int, ok bool) {
	oldLeft, newLeft := b.hunk.stated.oldLines, b.hunk.stated.newLines
	for end = b.at; oldLeft > 0 || newLeft > 0; end++ {
		line := b.line(end)
		if end >= len(b.lines) || line != "" && !hasSign(line) || b.overrunsAt(end) {
			return 0, false
		}
		if line == "" || line[0] == kept || line[0] == removed {
			oldLeft--
		}
		if line == "" || line[0] == kept || line[0] == added {
			newLeft--
		}
	}
	if strings.HasPrefix(b.line(end), string(marker)) {
		end++
	}
	return end, b.hunk.stated.numbered && oldLeft == 0 && newLeft == 0 && !b.continuesAt(end)
}

// overrunsAt reports whether counts that are too high have reached the next file's markers, and not a removed "-- x" above
// an added "++ y". They have if the two lines name a file of the workspace, and the hunk below cannot be a diff tool's next.
func (b *body) overrunsAt(i int) bool {
	if !b.isMarkerPair(i) {
		return false
	}
	below := b.line(b.skipBlank(i + 2))
	if !strings.HasPrefix(below, "@@") {
		return false
	}
	markers := b.markersAt(i)
	if markers.old != devNull && !b.has(b.resolve(markers, false).old) {
		return false
	}
	// Only a tool that writes no context ends a hunk with a change before the file ends.
	hasContext := slices.ContainsFunc(b.lines[b.at:i], func(line string) bool { return line[0] == kept })
	return hasContext || !parseHunkHeader(below).follows(b.hunk.stated)
}

// continuesAt reports whether lines that the counts left behind belong to the hunk.
func (b *body) continuesAt(end int) bool {
	next := b.skipBlank(end)
	if b.endsHunk(next) || b.isSignature(next) {
		return false
	}
	signed := hasSign(b.line(next))
	if signed && next == end {
		return true
	}
	// Below a blank line, a Markdown list is prose unless context goes with it.
	for i := next; !b.endsHunk(i); i++ {
		if line := b.line(i); looksChanged(line) || signed && !isRule(b.line(next)) && strings.HasPrefix(line, " ") {
			return true
		}
	}
	return false
}

func isRule(line string) bool { return strings.TrimSpace(line) == "---" }

// prose matches a sentence, or what closes a wrapper around the patch.
var prose = regexp.MustCompile(`^([\p{Lu}*][^=]* [^=]*[.:!?*]|</\w+>|EOF|\*\*\* End Patch)\s*$`)

// looseEnd finds the end of a hunk by its lines alone. A line without a sign is kept as context unless it reads as prose and no
// change follows it: context must match the file, so keeping too much gives an error, where keeping too little gives a wrong patch.
func (b *body) looseEnd() int {
	end := b.at
	proseAt := -1
	for ; !b.endsHunk(end) && !b.isSignature(end); end++ {
		switch line := b.line(end); {
		case looksChanged(line):
			proseAt = -1
		case proseAt < 0 && prose.MatchString(line):
			proseAt = end
		}
	}
	if proseAt >= 0 {
		end = proseAt
	}
	for end > b.at && b.line(end-1) == "" {
		end--
	}
	return end
}

// addLine appends the current line to the hunk.
func (b *body) addLine(counted bool) {
	k := b.hunk
	bare := b.line(b.at)
	line := strings.TrimSuffix(b.lines[b.at], "\n") + "\n"
	if b.savedWithCRLF {
		b.draft.gitDisagrees = true
		line = bare + "\n"
	}
	switch {
	case bare == "" && (b.section.OldPath == "" || b.section.NewPath == ""):
		b.repaired("a blank line has no sign, and was given the sign of the others")
		sign := byte(added)
		if b.section.NewPath == "" {
			sign = removed
		}
		k.lines = append(k.lines, hunkLine{sign, line})
	case bare == "":
		b.repaired("a blank context line lacks its leading space, which was added")
		k.lines = append(k.lines, hunkLine{kept, line})
		if counted {
			k.padding++
		}
	case bare[0] == marker && len(k.lines) > 0 && (strings.HasPrefix(bare, `\ `) || strings.HasPrefix(bare, `\No newline`)):
		if bare != noNewline {
			b.draft.gitDisagrees = true
		}
		last := &k.lines[len(k.lines)-1]
		last.text = strings.TrimSuffix(last.text, "\n")
	case hasSign(bare) && bare[0] != marker:
		k.lines = append(k.lines, hunkLine{line[0], line[1:]})
		k.padding = 0
	default:
		b.repaired("a context line lacks its leading space, which was added")
		k.lines = append(k.lines, hunkLine{kept, line})
		k.padding = 0
	}
}
