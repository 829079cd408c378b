package testoutput

import (
	"strings"

	"shadowlens/internal/api"
)

// compiler reads diagnostics that carry their own location: "file:line[:column]:" from any tool, both forms of tsc,
// and the heading and arrow of rustc, clippy and ruff.
type compiler struct {
	files    *tree
	found    *list
	previous string
}

func (c *compiler) pending() []api.TestFailure { return nil }

func (c *compiler) read(line string) bool {
	heading := c.previous
	c.previous = line
	line = unindent(line)
	if target, ok := strings.CutPrefix(line, "--> "); ok {
		p, _, ok := cutLocation(target)
		if !ok || heading != unindent(heading) || isNote(heading) {
			return false
		}
		p.file = c.files.file(p.file)
		c.found.add(p.failure("", heading))
		return true
	}
	if strings.IndexByte(line, ':') < 0 {
		return false
	}
	if strings.HasPrefix(line, "error TS") {
		c.found.add(api.TestFailure{Message: line})
		return true
	}
	p, message, ok := cutDiagnostic(strings.TrimPrefix(line, "vet: "))
	if !ok || isNote(message) {
		return false
	}
	p.file = c.files.guess(p.file)
	if p.file == "" {
		return false
	}
	c.found.add(p.failure("", message))
	return true
}

// cutDiagnostic splits "file:1:2: message", "file:1:2 - error message" or "file(1,2): message".
func cutDiagnostic(line string) (p location, message string, ok bool) {
	if p, rest, ok := cutLocation(line); ok {
		if strings.HasPrefix(rest, " - error") {
			return p, rest[len(" - "):], true
		}
		message, ok = strings.CutPrefix(rest, ":")
		return p, unindent(message), ok
	}
	head, message, _ := strings.Cut(line, ":")
	if !strings.HasSuffix(head, ")") {
		return location{}, "", false
	}
	open := strings.LastIndexByte(head, '(')
	var rest string
	p.line, rest = cutNumber(head[open+1:])
	p.column, rest = cutNumber(strings.TrimPrefix(rest, ","))
	if open <= 0 || p.line == 0 || rest != ")" {
		return location{}, "", false
	}
	p.file = head[:open]
	return p, unindent(message), true
}

// isNote reports whether a message is empty, a warning or a note on another message.
func isNote(message string) bool {
	word := message
	if end := strings.IndexAny(message, ":[ "); end >= 0 {
		word = message[:end]
	}
	switch word {
	case "", "warning", "note", "help", "info", "hint":
		return true
	}
	return strings.HasSuffix(word, "Warning")
}
