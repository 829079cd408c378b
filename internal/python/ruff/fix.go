package ruff

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/text"
	"shadowlens/internal/finding"
)

// ApplyFixes returns source with the findings' safe fixes applied, and the sorted codes of the rules that were fixed.
// The findings must all be about source. A fix that would clash with an earlier one is left out whole.
func ApplyFixes(source string, findings []finding.Finding) (fixed string, codes []string) {
	body := strings.TrimPrefix(source, text.BOM) // Ruff's columns do not count it.
	r := newRepair(body)
	for _, f := range slices.SortedStableFunc(slices.Values(findings), finding.ByPosition) {
		if r.add(f.Fix) {
			codes = append(codes, f.Code)
		}
	}

	var out strings.Builder
	out.WriteString(source[:len(source)-len(body)])
	done := 0
	for _, s := range r.splices {
		out.WriteString(body[done:s.start])
		out.WriteString(s.text)
		done = s.end
	}
	out.WriteString(body[done:])
	return out.String(), lists.Union(codes)
}

// splice is an edit in byte offsets.
type splice struct {
	start, end int
	text       string
	// wholeLines is set when the edit deletes complete lines and does nothing else.
	wholeLines bool
}

// repair is a set of edits to one text that can all be made together.
type repair struct {
	// lines end with an empty one, where an edit that reaches the end of the text can end.
	lines   []string
	columns text.Columns
	// starts has each line's offset, and then the length of the text.
	starts  []int
	deleted map[int]bool
	// splices are in the order of the text.
	splices []splice
}

func newRepair(body string) *repair {
	r := &repair{lines: append(text.PythonLines(body), ""), deleted: map[int]bool{}}
	r.columns = text.NewColumns(r.lines)
	r.starts = text.LineStarts(r.lines)
	return r
}

// add takes all the edits of one fix, or none. Fixes may share an edit, such as a new import, which is then made once.
func (r *repair) add(fix []finding.Edit) bool {
	var fresh []splice
	var lines []int
	for _, edit := range fix {
		at := edit.Range
		s := splice{start: r.offset(at.StartLine, at.StartColumn), end: r.offset(at.EndLine, at.EndColumn), text: edit.Text}
		if s.start < 0 || s.end < s.start || len(fresh) > 0 && s.start < fresh[len(fresh)-1].end {
			return false
		}
		endsLine := at.EndColumn == 1 || s.end == r.starts[len(r.lines)]
		s.wholeLines = s.text == "" && s.start < s.end && at.StartColumn == 1 && endsLine
		near := r.touching(s)
		if slices.Contains(near, s) {
			continue
		}
		if slices.ContainsFunc(near, s.clashes) {
			return false
		}
		if s.wholeLines {
			first, end := at.StartLine-1, at.StartLine
			for end < len(r.lines) && r.starts[end] < s.end {
				end++
			}
			if r.emptiesBlock(first, end) {
				return false
			}
			for line := first; line < end; line++ {
				lines = append(lines, line)
			}
		}
		fresh = append(fresh, s)
	}
	for _, line := range lines {
		r.deleted[line] = true
	}
	for _, s := range fresh {
		next := sort.Search(len(r.splices), func(i int) bool { return cmp.Or(r.splices[i].start-s.start, r.splices[i].end-s.end) > 0 })
		r.splices = slices.Insert(r.splices, next, s)
	}
	return len(fix) > 0
}

// touching returns the edits so far that overlap or touch another.
func (r *repair) touching(s splice) []splice {
	first := sort.Search(len(r.splices), func(i int) bool { return r.splices[i].end >= s.start })
	end := sort.Search(len(r.splices), func(i int) bool { return r.splices[i].start > s.end })
	return r.splices[first:end]
}

// clashes reports whether two edits overlap or touch. Ruff made each in ignorance of the other, so the only neighbors
// known to combine are deletions of whole lines.
func (s splice) clashes(other splice) bool {
	if s.wholeLines && other.wholeLines {
		return s.start < other.end && other.start < s.end
	}
	return s.start <= other.end && other.start <= s.end
}

// emptiesBlock reports whether deleting lines [first, end), on top of the other deletions, leaves an indented block with no
// statement. Ruff keeps such fixes apart itself, but its JSON does not say which they are.
func (r *repair) emptiesBlock(first, end int) bool {
	depth, isCode := indentation(r.lines[first])
	if !isCode || depth == 0 {
		return false
	}
	deletedNearby := false
	survivor := func(from, step int) bool {
		for line := from; line >= 0 && line < len(r.lines); line += step {
			if other, isCode := indentation(r.lines[line]); r.deleted[line] {
				deletedNearby = true
			} else if isCode {
				return other >= depth
			}
		}
		return false
	}
	return !survivor(first-1, -1) && !survivor(end, 1) && deletedNearby
}

func indentation(line string) (depth int, isCode bool) {
	rest := strings.TrimLeft(line, " \t\f")
	return len(line) - len(rest), rest != "" && !strings.ContainsAny(rest[:1], "#\r\n")
}

// offset converts a position, or returns -1 for one that the text lacks.
func (r *repair) offset(line, column int) int {
	if line < 1 || line > len(r.lines) || column < 1 {
		return -1
	}
	if column-1 > r.columns.Convert(line-1, len(r.lines[line-1]), text.Bytes, text.CodePoints) {
		return -1
	}
	return r.starts[line-1] + r.columns.Convert(line-1, column-1, text.CodePoints, text.Bytes)
}
