package text

import "sort"

// Hunk is a run of lines that differ, without context. Lines count from 0. On a side with no lines, the start is the line
// that follows the gap.
type Hunk struct {
	OldStart, OldLines int
	NewStart, NewLines int
}

func (h Hunk) reversed() Hunk {
	return Hunk{OldStart: h.NewStart, OldLines: h.NewLines, NewStart: h.OldStart, NewLines: h.OldLines}
}

// LineMap follows lines between two versions of a file. Lines count from 0, as PythonLines splits them.
// A nil LineMap maps every line to itself. A LineMap never changes, so it is safe for concurrent use.
type LineMap struct {
	forward, backward []Hunk
}

// NewLineMap compares two versions of a file.
func NewLineMap(before, after string) *LineMap {
	m := &LineMap{forward: Compare(PythonLines(before), PythonLines(after))}
	for _, h := range m.forward {
		m.backward = append(m.backward, h.reversed())
	}
	return m
}

// Hunks returns the differences in order. The caller must not change them.
func (m *LineMap) Hunks() []Hunk {
	if m == nil {
		return nil
	}
	return m.forward
}

// Forward says where an old line is in the new version. For a line that is not kept, it gives the first line that the hunk
// adds or, for a pure deletion, the line before (0 at the top of the file).
func (m *LineMap) Forward(oldLine int) (newLine int, kept bool) {
	return follow(m.Hunks(), oldLine)
}

// Backward says where a new line was in the old version. For a line that is not kept, it gives the first line that the hunk
// removes or, for a pure insertion, the line before (0 at the top of the file).
func (m *LineMap) Backward(newLine int) (oldLine int, kept bool) {
	if m == nil {
		return newLine, true
	}
	return follow(m.backward, newLine)
}

func follow(hunks []Hunk, line int) (int, bool) {
	started := sort.Search(len(hunks), func(i int) bool { return hunks[i].OldStart > line })
	if started == 0 {
		return line, true
	}
	h := hunks[started-1]
	switch past := line - h.OldStart - h.OldLines; {
	case past >= 0:
		return h.NewStart + h.NewLines + past, true
	case h.NewLines > 0:
		return h.NewStart, false
	default:
		return max(h.NewStart-1, 0), false
	}
}
