package patch

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"shadowlens/internal/base/text"
)

// update is an envelope's `Update File`. It lands where Codex would put it, even where a diff would be called ambiguous,
// because the answer is only of use if it is about the file that Codex goes on to write.
type update struct{ chunks []chunk }

type chunk struct {
	hunk

	// anchor is a line below which the search starts, or "".
	anchor string
	atEnd  bool
}

func (u update) reversed() (step, string) {
	var undo update
	appended := chunk{atEnd: true}
	for _, c := range u.chunks {
		switch back := c.reversed(); {
		case len(c.side(added)) == 0:
			appended.number = c.number
			appended.lines = append(appended.lines, back.lines...)
		case strings.TrimSpace(strings.Join(c.side(removed), "")) == "":
			return nil, fmt.Sprintf("hunk %d leaves no text, so nothing says where its lines stood", c.number)
		default:
			undo.chunks = append(undo.chunks, chunk{*back, c.anchor, c.atEnd})
		}
	}
	if len(appended.lines) > 0 {
		for i := range undo.chunks {
			undo.chunks[i].atEnd = false
		}
		undo.chunks = append(undo.chunks, appended)
	}
	return undo, ""
}

func (u update) apply(in *draftFile) (string, error) {
	if !in.exists {
		return "", in.missing("`Update File`")
	}
	s := newSeeker(newPlacer(in.path, text.Lines(terminated(in.text)), in.repairs))
	var all []replacement
	for i := range u.chunks {
		c := &u.chunks[i]
		at, lines, err := s.place(c)
		if err != nil {
			return "", err
		}
		runs, _ := s.replacements(&c.hunk, at, lines)
		all = append(all, runs...)
	}
	slices.SortStableFunc(all, func(a, b replacement) int { return a.start - b.start })
	var result []string
	next := 0
	for _, r := range all {
		if r.start < next {
			return "", s.fail(r.hunk, "another hunk changes the same place, at line %d; merge the two", r.start+1)
		}
		result = append(append(result, s.lines[next:r.start]...), r.lines...)
		next = r.end
	}
	return strings.Join(append(result, s.lines[next:]...), ""), nil
}

// seeker places chunks with a cursor that only moves down the file.
type seeker struct {
	*placer

	cursor int
	// passes are tried in order, and each forgives more than the one before.
	passes []pass
}

type pass struct {
	lineIndex

	ignores string
}

func newSeeker(p *placer) *seeker {
	by := func(key func(string) string, ignores string) pass {
		return pass{lineIndex{lines: p.lines, key: key}, ignores}
	}
	return &seeker{placer: p, passes: []pass{
		by(withoutEnding, ""),
		by(func(line string) string { return strings.TrimRightFunc(line, unicode.IsSpace) }, "trailing white space"),
		by(strings.TrimSpace, "indentation"),
		by(func(line string) string { return strings.Map(plainPunctuation, strings.TrimSpace(line)) }, "typographic punctuation"),
	}}
}

func plainPunctuation(r rune) rune {
	switch {
	case '\u2010' <= r && r <= '\u2015', r == '\u2212':
		return '-'
	case '\u2018' <= r && r <= '\u201b':
		return '\''
	case '\u201c' <= r && r <= '\u201f':
		return '"'
	case '\u2002' <= r && r <= '\u200a', strings.ContainsRune("\u00a0\u202f\u205f\u3000", r):
		return ' '
	}
	return r
}

// place returns the line at which a chunk starts, and those of its lines that apply there.
func (s *seeker) place(c *chunk) (int, []hunkLine, error) {
	if c.anchor != "" {
		at, ok := s.seek(c, []string{c.anchor}, false, "the `@@` line")
		if !ok {
			return 0, nil, s.miss(c, []string{c.anchor}, "the `@@` line")
		}
		s.cursor = at + 1
	}
	old := c.side(added)
	lines := c.lines
	if len(old) == 0 {
		if c.anchor != "" {
			s.repaired(&c.hunk, "the hunk has no context, so Codex adds it at the end of the file and not below its `@@` line")
		}
		return len(s.lines), lines, nil
	}
	at, ok := s.seek(c, old, c.atEnd, "the hunk")
	if !ok && old[len(old)-1] == "\n" {
		old = old[:len(old)-1]
		lines = withoutLastBlank(lines)
		at, ok = s.seek(c, old, c.atEnd, "the hunk")
	}
	if !ok {
		return 0, nil, s.miss(c, old, "the hunk")
	}
	s.cursor = at + len(old)
	return at, lines, nil
}

// withoutLastBlank drops the blank line that ends the old side, and the one that ends the new side if there is one.
func withoutLastBlank(lines []hunkLine) []hunkLine {
	lines = slices.Clone(lines)
	for _, side := range []struct{ own, other byte }{{removed, added}, {added, removed}} {
		i := len(lines) - 1
		for i >= 0 && lines[i].sign == side.other {
			i--
		}
		switch {
		case i < 0 || lines[i].text != "\n":
		case lines[i].sign == kept:
			lines[i].sign = side.other
		default:
			lines = slices.Delete(lines, i, i+1)
		}
	}
	return lines
}

// seek returns the first place, from the cursor on, that the strictest possible pass finds for a run of lines.
func (s *seeker) seek(c *chunk, run []string, atEnd bool, what string) (int, bool) {
	if len(run) == 0 {
		return s.cursor, true
	}
	for i := range s.passes {
		var starts []int
		if pass, last := &s.passes[i], len(s.lines)-len(run); !atEnd {
			starts = pass.find(run)
			first, _ := slices.BinarySearch(starts, s.cursor)
			starts = starts[first:]
		} else if last >= 0 && pass.matchesAt(run, last) {
			starts = []int{last}
		}
		if len(starts) == 0 {
			continue
		}
		if i > 0 {
			s.repaired(&c.hunk, what+" differs from the file in "+s.passes[i].ignores+", which Codex ignores")
		}
		if len(starts) > 1 {
			s.repaired(&c.hunk, what+" fits in several places, and the first was taken, as Codex does")
		}
		return starts[0], true
	}
	return 0, false
}

func (s *seeker) miss(c *chunk, run []string, what string) error {
	switch starts := s.passes[len(s.passes)-1].find(run); {
	case len(starts) == 0:
		return s.fail(&c.hunk, "%s does not fit: %s; read the file again and redo the hunk", what, nearest(s.lines, run, s.cursor, what))
	case starts[len(starts)-1] >= s.cursor:
		return s.fail(&c.hunk, "the hunk fits at line %d, but is marked `%s` and the file ends with `%s`",
			starts[len(starts)-1]+1, endOfFile, withoutEnding(s.lines[len(s.lines)-1]))
	default:
		return s.fail(&c.hunk, "%s fits at line %d (`%s`), but Codex searches only below line %d; "+
			"put the hunks in the file's order, and do not repeat the `@@` line in its hunk",
			what, starts[0]+1, withoutEnding(s.lines[starts[0]]), s.cursor)
	}
}
