package patch

import (
	"regexp"
	"slices"
	"strconv"
)

// The signs that start the lines of a hunk.
const (
	kept    = ' '
	removed = '-'
	added   = '+'
	marker  = '\\'
)

func hasSign(line string) bool {
	return line != "" && (line[0] == kept || line[0] == removed || line[0] == added || line[0] == marker)
}

// hunk is a piece of a file's old text, with the changes to make in it.
type hunk struct {
	// number counts from 1 among all the hunks for one path.
	number int
	lines  []hunkLine
	stated stated
	// padding is how many of the last lines are bare blank ones, which may only have separated the hunk from what follows.
	padding int
}

type hunkLine struct {
	sign byte
	// text has its terminator, unless the patch says that it has none.
	text string
}

func (h *hunk) isIdle() bool {
	return !slices.ContainsFunc(h.lines, func(l hunkLine) bool { return l.sign != kept })
}

// side returns the hunk's text without the lines of one sign: added for the old text, and removed for the new.
func (h *hunk) side(without byte) []string {
	var texts []string
	for _, l := range h.lines {
		if l.sign != without {
			texts = append(texts, l.text)
		}
	}
	return texts
}

// stated is what a hunk's header claims. Nothing in it is trusted.
type stated struct {
	// numbered is false for a bare "@@". wellFormed says that the header is exactly as git writes it.
	numbered, wellFormed bool
	// The starts count from 0. On a side with no lines, the start is the line that follows the gap.
	oldStart, oldLines int
	newStart, newLines int
}

// follows reports whether the numbers are those of a later hunk in the same file.
func (s stated) follows(previous stated) bool {
	gap := s.oldStart - previous.oldStart - previous.oldLines
	return s.numbered && gap > 0 && gap == s.newStart-previous.newStart-previous.newLines
}

var (
	hunkHeader    = regexp.MustCompile(`^@@\s*-(\d{1,9})(?:,\s*(\d{1,9}))?\s*\+(\d{1,9})(?:,\s*(\d{1,9}))?`)
	gitHunkHeader = regexp.MustCompile(`^@@ -[\d,]+ \+[\d,]+ @@`)
)

func parseHunkHeader(line string) stated {
	match := hunkHeader.FindStringSubmatch(line)
	if match == nil {
		return stated{}
	}
	s := stated{numbered: true, wellFormed: gitHunkHeader.MatchString(line)}
	s.oldStart, s.oldLines = parseRange(match[1], match[2])
	s.newStart, s.newLines = parseRange(match[3], match[4])
	return s
}

// parseRange reads digits that hunkHeader matched, so they are in range.
func parseRange(first, count string) (start, lines int) {
	start, _ = strconv.Atoi(first)
	lines = 1
	if count != "" {
		lines, _ = strconv.Atoi(count)
	}
	if lines > 0 {
		start = max(start-1, 0)
	}
	return start, lines
}
