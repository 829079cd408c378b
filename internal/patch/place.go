package patch

import (
	"cmp"
	"fmt"
	"slices"
)

// placer finds where hunks belong in one file.
type placer struct {
	path    string
	lines   []string
	repairs *repairs
	// exact is tried before lenient. Neither minds line ends.
	exact, lenient lineIndex
}

func newPlacer(path string, lines []string, r *repairs) *placer {
	return &placer{
		path: path, lines: lines, repairs: r,
		exact:   lineIndex{lines: lines, key: withoutEnding},
		lenient: lineIndex{lines: lines, key: withoutTrailingSpace},
	}
}

func (p *placer) repaired(h *hunk, fault string) { p.repairs.add(p.path, h.number, fault) }

func (p *placer) fail(h *hunk, format string, args ...any) error {
	return &Error{File: p.path, Hunk: h.number, Reason: fmt.Sprintf(format, args...)}
}

// place returns the line at which a hunk starts, and those of its lines that apply there.
func (p *placer) place(h *hunk) (at int, lines []hunkLine, err error) {
	old := h.side(added)
	if len(old) == 0 {
		at, err = p.placeInsertion(h)
		return at, h.lines, err
	}
	for _, index := range []*lineIndex{&p.exact, &p.lenient} {
		for _, padding := range slices.Compact([]int{0, min(h.padding, len(old)-1)}) {
			run := old[:len(old)-padding]
			starts := []int{h.stated.oldStart}
			if !h.stated.numbered || !index.matchesAt(run, h.stated.oldStart) {
				starts = index.find(run)
			}
			if len(starts) == 0 {
				continue
			}
			if index == &p.lenient {
				p.repaired(h, "the hunk differs from the file in trailing white space, which was ignored")
			}
			at, err = p.choose(h, starts)
			return at, h.lines[:len(h.lines)-padding], err
		}
	}
	if h.isIdle() {
		return 0, nil, p.fail(h, "the hunk does not fit, and no line of it starts with `-` or `+`; "+
			"if git wrote it, leave out --word-diff and --color-words")
	}
	return 0, nil, p.fail(h, "the hunk does not fit: %s; read the file again and redo the hunk",
		nearest(p.lines, old, h.stated.oldStart, "the hunk"))
}

// placeInsertion places a hunk that has no old text, so that only its numbers can say where it goes.
func (p *placer) placeInsertion(h *hunk) (int, error) {
	switch s := h.stated; {
	case len(p.lines) == 0 && s.oldStart == 0:
		return 0, nil
	case !s.numbered || s.oldLines > 0:
		return 0, p.fail(h, "nothing says where the added lines go; add a few lines of context around them")
	case s.oldStart > len(p.lines):
		return 0, p.fail(h, "the hunk adds lines after line %d, but the file has %d; add context and correct the header",
			s.oldStart, len(p.lines))
	default:
		return s.oldStart, nil
	}
}

// minDistanceRatio is how many times farther from the stated line the second-best place must be. Numbers that are about as
// wrong for one place as for another break no tie.
const minDistanceRatio = 4

// choose picks among the places where a hunk's text occurs.
func (p *placer) choose(h *hunk, starts []int) (int, error) {
	offset := func(at int) int { return distance(at, h.stated.oldStart) }
	i, _ := slices.BinarySearch(starts, h.stated.oldStart)
	near := slices.Clone(starts[max(i-2, 0):min(i+2, len(starts))])
	slices.SortFunc(near, func(a, b int) int { return cmp.Compare(offset(a), offset(b)) })
	if len(near) > 1 && (!h.stated.numbered || offset(near[1]) < minDistanceRatio*offset(near[0])) {
		return 0, p.fail(h, "the hunk fits in %d places, such as lines %d and %d (`%s`); add context or correct the line numbers",
			len(starts), min(near[0], near[1])+1, max(near[0], near[1])+1, withoutEnding(p.lines[near[0]]))
	}
	if h.stated.numbered && near[0] != h.stated.oldStart {
		p.repaired(h, "the line number is wrong, so the hunk was placed by its text")
	}
	return near[0], nil
}
