package pyright

import (
	"slices"
	"strings"

	"shadowlens/internal/finding"
	"shadowlens/internal/python/pyright/narrow"
	"shadowlens/internal/python/pyright/outline"
)

// slice is a file to check, without the bodies of some of its functions.
type slice struct {
	path    string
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
	view   *view
	slices []slice
}

// sides cuts a scope out of the two views.
func sides(scope narrow.Scope, before, after *view) (original, patched side) {
	cut := func(v *view, pick func(narrow.Function) outline.Function) side {
		s := whole(v, scope.Files)
		for i := range s.slices {
			for _, f := range scope.Functions[s.slices[i].path] {
				if !f.Reached {
					s.slices[i].blanked = append(s.slices[i].blanked, pick(f))
				}
			}
		}
		return s
	}
	return cut(before, func(f narrow.Function) outline.Function { return f.Before }),
		cut(after, func(f narrow.Function) outline.Function { return f.After })
}

// whole returns those of the files on which pyright reports, with nothing blanked.
func whole(v *view, paths []string) side {
	s := side{view: v}
	for _, path := range v.reported(paths) {
		s.slices = append(s.slices, slice{path: path})
	}
	return s
}

func (s side) paths() []string {
	paths := make([]string, len(s.slices))
	for i, cut := range s.slices {
		paths[i] = cut.path
	}
	return paths
}

func (s side) text(cut slice) string { return outline.Blank(s.view.source(cut.path), cut.blanked) }

// of returns the side's share of some findings.
func (s side) of(found byFile) (all []finding.Finding) {
	for _, cut := range s.slices {
		all = append(all, cut.keep(found[cut.path])...)
	}
	return all
}

// size estimates the work of checking the side, in lines. A blanked function still has a signature.
func (s side) size() (lines int) {
	const signatureLines = 3
	for _, cut := range s.slices {
		lines += strings.Count(s.view.files[cut.path], "\n")
		for _, f := range cut.blanked {
			lines -= max(0, f.LastLine-f.FirstLine-signatureLines)
		}
	}
	return lines
}
