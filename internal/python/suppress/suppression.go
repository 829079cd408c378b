// Package suppress finds the ways in which a patch silences a checker: comments that it adds or widens, and changes to
// the checkers' configuration or baseline.
// It reads only the patch, so it cannot tell whether a suppression hides anything.
package suppress

import (
	"cmp"
	"slices"
	"strings"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/text"
	"shadowlens/internal/patch"
)

// Added returns the suppressions that changes add, in order of file and line, and not redacted.
func Added(changes []patch.Change) []api.Suppression {
	var found []api.Suppression
	var files []*revision
	for _, change := range changes {
		found = append(found, configSuppressions(change)...)
		found = append(found, baselineSuppressions(change)...)
		files = append(files, newRevision(change))
	}
	for _, file := range files {
		file.pairInPlace()
	}
	pairMoved(files)
	for _, file := range files {
		file.pairEdited()
		for _, c := range file.after {
			if !c.paired {
				found = append(found, api.Suppression{File: file.path, Line: c.line, Text: c.text})
			}
		}
	}
	slices.SortStableFunc(found, func(a, b api.Suppression) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	return found
}

// revision holds the suppressing comments of one file, before and after a patch.
type revision struct {
	path          fspath.Rel
	before, after []*comment
	// oldLines and newLines have no indentation, so that a re-indented line counts as unchanged.
	oldLines, newLines []string
	hunks              []text.Hunk
}

func newRevision(change patch.Change) *revision {
	r := &revision{path: change.NewPath}
	if !change.Copy {
		r.before, r.oldLines = read(change.OldPath, change.Old)
	}
	r.after, r.newLines = read(change.NewPath, change.New)
	if len(r.before) > 0 && len(r.after) > 0 {
		r.hunks = text.Compare(r.oldLines, r.newLines)
	}
	return r
}

func read(name fspath.Rel, content []byte) (comments []*comment, lines []string) {
	if ext := name.Ext(); ext != ".py" && ext != ".pyi" && ext != ".pyw" {
		return nil, nil
	}
	source := text.Source(content)
	if !mayHoldDirective.MatchString(source) {
		return nil, nil
	}
	lines = text.PythonLines(source)
	for i, line := range lines {
		lines[i] = strings.TrimSpace(line)
	}
	return suppressingComments(source), lines
}

// pairInPlace pairs the comments of the lines that the patch leaves alone.
func (r *revision) pairInPlace() {
	old := map[int]*comment{}
	for _, c := range r.before {
		old[c.line] = c
	}
	next, shift := 0, 0
	for _, c := range r.after {
		for ; next < len(r.hunks) && r.hunks[next].NewStart+r.hunks[next].NewLines < c.line; next++ {
			shift += r.hunks[next].OldLines - r.hunks[next].NewLines
		}
		if was := old[c.line+shift]; was != nil && (next == len(r.hunks) || c.line <= r.hunks[next].NewStart) {
			c.pairWith(was)
		}
	}
}

// pairMoved pairs comments that stand beside the same code, in any file. One that covers a whole file cannot leave it.
func pairMoved(files []*revision) {
	type place struct {
		file *revision
		code string
	}
	placeOf := func(file *revision, c *comment) place {
		if c.code == "" || c.coversFile() {
			return place{file, c.code}
		}
		return place{nil, c.code}
	}
	left := map[place][]*comment{}
	for _, file := range files {
		for _, c := range unpaired(file.before) {
			left[placeOf(file, c)] = append(left[placeOf(file, c)], c)
		}
	}
	for _, file := range files {
		for _, c := range unpaired(file.after) {
			left[placeOf(file, c)] = c.pairWithAny(left[placeOf(file, c)])
		}
	}
}

// pairEdited pairs comments within each hunk. A line whose code is on both sides was not edited: it gained or lost its comment.
func (r *revision) pairEdited() {
	before, after := unpaired(r.before), unpaired(r.after)
	for _, hunk := range r.hunks {
		left := edited(before, hunk.OldStart, hunk.OldLines, r.newLines[hunk.NewStart:][:hunk.NewLines])
		for _, c := range edited(after, hunk.NewStart, hunk.NewLines, r.oldLines[hunk.OldStart:][:hunk.OldLines]) {
			left = c.pairWithAny(left)
		}
	}
}

// edited returns the comments on count lines from the index start whose code is not among the other side's lines.
func edited(comments []*comment, start, count int, otherSide []string) []*comment {
	from := func(index int) int {
		i, _ := slices.BinarySearchFunc(comments, index+1, func(c *comment, line int) int { return cmp.Compare(c.line, line) })
		return i
	}
	same := map[string]bool{}
	for _, line := range otherSide {
		code, _, _ := strings.Cut(line, "#")
		same[withoutSpaces(code)] = true
	}
	return slices.DeleteFunc(slices.Clone(comments[from(start):from(start+count)]), func(c *comment) bool {
		// A formatter that wraps a line leaves its comment beside a lone bracket, which says nothing of identity.
		return c.code == "" || same[c.code] && strings.Trim(c.code, "()[]{},:") != ""
	})
}

func unpaired(comments []*comment) []*comment {
	return slices.DeleteFunc(slices.Clone(comments), func(c *comment) bool { return c.paired })
}
