package suppress

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// tomlLines returns the line on which each table and key is first named.
func tomlLines(content []byte) map[string]int {
	lines := map[string]int{}
	var parser unstable.Parser
	parser.Reset(content)
	var table []string
	line, counted := 1, 0
	for parser.NextExpression() {
		node := parser.Expression()
		var key []string
		if node.Kind == unstable.KeyValue {
			key = slices.Clone(table)
		}
		for parts := node.Key(); parts.Next(); {
			offset := max(int(parts.Node().Raw.Offset), counted)
			line += bytes.Count(content[counted:offset], []byte("\n"))
			counted = offset
			key = append(key, string(parts.Node().Data))
			dotted := strings.Join(key, ".")
			lines[dotted] = cmp.Or(lines[dotted], line)
		}
		if node.Kind != unstable.KeyValue {
			table = key
		}
	}
	return lines
}

// jsonToken matches a string, a comment, a brace or a line end.
var jsonToken = regexp.MustCompile(`"(?:\\.|[^"\\])*"|//[^\r\n]*|(?s:/\*.*?\*/)|[{}\n]`)

// jsonLines returns the line of each key of the objects at one depth. The outermost object has depth 1.
func jsonLines(content []byte, keyDepth int) map[string]int {
	lines := map[string]int{}
	line, depth := 1, 0
	for _, at := range jsonToken.FindAllIndex(content, -1) {
		switch token := content[at[0]:at[1]]; {
		case token[0] == '{':
			depth++
		case token[0] == '}':
			depth--
		case token[0] == '"' && depth == keyDepth && bytes.HasPrefix(bytes.TrimSpace(content[at[1]:]), []byte(":")):
			lines[string(token[1:len(token)-1])] = line
		default:
			line += bytes.Count(token, []byte("\n"))
		}
	}
	return lines
}
