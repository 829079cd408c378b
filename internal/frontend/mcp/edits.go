package mcp

import (
	"encoding/json"

	"shadowlens/internal/api"
	"shadowlens/internal/patch"
)

// editList is the argument edits.
type editList struct {
	edits []patch.Edit
	// unknownKey names the first key that no edit has. Ignoring a misspelt replace_all would check another patch than was meant.
	unknownKey error
}

func editFields(e *patch.Edit) []parameter {
	return []parameter{
		textParameter("path", &e.Path, "The file: absolute, or relative to workspace_root or else to the server's directory."),
		textParameter("old_string", &e.OldString, "The exact text to replace. It must occur once, unless replace_all is set."),
		textParameter("new_string", &e.NewString, "What replaces old_string."),
		booleanParameter("replace_all", &e.ReplaceAll, "true: replace every occurrence of old_string."),
		textParameter("content", &e.Content, "Instead of old_string and new_string: the whole file, which need not exist."),
		booleanParameter("delete", &e.Delete, "true, with only path: delete the file."),
	}
}

func (l *editList) parameter(description string) parameter {
	item := schemaOf(editFields(&patch.Edit{}))
	item.Required = []string{"path"}
	const want = "an array of objects, with strings for path, old_string, new_string and content, and booleans for replace_all and delete"
	return parameter{"edits", schema{Type: "array", Description: description, Items: &item}, want, l.store}
}

func (l *editList) store(value json.RawMessage) bool {
	var items []json.RawMessage
	if json.Unmarshal(value, &items) != nil {
		return false
	}
	l.edits = make([]patch.Edit, len(items))
	for i, item := range items {
		unknown, err := decode(item, editFields(&l.edits[i]))
		if err != nil || string(item) == "null" {
			return false
		}
		if len(unknown) > 0 && l.unknownKey == nil {
			l.unknownKey = api.Failf(api.BadArgument, "edits[%d] has the unknown key %.80q; %v", i, unknown[0], patch.ErrBadEdit)
		}
	}
	return true
}
