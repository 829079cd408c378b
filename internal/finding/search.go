package finding

import (
	"index/suffixarray"
	"strings"
)

// maxScanned is the length up to which a statement is searched without an index.
// Each of the findings in a statement may search it, so a longer one would cost their number times its length.
const maxScanned = 1000

// holds reports whether the statement's text, with a space after it, contains some code.
func (s *statement) holds(code string) bool {
	if len(s.Text) <= maxScanned {
		return strings.Contains(s.Text+" ", code)
	}
	if s.suffixes == nil {
		s.suffixes = suffixarray.New([]byte(s.Text + " "))
	}
	return len(s.suffixes.Lookup([]byte(code), 1)) > 0
}

// placesOf returns, in order, the indexes at which the statement has a word.
func (s *statement) placesOf(word string) []int {
	if s.places == nil {
		s.places = map[string][]int{}
		for i, own := range strings.Fields(s.Text) {
			s.places[own] = append(s.places[own], i)
		}
	}
	return s.places[word]
}
