package agentconfig

import (
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// statement is a TOML table's header, or a key with its value.
type statement struct {
	path       []string
	start, end int
	header     bool
	// The last part of a dotted key spans the bytes from keyStart to keyEnd.
	keyStart, keyEnd int
	// isInline says that it is a member of an inline table.
	isInline, isArray bool
	// texts holds the value if that is a string, or the strings in it if it is an array. The last of those ends at textsEnd.
	texts    []string
	textsEnd int
	// An inline table opens at brace, and holds members.
	brace   int
	members []statement
}

// statements lists the top-level statements of a valid document.
func statements(text string) []statement {
	var parser unstable.Parser
	parser.Reset([]byte(text))
	var all []statement
	var table []string
	for parser.NextExpression() {
		s := newStatement(parser.Expression(), table)
		if s.header {
			table = s.path
		}
		all = append(all, s)
	}
	return all
}

func newStatement(expression *unstable.Node, table []string) statement {
	s := statement{header: expression.Kind != unstable.KeyValue}
	if !s.header {
		s.path = slices.Clone(table)
	}
	for keys := expression.Key(); keys.Next(); {
		s.path = append(s.path, string(keys.Node().Data))
		s.keyStart, s.keyEnd = byteRange(keys.Node())
	}
	if s.header {
		s.start, s.end = s.keyStart, s.keyEnd // a header has one line, and any of its keys finds that
		return s
	}
	s.start, s.end = byteRange(expression)
	switch value := expression.Value(); value.Kind {
	case unstable.String:
		s.texts = []string{string(value.Data)}
	case unstable.Array:
		s.isArray = true
		for elements := value.Children(); elements.Next(); {
			if element := elements.Node(); element.Kind == unstable.String {
				s.texts = append(s.texts, string(element.Data))
				_, s.textsEnd = byteRange(element)
			}
		}
	case unstable.InlineTable:
		s.brace, _ = byteRange(value)
		for members := value.Children(); members.Next(); {
			member := newStatement(members.Node(), s.path)
			member.isInline = true
			s.members = append(s.members, member)
		}
	}
	return s
}

// serverSettings returns, by key, the statements that stand directly in the server's entry.
func serverSettings(all []statement) map[string]statement {
	settings := map[string]statement{}
	for _, s := range all {
		if s.isServerEntry() && len(s.path) == 3 && !s.header {
			settings[s.path[2]] = s
		}
		maps.Copy(settings, serverSettings(s.members))
	}
	return settings
}

func byteRange(n *unstable.Node) (start, end int) {
	return int(n.Raw.Offset), int(n.Raw.Offset + n.Raw.Length)
}

func (s statement) isServerEntry() bool {
	return len(s.path) >= 2 && s.path[0] == tomlTable && s.path[1] == Program
}

// cutLines returns the text without the statement's lines, nor the empty line above a header.
func (s statement) cutLines(text string) string {
	before := text[:lineStart(text, s.start)]
	if above := trimLineEnd(before); s.header && strings.HasSuffix(above, "\n") {
		before = above
	}
	_, after, ended := strings.Cut(text[s.end:], "\n")
	if !ended {
		return trimLineEnd(before)
	}
	return before + after
}
