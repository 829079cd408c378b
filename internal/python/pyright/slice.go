package pyright

import (
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/check"
	"shadowlens/internal/finding"
	"shadowlens/internal/python/pyright/outline"
)

// slice is a file to check, without the bodies of some of its functions.
type slice struct {
	path    fspath.Abs
	blanked []outline.Function
}

// isBlanked reports whether a line lies in a blanked function, whose findings mean nothing.
func (s slice) isBlanked(line int) bool {
	_, inside := slices.BinarySearchFunc(s.blanked, line, compareToLine)
	return inside
}

func compareToLine(f outline.Function, line int) int {
	switch {
	case f.LastLine < line:
		return -1
	case f.FirstLine > line:
		return 1
	}
	return 0
}

// keep returns the findings that stand outside the blanked functions.
func (s slice) keep(findings []finding.Finding) []finding.Finding {
	return slices.DeleteFunc(slices.Clone(findings), func(f finding.Finding) bool { return s.isBlanked(f.Range.StartLine) })
}

// side is one side of a comparison: the slices of a view, in the command line's order.
type side struct {
	view     *view
	slices   []slice
	shortcut shortcut
}

// with returns the side with other slices.
func (s side) with(cuts []slice) side {
	s.slices = cuts
	return s
}

// without returns the side without the slices for which a test holds.
func (s side) without(test func(slice) bool) side {
	return s.with(slices.DeleteFunc(slices.Clone(s.slices), test))
}

// wholeFiles returns those of the files on which pyright reports, with nothing blanked.
func wholeFiles(v *view, paths []fspath.Abs) side {
	s := side{view: v}
	for _, path := range paths {
		if v.isReported(path) {
			s.slices = append(s.slices, slice{path: path})
		}
	}
	slices.SortFunc(s.slices, func(a, b slice) int { return v.config.Compare(a.path, b.path) })
	return s
}

func (s side) paths() []fspath.Abs {
	return lists.Map(s.slices, func(cut slice) fspath.Abs { return cut.path })
}

// hasSlicesOf reports whether two sides of one view check the same code.
func (s side) hasSlicesOf(other side) bool {
	return slices.EqualFunc(s.slices, other.slices, func(a, b slice) bool { return a.path == b.path && slices.Equal(a.blanked, b.blanked) })
}

// isUnknownTo reports whether some findings hold none of the side's files.
func (s side) isUnknownTo(known check.ByFile) bool {
	return !slices.ContainsFunc(s.slices, func(cut slice) bool { return known.Has(cut.path) })
}

func (s side) text(cut slice) string { return outline.Blank(s.view.source(cut.path), cut.blanked) }

// findingsIn returns the side's share of some findings.
func (s side) findingsIn(found check.ByFile) (all []finding.Finding) {
	for _, cut := range s.slices {
		all = append(all, cut.keep(found[cut.path])...)
	}
	return all
}

// wideLines is the size from which a side takes pyright a second or more. That pays for a second server, or for storing its findings.
const wideLines = 4000

// size estimates the work of checking the side, in lines. A blanked function still has a signature.
func (s side) size() (lines int) {
	const signatureLines = 3
	for _, cut := range s.slices {
		lines += strings.Count(s.view.files.Content(cut.path), "\n")
		for _, f := range cut.blanked {
			lines -= max(0, f.LastLine-f.FirstLine-signatureLines)
		}
	}
	return lines
}
