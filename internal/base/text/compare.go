package text

import (
	"slices"
	"sort"
	"unicode/utf8"

	"github.com/sergi/go-diff/diffmatchpatch"
)

const (
	// window is the most lines of a side that go-diff sees at once. Its time is quadratic at worst.
	// It offers a timeout, but that would make the result depend on the machine's load.
	window = 512
	// anchorRounds limits how often a stretch is split again at lines that have become unique within it.
	anchorRounds = 4
)

// Compare returns the hunks that turn one list of lines into another, in order, with a kept line between any two. The result
// depends on the lines alone, and the time is near linear. The hunks are minimal for up to 512 lines a side.
func Compare(before, after []string) []Hunk {
	var m matcher
	m.match(number(before), number(after), anchorRounds)
	m.keep(line{at: len(before)}, line{at: len(after)})
	return m.hunks
}

type line struct {
	text string
	at   int
}

func number(texts []string) []line {
	lines := make([]line, len(texts))
	for i, text := range texts {
		lines[i] = line{text, i}
	}
	return lines
}

// matcher is told the kept lines in order, and records the gaps between them.
type matcher struct {
	hunks            []Hunk
	nextOld, nextNew int
}

func (m *matcher) keep(a, b line) {
	if a.at > m.nextOld || b.at > m.nextNew {
		m.hunks = append(m.hunks, Hunk{OldStart: m.nextOld, OldLines: a.at - m.nextOld, NewStart: m.nextNew, NewLines: b.at - m.nextNew})
	}
	m.nextOld, m.nextNew = a.at+1, b.at+1
}

func (m *matcher) match(a, b []line, rounds int) {
	for len(a) > 0 && len(b) > 0 && a[0].text == b[0].text {
		m.keep(a[0], b[0])
		a, b = a[1:], b[1:]
	}
	endA, endB := len(a), len(b)
	for endA > 0 && endB > 0 && a[endA-1].text == b[endB-1].text {
		endA, endB = endA-1, endB-1
	}
	if endA > 0 && endB > 0 {
		m.matchMiddle(alsoIn(a[:endA], b[:endB]), alsoIn(b[:endB], a[:endA]), rounds)
	}
	for i := range a[endA:] {
		m.keep(a[endA+i], b[endB+i])
	}
}

// alsoIn drops the lines that the other side lacks. They cannot be kept, and in a rewrite they are nearly all.
func alsoIn(lines, other []line) []line {
	present := make(map[string]bool, len(other))
	for _, l := range other {
		present[l.text] = true
	}
	return slices.DeleteFunc(slices.Clone(lines), func(l line) bool { return !present[l.text] })
}

func (m *matcher) matchMiddle(a, b []line, rounds int) {
	var fixed []pair
	if rounds > 0 && max(len(a), len(b)) > window {
		fixed = longestIncreasing(anchors(a, b))
	}
	if len(fixed) == 0 {
		m.matchWindows(a, b)
		return
	}
	var from pair
	for _, p := range fixed {
		m.match(a[from.a:p.a], b[from.b:p.b], rounds-1)
		m.keep(a[p.a], b[p.b])
		from = pair{p.a + 1, p.b + 1}
	}
	m.match(a[from.a:], b[from.b:], rounds-1)
}

// matchWindows slides a window down both sides. It trusts only the first half of each result, since the window's edge
// distorts the rest.
func (m *matcher) matchWindows(a, b []line) {
	for len(a) > 0 && len(b) > 0 {
		last := max(len(a), len(b)) <= window
		var done pair
		for _, p := range commonLines(a[:min(window, len(a))], b[:min(window, len(b))]) {
			if !last && max(done.a, done.b) >= window/2 {
				break
			}
			m.keep(a[p.a], b[p.b])
			done = pair{p.a + 1, p.b + 1}
		}
		switch {
		case last:
			return
		case done.a > 0:
			a, b = a[done.a:], b[done.b:]
		case len(a) > len(b):
			a = a[window:]
		default:
			b = b[window:]
		}
	}
}

// pair holds the indexes of one line on both sides.
type pair struct{ a, b int }

// commonLines finds a longest common subsequence with go-diff, which sees each distinct line as one rune.
func commonLines(a, b []line) []pair {
	symbols := map[string]rune{}
	runes := func(lines []line) []rune {
		out := make([]rune, len(lines))
		for i, l := range lines {
			if symbols[l.text] == 0 {
				symbols[l.text] = rune(len(symbols) + 1)
			}
			out[i] = symbols[l.text]
		}
		return out
	}
	differ := diffmatchpatch.New()
	differ.DiffTimeout = 0
	var common []pair
	var at pair
	for _, run := range differ.DiffMainRunes(runes(a), runes(b), false) {
		n := utf8.RuneCountInString(run.Text)
		if run.Type == diffmatchpatch.DiffEqual {
			for i := range n {
				common = append(common, pair{at.a + i, at.b + i})
			}
		}
		if run.Type != diffmatchpatch.DiffInsert {
			at.a += n
		}
		if run.Type != diffmatchpatch.DiffDelete {
			at.b += n
		}
	}
	return common
}

// anchors pairs the lines that occur once on each side. A neighbour must agree too, so that one line that moved far does not
// drag the whole alignment with it.
func anchors(a, b []line) []pair {
	inA, inB := uniqueIndexes(a), uniqueIndexes(b)
	agree := func(i, j int) bool { return min(i, j) >= 0 && i < len(a) && j < len(b) && a[i].text == b[j].text }
	var pairs []pair
	for i, l := range a {
		if j, ok := inB[l.text]; ok && j >= 0 && inA[l.text] >= 0 && (agree(i-1, j-1) || agree(i+1, j+1)) {
			pairs = append(pairs, pair{i, j})
		}
	}
	return pairs
}

// uniqueIndexes maps each text to its index, or to -1 if it repeats.
func uniqueIndexes(lines []line) map[string]int {
	indexes := make(map[string]int, len(lines))
	for i, l := range lines {
		if _, seen := indexes[l.text]; seen {
			i = -1
		}
		indexes[l.text] = i
	}
	return indexes
}

// longestIncreasing picks the most pairs that are in order on both sides. They arrive in the order of side a.
func longestIncreasing(pairs []pair) []pair {
	var ends []int // ends[n] is the pair that ends the best chain of n+1
	previous := make([]int, len(pairs))
	for i, p := range pairs {
		n := sort.Search(len(ends), func(n int) bool { return pairs[ends[n]].b > p.b })
		if n > 0 {
			previous[i] = ends[n-1]
		}
		if n == len(ends) {
			ends = append(ends, i)
		}
		ends[n] = i
	}
	chain := make([]pair, len(ends))
	for n := len(ends) - 1; n >= 0; n-- {
		chain[n] = pairs[ends[n]]
		if n > 0 {
			ends[n-1] = previous[ends[n]]
		}
	}
	return chain
}
