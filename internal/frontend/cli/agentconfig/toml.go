package agentconfig

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

const (
	tomlTable = "mcp_servers"
	// tomlEntry raises Codex's default timeout for a tool call above a request's own deadline of 600 s.
	tomlEntry = `command = "` + Program + `"` + "\n" + `args = ["mcp"]` + "\n" + "tool_timeout_sec = 630"
)

// tomlFile is Codex's config.toml, with the MCP server's entry.
type tomlFile struct{}

func (tomlFile) add(text string) (string, error) {
	if present, err := hasTOMLEntry(text); err != nil || present {
		return text, err
	}
	for _, s := range statements(text) {
		if s.brace > 0 && slices.Equal(s.path, []string{tomlTable}) { // no header can extend an inline table
			entry := " " + Program + " = { " + strings.ReplaceAll(tomlEntry, "\n", ", ") + " }"
			if len(s.members) > 0 {
				entry += ","
			}
			return checkSplicedTOML(text[:s.brace+1]+entry+text[s.brace+1:], true)
		}
	}
	block := "[" + tomlTable + "." + Program + "]\n" + tomlEntry
	switch {
	case text == "":
		block += "\n"
	case strings.HasSuffix(text, "\n"):
		block = "\n" + block + "\n"
	default:
		block = "\n\n" + block
	}
	return checkSplicedTOML(text+strings.ReplaceAll(block, "\n", lineEndOf(text)), true)
}

func (tomlFile) remove(text string) (string, bool, error) {
	if present, err := hasTOMLEntry(text); err != nil || !present {
		return text, false, err
	}
	for _, s := range slices.Backward(statements(text)) {
		if s.isServerEntry() {
			text = s.cutLines(text)
			continue
		}
		for _, m := range slices.Backward(s.members) {
			if m.isServerEntry() {
				after, comma := strings.CutPrefix(strings.TrimLeft(text[m.end:], " \t"), ",")
				before := strings.TrimRight(text[:m.start], " \t")
				if !comma {
					before, after = strings.TrimSuffix(before, ","), text[m.end:]
				}
				text = before + after
			}
		}
	}
	text, err := checkSplicedTOML(text, false)
	return text, text == "", err
}

func hasTOMLEntry(text string) (bool, error) {
	var table map[string]any
	if err := toml.Unmarshal([]byte(text), &table); err != nil {
		cause := strings.TrimPrefix(err.Error(), "toml: ")
		if located, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, column := located.Position()
			cause = fmt.Sprintf("line %d, column %d: %s", line, column, cause)
		}
		return false, errors.New("not valid TOML: " + cause)
	}
	path := []string{tomlTable, Program}
	for i, key := range path {
		value, present := table[key]
		if !present {
			return false, nil
		}
		inner, isTable := value.(map[string]any)
		if !isTable {
			return false, fmt.Errorf("%q is not a table", strings.Join(path[:i+1], "."))
		}
		table = inner
	}
	return true, nil
}

// checkSplicedTOML returns spliced text if it is valid, and has or lacks the entry as it should.
func checkSplicedTOML(text string, wanted bool) (string, error) {
	if present, err := hasTOMLEntry(text); err != nil || present != wanted {
		return "", fmt.Errorf("%q is laid out in a way that cannot be edited safely", tomlTable)
	}
	return text, nil
}

// statement is a table's header, or a key with its value.
type statement struct {
	path       []string
	start, end int
	header     bool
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
		s.start, s.end = byteRange(keys.Node()) // a header has one line, and any of its keys finds that
	}
	if s.header {
		return s
	}
	s.start, s.end = byteRange(expression)
	if value := expression.Value(); value.Kind == unstable.InlineTable {
		s.brace, _ = byteRange(value)
		for members := value.Children(); members.Next(); {
			s.members = append(s.members, newStatement(members.Node(), s.path))
		}
	}
	return s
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
