package redact

import (
	"fmt"
	"strings"

	"shadowlens/internal/base/lists"
)

// Pyright cuts a long string in a message and ends it with an ellipsis. In a bytes literal only its low byte is left, before the quote.
const (
	ellipsis        = "…"
	escapedEllipsis = `\x26"`
)

// minCut is the shortest start of a literal that is hidden before an ellipsis. A shorter one is mostly chance.
const minCut = 3

// spellings returns a literal as it is, and as messages quote it.
func spellings(literal string) []string {
	escaped := strings.NewReplacer(`\`, `\\`, "\n", `\n`, "\r", `\r`, "\t", `\t`).Replace(literal)
	inSingleQuotes := strings.ReplaceAll(escaped, `'`, `\'`)
	inDoubleQuotes := strings.ReplaceAll(escaped, `"`, `\"`)
	return lists.Union([]string{literal, inSingleQuotes, inDoubleQuotes, asBytes(literal)})
}

// asBytes spells a string as pyright spells the inside of a bytes literal.
func asBytes(literal string) string {
	var spelled strings.Builder
	for _, b := range []byte(literal) {
		switch {
		case b == '"':
			spelled.WriteString(`\"`)
		case b < ' ' || b > '~':
			fmt.Fprintf(&spelled, `\x%02x`, b)
		default:
			spelled.WriteByte(b)
		}
	}
	return spelled.String()
}

func findWhole(s, literal string) []span {
	var found []span
	for from := 0; ; {
		i := strings.Index(s[from:], literal)
		if i < 0 {
			return found
		}
		found = append(found, span{from + i, from + i + len(literal)})
		from += i + len(literal)
	}
}

// findCut finds the starts of literal that an ellipsis cuts short.
func findCut(s, literal string) []span {
	var found []span
	for _, mark := range []string{ellipsis, escapedEllipsis} {
		from := 0
		for _, cut := range findWhole(s, mark) {
			for n := min(len(literal), cut.start-from); n >= minCut; n-- {
				if s[cut.start-n:cut.start] == literal[:n] {
					found = append(found, span{cut.start - n, cut.start})
					break
				}
			}
			from = cut.end
		}
	}
	return found
}
