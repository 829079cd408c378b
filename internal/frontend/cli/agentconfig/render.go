package agentconfig

import (
	"fmt"
	"strings"

	"github.com/tailscale/hujson"
)

// object and array are JSON to be written, in order. Their leaves are strings and integers.
type (
	object []member
	array  []any
)

// member is a value with its key, which is empty in an array.
type member struct {
	key   string
	value any
}

// layout is how a file breaks and indents its lines. The zero value keeps everything on one line.
type layout struct {
	lineEnd, step string
}

// render writes a member that starts on a line with the given indentation.
func (l layout) render(m member, indent string) string {
	key := ""
	if m.key != "" {
		key = string(hujson.String(m.key)) + ": "
	}
	switch value := m.value.(type) {
	case object:
		return key + "{" + l.renderAll(value, indent) + "}"
	case array:
		var elements []member
		for _, element := range value {
			if _, isString := element.(string); isString {
				l = layout{} // a command's arguments read best on one line
			}
			elements = append(elements, member{value: element})
		}
		return key + "[" + l.renderAll(elements, indent) + "]"
	case string:
		return key + string(hujson.String(value))
	default:
		return key + fmt.Sprint(value)
	}
}

// renderAll writes what stands between two brackets.
func (l layout) renderAll(members []member, indent string) string {
	var parts []string
	for _, m := range members {
		parts = append(parts, l.render(m, indent+l.step))
	}
	if l.lineEnd == "" || len(parts) == 0 {
		return strings.Join(parts, ", ")
	}
	newLine := l.lineEnd + indent + l.step
	return newLine + strings.Join(parts, ","+newLine) + l.lineEnd + indent
}

// lineEndOf returns the end of the text's first line.
func lineEndOf(text string) string {
	if first, _, found := strings.Cut(text, "\n"); found && strings.HasSuffix(first, "\r") {
		return "\r\n"
	}
	return "\n"
}

func lineStart(text string, offset int) int { return strings.LastIndexByte(text[:offset], '\n') + 1 }

// indentAt returns the indentation of the line that holds offset.
func indentAt(text string, offset int) string {
	line := text[lineStart(text, offset):offset]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

func trimLineEnd(text string) string {
	return strings.TrimSuffix(strings.TrimSuffix(text, "\n"), "\r")
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }
