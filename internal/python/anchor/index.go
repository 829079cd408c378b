package anchor

import (
	"hash/crc32"
	"strconv"

	"shadowlens/internal/python/syntax"
)

// maxLinks is how many words an expression may have outside its brackets, and still be spelled out.
// Each finding on a longer chain would otherwise repeat all of the chain before it.
const maxLinks = 300

// hashBase is a large odd number.
const hashBase = 0x9E3779B97F4A7C15

// index spares each finding in a statement a walk through that statement. It is immutable.
type index struct {
	// These have an item for each token, and namesBefore one for the end too.
	operandStarts, namesBefore []int
	entries                    []entry
	// tokenOf holds the token with which each word starts.
	tokenOf []int
	// hashes holds a polynomial hash of the words before each word and the end, and powers those of hashBase.
	hashes, powers []uint64
}

// entry is the item between commas that holds a token. sign is its first "=" or ":" ahead of the token, or 0.
type entry struct{ start, sign int }

func newIndex(c *code) *index {
	x := &index{
		operandStarts: make([]int, len(c.tokens)), namesBefore: make([]int, len(c.tokens)+1), entries: make([]entry, len(c.tokens)),
		hashes: []uint64{0}, powers: []uint64{1},
	}
	// open holds the current entry of the statement, and of each bracket around the token.
	open := []entry{{}}
	for i, t := range c.tokens {
		x.operandStarts[i] = i
		if previous := c.previousLink(i); previous >= 0 {
			x.operandStarts[i] = x.operandStarts[previous]
		} else if t.IsCloser() {
			x.operandStarts[i] = c.openers[i]
		}
		x.namesBefore[i+1] = x.namesBefore[i]
		if t.Kind == syntax.Name {
			x.namesBefore[i+1]++
		}
		if word := c.wordsBefore[i]; word < c.wordsBefore[i+1] {
			x.tokenOf = append(x.tokenOf, i)
			x.hashes = append(x.hashes, x.hashes[word]*hashBase+uint64(crc32.ChecksumIEEE([]byte(c.words[word]))))
			x.powers = append(x.powers, x.powers[word]*hashBase)
		}
		current := &open[len(open)-1]
		x.entries[i] = *current
		switch {
		case t.IsOpener():
			open = append(open, entry{start: i + 1})
		case t.IsCloser():
			open = open[:len(open)-1]
		case t.Is(","):
			*current = entry{start: i + 1}
		case current.sign == 0 && (t.Is("=") || t.Is(":")):
			current.sign = i
		}
	}
	return x
}

// previousLink returns the end of the attribute, call, subscript or string that a token continues, or -1.
func (c *code) previousLink(i int) int {
	switch t := c.tokens[i]; {
	case t.IsCloser() && c.isTrailer(c.openers[i]):
		return c.openers[i] - 1
	case t.IsCloser():
		return -1
	case isText(t) && isText(c.at(i-1)):
		return i - 1
	case c.at(i-1).Is(".") && i > 1 && !c.at(i-2).Is("from"):
		return i - 2
	}
	return -1
}

// wordStart returns the first of the strings that are joined with a token, or else the token.
func (c *code) wordStart(i int) int {
	if !isText(c.tokens[i]) {
		return i
	}
	return c.index().tokenOf[c.wordsBefore[i+1]-1]
}

// abbreviation returns the first word and a hash for some tokens, if they have more than maxLinks.
func (c *code) abbreviation(start, end int) (short string, isLong bool) {
	links := 0
	for i := end - 1; i >= start && links <= maxLinks; i = c.wordStart(i) - 1 {
		if c.tokens[i].IsCloser() {
			i = c.openers[i]
		}
		links++
	}
	first, last := c.wordsBefore[start], c.wordsBefore[end]
	if links <= maxLinks || first == last {
		return "", false
	}
	x := c.index()
	return c.words[first] + " " + strconv.FormatUint(x.hashes[last]-x.hashes[first]*x.powers[last-first], 16), true
}
