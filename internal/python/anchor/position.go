package anchor

import (
	"cmp"
	"slices"
	"sort"
	"unicode/utf8"

	"shadowlens/internal/finding"
)

// position says where a token is in the source, and in the statements.
type position struct {
	start, end       point
	statement, token int
}

// point counts lines and code points from 1, as a finding does.
type point struct{ line, column int }

func (p point) compare(other point) int { return cmp.Or(p.line-other.line, p.column-other.column) }

// locateTokens fills in the positions, in one pass over the source.
func (f *file) locateTokens(source string) {
	for statement, c := range f.code {
		for token := range c.tokens {
			f.positions = append(f.positions, position{statement: statement, token: token})
		}
	}
	offset := func(p position) int { return f.code[p.statement].tokens[p.token].Offset }
	slices.SortFunc(f.positions, func(a, b position) int { return offset(a) - offset(b) })

	at := point{1, 1}
	reached := 0
	advance := func(line, to int) point {
		if line > at.line {
			at = point{line, 1}
			reached = f.starts[line-1]
		}
		at.column += utf8.RuneCountInString(source[reached:to])
		reached = to
		return at
	}
	for i, p := range f.positions {
		t := f.code[p.statement].tokens[p.token]
		f.positions[i].start = advance(t.Line, t.Offset)
		f.positions[i].end = advance(f.lineAt(t.End()-1), t.End())
	}
}

// marked returns the first and the last token in a range. If there is none, first is the token before it on its line,
// or else the one after it.
func (f *file) marked(r finding.Range) (first, last position, found bool) {
	start, end := point{r.StartLine, r.StartColumn}, point{r.EndLine, r.EndColumn}
	i := sort.Search(len(f.positions), func(i int) bool { return f.positions[i].end.compare(start) > 0 })
	j := sort.Search(len(f.positions), func(j int) bool { return f.positions[j].start.compare(end) >= 0 })
	if i < j {
		return f.positions[i], f.positions[j-1], true
	}
	if i == len(f.positions) || i > 0 && f.positions[i-1].end.line == r.StartLine {
		i--
	}
	return f.positions[i], position{}, false
}
