// Package agentconfig adds shadowlens to a coding agent's configuration files in a project, and takes it out again.
// It splices text, so that whatever else a file holds keeps its bytes.
package agentconfig

import (
	"fmt"
	"strings"
	"time"

	"shadowlens/internal/base/fspath"
)

// Program is the command that the files name, and the name of the server's entry. It has no directory, because the files get committed.
const Program = "shadowlens"

// A client waits a little longer than the hook's own deadlines, so that the hook can say that a check was cut short.
const (
	editTimeout = 15 * time.Second
	stopTimeout = 70 * time.Second
)

// Client is a coding agent that shadowlens can be registered with.
type Client struct {
	// Name is what a user types, and Title the name of the product.
	Name, Title string
	// NextStep is what a user must still do in the client.
	NextStep string

	files []file
}

// file is one of a client's files, by its path in the project.
type file struct {
	path   fspath.Rel
	format format
}

// format edits a file's text, which has no byte order mark. Both edits return the text itself when there is nothing to do.
type format interface {
	add(text string) (string, error)
	// remove also reports whether the file holds nothing else, and so can be deleted.
	remove(text string) (rest string, emptied bool, err error)
}

// Clients lists the supported clients by name.
func Clients() []Client {
	server := object{{"command", Program}, {"args", array{"mcp"}}}
	typedServer := append(object{{"type", "stdio"}}, server...)
	claudeStyle := func(editTools string, more ...event) hooks {
		return hooks{grouped: true, unit: time.Second, events: append([]event{
			{"PreToolUse", editTools, editTimeout}, {"UserPromptSubmit", "", editTimeout}, {"Stop", "", stopTimeout},
		}, more...)}
	}
	const geminiEdits = "replace|write_file"
	geminiHooks := hooks{grouped: true, unit: time.Millisecond, events: []event{
		{"BeforeAgent", "", editTimeout}, {"BeforeTool", geminiEdits, editTimeout},
		{"AfterTool", geminiEdits, editTimeout}, {"AfterAgent", "", stopTimeout},
	}}
	cursorHooks := hooks{unit: time.Second, events: []event{
		{"beforeSubmitPrompt", "", editTimeout}, {"preToolUse", "", editTimeout}, {"postToolUse", "", editTimeout},
		{"afterFileEdit", "", editTimeout}, {"stop", "", stopTimeout},
	}}
	return []Client{
		{
			Name: "claude", Title: "Claude Code",
			NextStep: "start Claude Code in this project and approve the shadowlens server; /mcp and /hooks show what it loaded.",
			files: []file{
				{".mcp.json", jsonFile{servers{"mcpServers", typedServer}}},
				{".claude/settings.json", jsonFile{claudeStyle("Edit|Write|MultiEdit|NotebookEdit", event{"PostToolBatch", "", editTimeout})}},
			},
		},
		{
			Name: "codex", Title: "Codex",
			NextStep: "start Codex in this project, trust the project, and trust the hooks in /hooks. Codex skips them until then.",
			files: []file{
				{".codex/config.toml", tomlFile{}},
				{".codex/hooks.json", jsonFile{claudeStyle("apply_patch")}},
			},
		},
		{
			Name: "cursor", Title: "Cursor",
			NextStep: "open this project in Cursor and enable shadowlens in its MCP settings.",
			files: []file{
				{".cursor/mcp.json", jsonFile{servers{"mcpServers", typedServer}}},
				{".cursor/hooks.json", jsonFile{version{}, cursorHooks}},
			},
		},
		{
			Name: "gemini", Title: "Gemini CLI",
			NextStep: "start Gemini CLI in this project and trust the folder; /mcp and /hooks show what it loaded.",
			files:    []file{{".gemini/settings.json", jsonFile{servers{"mcpServers", server}, geminiHooks}}},
		},
		{
			Name: "vscode", Title: "VS Code",
			NextStep: `open this project in VS Code and start shadowlens from "MCP: List Servers".`,
			files:    []file{{".vscode/mcp.json", jsonFile{servers{"servers", typedServer}}}},
		},
	}
}

// Names lists the names that Find knows.
func Names() []string {
	var names []string
	for _, client := range Clients() {
		names = append(names, client.Name)
	}
	return names
}

// Find returns the client of that name.
func Find(name string) (Client, error) {
	for _, client := range Clients() {
		if client.Name == name {
			return client, nil
		}
	}
	return Client{}, fmt.Errorf("unknown client %q: choose one of %s", name, strings.Join(Names(), ", "))
}
