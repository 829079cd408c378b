package format

import (
	"bytes"
	"strings"
	"unicode"

	"shadowlens/internal/base/redact"
	"shadowlens/internal/base/text"
)

// A runner of GitHub Actions obeys what a step prints: a line that starts with "::" after any blanks, and "##[" anywhere in a line.
// A patch chooses much of what is printed, so it could forge annotations, or switch off the real ones.

// Inert returns a printable line in which a runner finds no command.
func Inert(line string) string {
	rest := strings.TrimLeftFunc(line, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsGraphic(r) })
	if strings.HasPrefix(rest, "::") {
		line = strings.TrimSuffix(line, rest) + `\` + rest
	}
	return strings.ReplaceAll(line, "##[", "## [")
}

// JSON returns a value as a line that commands neither a terminal nor a runner, and that decodes to the value unaltered.
func JSON(value any) []byte {
	line := redact.PrintableJSON(text.CompactJSON(value))
	return append(bytes.ReplaceAll(line, []byte("##["), []byte(`##\u005b`)), '\n')
}
