package patch

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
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

// clearlyNearer is how many times farther from the stated line the second-best place must be. Numbers that are about as
// wrong for one place as for another break no tie.
const clearlyNearer = 4

// choose picks among the places where a hunk's text occurs.
func (p *placer) choose(h *hunk, starts []int) (int, error) {
	distance := func(at int) int { return max(at-h.stated.oldStart, h.stated.oldStart-at) }
	i, _ := slices.BinarySearch(starts, h.stated.oldStart)
	near := slices.Clone(starts[max(i-2, 0):min(i+2, len(starts))])
	slices.SortFunc(near, func(a, b int) int { return cmp.Compare(distance(a), distance(b)) })
	if len(near) > 1 && (!h.stated.numbered || distance(near[1]) < clearlyNearer*distance(near[0])) {
		return 0, p.fail(h, "the hunk fits in %d places, such as lines %d and %d (`%s`); add context or correct the line numbers",
			len(starts), min(near[0], near[1])+1, max(near[0], near[1])+1, withoutEnding(p.lines[near[0]]))
	}
	if h.stated.numbered && near[0] != h.stated.oldStart {
		p.repaired(h, "the line number is wrong, so the hunk was placed by its text")
	}
	return near[0], nil
}

// nearest describes the first difference at the place where a run of lines comes closest to fitting. what names the run.
func nearest(lines, run []string, hint int, what string) string {
	return difference(lines, run, bestAlignment(lines, run, hint), what)
}

// difference describes the first line of a run that differs from the file, if the run starts at a given line.
// Trailing white space counts only if nothing else differs.
func difference(lines, run []string, start int, what string) string {
	if len(lines) == 0 {
		return fmt.Sprintf("the file is empty or new, but %s expects `%s`", what, withoutEnding(run[0]))
	}
	for _, key := range []func(string) string{withoutTrailingSpace, withoutEnding} {
		for i, want := range run {
			switch at := start + i; {
			case at < 0:
				return fmt.Sprintf("the file starts with `%s`, but %s expects `%s` above that",
					withoutEnding(lines[0]), what, withoutEnding(want))
			case at >= len(lines):
				return fmt.Sprintf("the file ends with `%s` on line %d, but %s goes on with `%s`",
					withoutEnding(lines[len(lines)-1]), len(lines), what, withoutEnding(want))
			case key(lines[at]) != key(want):
				return fmt.Sprintf("at the nearest text, line %d is `%s` but %s has `%s`",
					at+1, withoutEnding(lines[at]), what, withoutEnding(want))
			}
		}
	}
	return fmt.Sprintf("the nearest text, `%s` on line %d, differs in its place or its final newline", withoutEnding(lines[start]), start+1)
}

// bestAlignment returns the start, perhaps outside the file, at which most lines of run agree but for indentation. If no line
// does, it goes by the one that looks most alike.
func bestAlignment(lines, run []string, hint int) int {
	const commonplace = 64 // A line that occurs more often says little, and would make the count quadratic.
	places := map[string][]int{}
	for at, line := range lines {
		places[strings.TrimSpace(line)] = append(places[strings.TrimSpace(line)], at)
	}
	scores := map[int]int{}
	for i, line := range run {
		if key := strings.TrimSpace(line); key != "" && len(places[key]) <= commonplace {
			for _, at := range places[key] {
				scores[at-i]++
			}
		}
	}
	if len(scores) == 0 {
		i := max(0, slices.IndexFunc(run, func(line string) bool { return strings.TrimSpace(line) != "" }))
		for at, line := range lines {
			scores[at-i] = likeness(strings.TrimSpace(line), strings.TrimSpace(run[i]))
		}
	}
	best, bestScore := 0, -1
	for start, score := range scores {
		if cmp.Or(cmp.Compare(score, bestScore), cmp.Compare(max(best-hint, hint-best), max(start-hint, hint-start)), best-start) > 0 {
			best, bestScore = start, score
		}
	}
	return best
}

// likeness counts the bytes that two lines share at their starts and ends.
func likeness(a, b string) int {
	shorter := min(len(a), len(b))
	head := 0
	tail := 0
	for head < shorter && a[head] == b[head] {
		head++
	}
	for head+tail < shorter && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	return head + tail
}
