package agentconfig

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"shadowlens/internal/base/lists"
)

const (
	tomlTable = "mcp_servers"
	// variablesKey lists the variables that Codex passes on to the server.
	variablesKey  = "env_vars"
	tomlLineWidth = 120
)

// tomlFile is Codex's config.toml, with the MCP server's entry.
type tomlFile struct{}

func (tomlFile) add(text string, options Options) (string, error) {
	present, err := hasTOMLEntry(text)
	if err != nil {
		return text, err
	}
	if !present {
		text = withTOMLEntry(text)
	}
	return checkSplicedTOML(withVariables(withConciseFlag(text), options.Variables), true)
}

// withTOMLEntry adds the entry, still without its variables.
func withTOMLEntry(text string) string {
	lines := []string{
		"command = " + strconv.Quote(Program),
		"args = [" + quoteAll([]string{serverCommand, conciseFlag}) + "]",
		fmt.Sprint("tool_timeout_sec = ", toolTimeout.Seconds()),
	}
	for _, s := range statements(text) {
		if s.brace > 0 && slices.Equal(s.path, []string{tomlTable}) { // no header can extend an inline table
			entry := " " + Program + " = { " + strings.Join(lines, ", ") + " }"
			if len(s.members) > 0 {
				entry += ","
			}
			return text[:s.brace+1] + entry + text[s.brace+1:]
		}
	}
	block := "[" + tomlTable + "." + Program + "]\n" + strings.Join(lines, "\n")
	switch {
	case text == "":
		block += "\n"
	case strings.HasSuffix(text, "\n"):
		block = "\n" + block + "\n"
	default:
		block = "\n\n" + block
	}
	return text + strings.ReplaceAll(block, "\n", lineEndOf(text))
}

func withConciseFlag(text string) string {
	settings := serverSettings(statements(text))
	args := settings["args"]
	if !args.isArray || !lacksConcise(strings.Join(settings["command"].texts, " "), args.texts) {
		return text
	}
	return text[:args.textsEnd] + ", " + strconv.Quote(conciseFlag) + text[args.textsEnd:]
}

// withVariables adds the names that the entry does not pass on yet. An entry without a command is a remote server, and takes none.
func withVariables(text string, names []string) string {
	settings := serverSettings(statements(text))
	listed, isListed := settings[variablesKey]
	command, hasCommand := settings["command"]
	missing := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(listed.texts, name) })
	if len(missing) == 0 || !hasCommand {
		return text
	}
	lineEnd := lineEndOf(text)
	if isListed {
		if !listed.isArray {
			return text
		}
		bracket := listed.keyEnd + strings.IndexByte(text[listed.keyEnd:], '[') + 1
		return text[:bracket] + wrap(missing, lineEnd) + text[bracket:]
	}
	// Beside `shadowlens.command = ...`, the new key needs the same dotted start.
	setting := text[command.start:command.keyStart] + variablesKey + " = [" + wrap(missing, lineEnd) + lineEnd + "]"
	if command.isInline {
		return text[:command.end] + ", " + setting + text[command.end:]
	}
	last := command
	for _, s := range settings {
		if s.end > last.end {
			last = s
		}
	}
	restOfLine, _, _ := strings.Cut(text[last.end:], "\n")
	at := last.end + len(strings.TrimSuffix(restOfLine, "\r"))
	return text[:at] + lineEnd + indentAt(text, command.start) + setting + text[at:]
}

func quoteAll(texts []string) string { return strings.Join(lists.Map(texts, strconv.Quote), ", ") }

// wrap writes the elements of an array on indented lines of their own, each with its comma.
func wrap(texts []string, lineEnd string) string {
	var lines []string
	for _, text := range texts {
		element := " " + strconv.Quote(text) + ","
		if len(lines) == 0 || len(lines[len(lines)-1]+element) > tomlLineWidth {
			lines = append(lines, " ")
		}
		lines[len(lines)-1] += element
	}
	return lineEnd + strings.Join(lines, lineEnd)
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
					before = strings.TrimSuffix(before, ",")
					after = text[m.end:]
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
