package patch

import (
	"regexp"
	"strings"
)

const colourCode = `\x1b\[[0-9;:]*m`

var (
	anyColour      = regexp.MustCompile(colourCode)
	colouredHeader = regexp.MustCompile(`^(?:` + colourCode + `)+(?:diff |--- |@@ )`)
	// A diff colours a line's sign and the white space at its ends. A colour between them is the file's own text.
	colouredLine = regexp.MustCompile(`(?s)^((?:` + colourCode + `)*[-+ ](?:` + colourCode + `|[ \t])*)(.*?)((?:` + colourCode + `|\s)*)$`)
)

// WithoutColour returns what git diff --color or diff --color would have printed without that option.
// Any other input stays as it is, also a plain patch to a file that holds a coloured diff.
func WithoutColour(input string) string {
	if !isColoured(input) {
		return input
	}
	strip := func(s string) string { return anyColour.ReplaceAllLiteralString(s, "") }
	var out strings.Builder
	for line := range strings.Lines(input) {
		if parts := colouredLine.FindStringSubmatch(line); parts != nil {
			out.WriteString(strip(parts[1]) + parts[2] + strip(parts[3]))
		} else {
			out.WriteString(strip(line))
		}
	}
	return out.String()
}

// isColoured goes by the first header, in any format.
func isColoured(input string) bool {
	if !strings.Contains(input, "\x1b[") {
		return false
	}
	for line := range strings.Lines(input) {
		switch {
		case colouredHeader.MatchString(line):
			return true
		case isGitHeader(line), strings.HasPrefix(line, "+++ "), strings.TrimSpace(line) == beginPatch, searchMarker.MatchString(line):
			return false
		}
	}
	return false
}
