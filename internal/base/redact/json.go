package redact

import (
	"fmt"
	"unicode"
	"unicode/utf8"
)

// PrintableJSON returns JSON of the same value that commands no terminal. An encoder escapes the controls below the space,
// but leaves the others, and the marks that reorder text, as they are.
func PrintableJSON(encoded []byte) []byte {
	out := make([]byte, 0, len(encoded))
	for len(encoded) > 0 {
		r, size := utf8.DecodeRune(encoded)
		if r >= unicode.MaxASCII && isControl(r) {
			out = fmt.Appendf(out, `\u%04x`, r)
		} else {
			out = append(out, encoded[:size]...)
		}
		encoded = encoded[size:]
	}
	return out
}
