package redact

import (
	"regexp"
	"strings"
	"unicode"
)

// escape matches a control sequence, a control string such as a title or a link, or a short escape.
// A control string that is never closed ends with its line, so that it cannot swallow the rest of the text.
var escape = regexp.MustCompile(`(?:\x1b\[|\x{9b})[0-?]*[ -/]*[@-~]?` +
	`|(?:\x1b[\]PX^_]|[\x{90}\x{98}\x{9d}-\x{9f}])[^\a\x1b\x{9c}\n]*` +
	`|\x1b[ -/]*[0-~]`)

// Printable returns s as valid UTF-8 without terminal escapes, marks that reorder text, or control characters
// other than newline and tab. Call it before Redact, since an escape can stand in the middle of a secret.
func Printable(s string) string {
	if strings.ContainsFunc(s, isControl) {
		s = escape.ReplaceAllLiteralString(s, "")
	}
	return strings.Map(func(r rune) rune {
		if isControl(r) {
			return -1
		}
		return r
	}, s)
}

func isControl(r rune) bool {
	return unicode.IsControl(r) && r != '\n' && r != '\t' || r > unicode.MaxLatin1 && unicode.Is(unicode.Bidi_Control, r)
}
