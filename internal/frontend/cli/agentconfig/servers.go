package agentconfig

import (
	"slices"
	"strings"
)

const (
	serverCommand = "mcp"
	conciseFlag   = "--concise"
)

// lacksConcise reports whether a server's command line is one that an earlier release wrote, perhaps with flags of the user's.
// A program that is named by its path may be that release, which does not know the flag.
func lacksConcise(command string, args []string) bool {
	hasChosen := slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, conciseFlag) })
	return command == Program && slices.Contains(args, serverCommand) && !hasChosen
}

// servers is the MCP server's entry in the table under key. An entry that is there already keeps all that it says.
type servers struct {
	key   string
	entry object
}

func (s servers) find(root *node) (table, entry *node, err error) {
	if table, err = root.member(s.key, '{'); err != nil {
		return nil, nil, err
	}
	entry, err = table.member(Program, '{')
	return table, entry, err
}

func (s servers) addOne(text string, root *node, _ Options) (string, error) {
	table, entry, err := s.find(root)
	switch {
	case err != nil:
		return text, err
	case table == nil:
		return insert(text, root, member{s.key, object{{Program, s.entry}}}), nil
	case entry == nil:
		return insert(text, table, member{Program, s.entry}), nil
	}
	command := entry.find("command", '"')
	args := entry.find("args", '[')
	if command != nil && lacksConcise(command.literal, args.literals()) {
		return insert(text, args, member{value: conciseFlag}), nil
	}
	return text, nil
}

func (s servers) removeOne(text string, root *node) (string, error) {
	_, entry, err := s.find(root)
	if err != nil || entry == nil {
		return text, err
	}
	return cut(text, entry.withEmptiedParents(text)), nil
}
