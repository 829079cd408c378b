package references

import (
	"iter"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"
)

// fewWords is how many words can be sought one by one in the time that it takes to split a text into its words.
const fewWords = 8

func isWordByte(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '_' || c >= utf8.RuneSelf
}

// occurrences yields the offsets at which a text has a whole word.
func occurrences(text, word string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for end := 0; word != ""; {
			distance := strings.Index(text[end:], word)
			if distance < 0 {
				return
			}
			start := end + distance
			end = start + len(word)
			isWhole := (start == 0 || !isWordByte(text[start-1])) && (end == len(text) || !isWordByte(text[end]))
			if isWhole && !yield(start) {
				return
			}
		}
	}
}

func hasWord(text, word string) bool {
	for range occurrences(text, word) {
		return true
	}
	return false
}

// wordsIn returns, sorted, the keys of a map that a text has as whole words.
func wordsIn[V any](text string, sought map[string]V) []string {
	present := map[string]bool{}
	if len(sought) <= fewWords {
		for word := range sought {
			if hasWord(text, word) {
				present[word] = true
			}
		}
		return slices.Sorted(maps.Keys(present))
	}
	start := 0
	for end := 0; end <= len(text); end++ {
		if end < len(text) && isWordByte(text[end]) {
			continue
		}
		if end > start {
			if _, isSought := sought[text[start:end]]; isSought {
				present[text[start:end]] = true
			}
		}
		start = end + 1
	}
	return slices.Sorted(maps.Keys(present))
}

// wordBefore returns the word that ends at an offset, or "".
func wordBefore(text string, end int) string {
	start := end
	for start > 0 && isWordByte(text[start-1]) {
		start--
	}
	return text[start:end]
}

// isListed reports whether a list of words, each with a space on both sides, has the word.
func isListed(list, word string) bool { return strings.Contains(list, " "+word+" ") }

func hasAnyWord(text string, words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return hasWord(text, word) })
}

// line is one line of a file, and the offset at which it starts.
type line struct {
	text           string
	number, offset int
}

// linesOf yields the lines of a text that starts on that line of its file, and at that offset.
func linesOf(text string, number, offset int) iter.Seq[line] {
	return func(yield func(line) bool) {
		for content := range strings.Lines(text) {
			if !yield(line{content, number, offset}) {
				return
			}
			number++
			offset += len(content)
		}
	}
}

func (l line) mark(start, end int) mark { return mark{l.number, l.offset + start, l.offset + end} }
