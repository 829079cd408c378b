package format

import (
	"maps"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/text"
	"shadowlens/internal/finding"
	"shadowlens/internal/python/syntax"
)

// version is a file's bytes at one time, and what the formatter makes of them.
type version struct{ content, formatted string }

// readable returns the files that can be decoded and parsed.
func readable(files sources) sources {
	files = maps.Clone(files)
	maps.DeleteFunc(files, func(_ fspath.Abs, content string) bool {
		source, _, err := text.Decode([]byte(content))
		if err == nil {
			_, err = syntax.Parse(source)
		}
		return err != nil
	})
	return files
}

// review returns the findings about a patch's own lines in a file, and the file with only those rewritten.
// The past is nil if all lines are the patch's.
func review(now version, past *version) (findings []finding.Finding, fixed string) {
	source, formatted, encoding := now.decode()
	if past == nil && lineEnding(source) != lineEnding(formatted) {
		return []finding.Finding{aboutLineEndings()}, now.formatted
	}
	pieces := piecesOf(source, withEndingsOf(source, formatted))
	if past != nil {
		original, formattedOriginal, _ := past.decode()
		pieces = ownPieces(pieces, piecesOf(original, withEndingsOf(original, formattedOriginal)), text.NewLineMap(original, source))
	}

	lines := text.PythonLines(source)
	var out []string
	done := 0
	for _, p := range pieces {
		findings = append(findings, p.finding(lines))
		out = append(append(out, lines[done:p.start]...), p.new...)
		done = p.end
	}
	encoded, err := encoding.Encode(strings.Join(append(out, lines[done:]...), ""))
	if err != nil {
		return findings, now.content
	}
	return findings, string(encoded)
}

// decode leaves a text that it cannot read as it is.
func (v version) decode() (source, formatted string, encoding text.Encoding) {
	source, encoding, _ = text.Decode([]byte(v.content))
	formatted, _, _ = text.Decode([]byte(v.formatted))
	return source, formatted, encoding
}

// lineEnding returns that of a text's first line.
func lineEnding(source string) string {
	switch end := strings.IndexAny(source, "\r\n"); {
	case end < 0:
		return "\n"
	case strings.HasPrefix(source[end:], "\r\n"):
		return "\r\n"
	default:
		return source[end : end+1]
	}
}

// withEndingsOf undoes a change to the line endings of a whole file, which is no fault of a few new lines.
func withEndingsOf(source, formatted string) string {
	return strings.ReplaceAll(formatted, lineEnding(formatted), lineEnding(source))
}

// ownPieces keeps the pieces that the patch has touched, and that were formatted before it.
func ownPieces(pieces, earlier []piece, patch *text.LineMap) []piece {
	oldFaults := lists.Map(earlier, func(p piece) span { return follow(p.reach(), patch) })
	isOwn := func(p piece) bool {
		for i, old := range earlier {
			hasMoved := !p.isGap && slices.Equal(p.old, old.old)
			if hasMoved || p.isGap == old.isGap && oldFaults[i].overlaps(p.span) {
				return false
			}
		}
		return true
	}
	var own []piece
	keepsIndentation := map[int]bool{}
	for _, p := range pieces {
		if touches(patch, p.reach()) && isOwn(p) {
			own = append(own, p)
		} else if p.reindents {
			keepsIndentation[p.block] = true
		}
	}
	// A new line has to be indented as its block is.
	return slices.DeleteFunc(own, func(p piece) bool { return p.reindents && keepsIndentation[p.block] })
}

// touches reports whether the patch has written any of the lines, or has removed something from between them.
func touches(patch *text.LineMap, lines span) bool {
	return slices.ContainsFunc(patch.Hunks(), func(h text.Hunk) bool { return lines.overlaps(span{h.NewStart, h.NewStart + h.NewLines}) })
}

// follow returns the lines that stand in the place of some original ones.
func follow(lines span, patch *text.LineMap) span {
	now := lines
	for _, h := range patch.Hunks() {
		oldEnd, growth := h.OldStart+h.OldLines, h.NewLines-h.OldLines
		switch {
		case oldEnd <= lines.start:
			now.start += growth
		case h.OldStart <= lines.start:
			now.start = h.NewStart
		}
		switch {
		case oldEnd < lines.end:
			now.end += growth
		case h.OldStart < lines.end:
			now.end = h.NewStart + h.NewLines
		}
	}
	return now
}
