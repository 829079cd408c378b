package agentconfig

import (
	_ "embed"
	"runtime"
	"time"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
)

// A client waits a little longer than the hook's own deadlines, so that the hook can say that a check was cut short.
const (
	editTimeout = 15 * time.Second
	stopTimeout = 70 * time.Second
	// toolTimeout outlasts a request's own deadline of 600 s.
	toolTimeout = 630 * time.Second
)

var (
	//go:embed files/opencode.js
	opencodePlugin string
	//go:embed files/copilot.md
	copilotInstructions string
	//go:embed files/gemini.toml
	geminiPolicy string
)

const (
	claudeHooks  = ".claude/settings.json"
	copilotHooks = ".github/hooks/shadowlens.json"
)

const asksAboutVerify = "the two that only read need no approval. `verify` runs the project's code, so you are asked first."

// readOnlyTools names the tools that are safe to allow, as a client does that puts prefix before them.
func readOnlyTools(prefix string) []string {
	return lists.Map([]string{"validate_patch", "inspect_workspace"}, func(tool string) string { return prefix + tool })
}

func server() object {
	return object{{"command", Program}, {"args", array{serverCommand, conciseFlag}}}
}

func typedServer() object { return append(object{{"type", "stdio"}}, server()...) }

func typedServers() jsonFile { return jsonFile{servers{"mcpServers", typedServer()}} }

func claudeHandler(e event, command string) object {
	return object{{"type", "command"}, {"command", command}, {"timeout", e.seconds()}}
}

func claude() Client {
	const variable = "CLAUDE_CONFIG_DIR"
	calls := hooks{grouped: true, handler: claudeHandler, events: []event{
		{name: "PreToolUse", matcher: "Edit|Write|MultiEdit|NotebookEdit", formerMatcher: "Edit|Write|MultiEdit", timeout: editTimeout},
		{name: "UserPromptSubmit", timeout: editTimeout},
		{name: "Stop", timeout: stopTimeout},
		{name: "PostToolBatch", timeout: editTimeout},
	}}
	return Client{
		Name: "claude", Title: "Claude Code",
		NextStep:        "start Claude Code here, trust the folder and approve the shadowlens server. Both questions default to no.",
		UserStep:        "restart Claude Code; /mcp and /hooks show what it loaded.",
		Approval:        asksAboutVerify,
		MissedBelowRoot: "the hooks",
		files: []file{
			{
				inProject: ".mcp.json", forUser: userPath{variable, ".", ".claude.json"}, format: typedServers(),
				sharedWith: otherReader{"Copilot CLI", copilotHooks},
			},
			{
				inProject: claudeHooks, forUser: userPath{variable, ".claude", "settings.json"},
				format: jsonFile{calls, allowList{table: "permissions", list: "allow", tools: readOnlyTools("mcp__shadowlens__")}},
			},
		},
	}
}

func codex() Client {
	const variable = "CODEX_HOME"
	calls := hooks{grouped: true, handler: claudeHandler, events: []event{
		{name: "PreToolUse", matcher: "apply_patch", timeout: editTimeout},
		{name: "UserPromptSubmit", timeout: editTimeout},
		{name: "Stop", timeout: stopTimeout},
	}}
	return Client{
		Name: "codex", Title: "Codex",
		NextStep: "start Codex here, trust the project, and trust the hooks when it asks. It skips new and changed hooks until then.",
		UserStep: "start Codex, and trust the hooks when it asks. It skips new and changed hooks until then.",
		Approval: asksAboutVerify,
		files: []file{
			{inProject: ".codex/config.toml", forUser: userPath{variable, ".codex", "config.toml"}, format: tomlFile{}},
			{inProject: ".codex/hooks.json", forUser: userPath{variable, ".codex", "hooks.json"}, format: jsonFile{calls}},
		},
	}
}

func copilot() Client {
	own := func(name fspath.Rel) userPath { return userPath{"COPILOT_HOME", ".copilot", name} }
	// Events that are spelled like Claude Code's get its payloads. Under "bash", a command is not given to PowerShell.
	calls := hooks{
		handler: func(e event, command string) object {
			return append(e.withMatcher(object{{"type", "command"}}), member{"bash", command}, member{"timeoutSec", e.seconds()})
		},
		events: []event{
			{name: "PreToolUse", matcher: "Edit|Write", timeout: editTimeout},
			{name: "UserPromptSubmit", timeout: editTimeout},
			{name: "Stop", timeout: stopTimeout},
		},
	}
	return Client{
		Name: "copilot", Title: "Copilot CLI",
		NextStep: "start Copilot CLI here and trust the folder. It loads neither the server nor the hooks until then.",
		UserStep: "restart Copilot CLI; /mcp shows what it loaded.",
		Approval: asksAboutVerify,
		files: []file{
			{inProject: ".github/mcp.json", forUser: own("mcp-config.json"), format: typedServers()},
			// Where there is a .mcp.json, Copilot reads it instead. A new one would hide the user's other servers.
			{inProject: ".mcp.json", format: typedServers(), onlyIfThere: true, sharedWith: otherReader{"Claude Code", claudeHooks}},
			{inProject: copilotHooks, forUser: own("hooks/shadowlens.json"), format: jsonFile{version{}, calls}},
			// Copilot drops a server's own instructions.
			{
				inProject: ".github/instructions/shadowlens.instructions.md", forUser: own("instructions/shadowlens.instructions.md"),
				format: wholeFile(copilotInstructions),
			},
		},
	}
}

func cursor() Client {
	calls := hooks{
		handler: func(e event, command string) object { return object{{"command", command}, {"timeout", e.seconds()}} },
		events: []event{
			{name: "beforeSubmitPrompt", timeout: editTimeout},
			{name: "preToolUse", timeout: editTimeout},
			{name: "postToolUse", timeout: editTimeout},
			{name: "afterFileEdit", timeout: editTimeout},
			{name: "stop", timeout: stopTimeout},
		},
	}
	return Client{
		Name: "cursor", Title: "Cursor",
		NextStep: "open this project in Cursor and enable shadowlens in its MCP settings.",
		UserStep: "restart Cursor, and see that shadowlens is enabled in its MCP settings.",
		Approval: "Cursor asks before each. Do not let it run `verify` unasked: that runs the project's code.",
		files: []file{
			{inProject: ".cursor/mcp.json", forUser: userPath{dir: ".", name: ".cursor/mcp.json"}, format: typedServers()},
			{inProject: ".cursor/hooks.json", forUser: userPath{dir: ".", name: ".cursor/hooks.json"}, format: jsonFile{version{}, calls}},
		},
	}
}

func gemini() Client {
	own := func(name fspath.Rel) userPath { return userPath{"GEMINI_CLI_HOME", ".", name} }
	const (
		settings = ".gemini/settings.json"
		edits    = "replace|write_file"
	)
	calls := hooks{
		grouped: true,
		handler: func(e event, command string) object {
			return object{{"type", "command"}, {"command", command}, {"timeout", e.timeout.Milliseconds()}}
		},
		events: []event{
			{name: "BeforeAgent", title: "shadowlens-prompt", timeout: editTimeout},
			{name: "BeforeTool", title: "shadowlens-before-edit", matcher: edits, timeout: editTimeout},
			{name: "AfterTool", title: "shadowlens-after-edit", matcher: edits, timeout: editTimeout},
			{name: "AfterAgent", title: "shadowlens-stop", timeout: stopTimeout},
		},
	}
	entry := servers{"mcpServers", server()}
	allowed := allowList{table: "tools", list: "allowed", tools: readOnlyTools("mcp_shadowlens_"), keepsEmpty: true}
	return Client{
		Name: "gemini", Title: "Gemini CLI",
		NextStep: "start Gemini CLI here and trust the folder. In this project, tools.allowed takes the place of " +
			"that list in your own settings, and Gemini calls it deprecated; --user writes a policy instead. " +
			"If you have left that list empty, it stays so, and Gemini asks about every tool.",
		UserStep:        "restart Gemini CLI, and trust each project's folder; /mcp and /hooks show what it loaded.",
		Approval:        asksAboutVerify,
		MissedBelowRoot: "the server or the hooks",
		// Gemini reads no policy from a project.
		files: []file{
			{inProject: settings, format: jsonFile{entry, calls, allowed}},
			{forUser: own(settings), format: jsonFile{entry, calls}},
			{forUser: own(".gemini/policies/shadowlens.toml"), format: wholeFile(geminiPolicy)},
		},
	}
}

func opencode() Client {
	own := func(name fspath.Rel) userPath { return userPath{"XDG_CONFIG_HOME", ".config", name} }
	entry := object{{"type", "local"}, {"command", array{Program, serverCommand, conciseFlag}}}
	settings := jsonFile{schema("https://opencode.ai/config.json"), servers{"mcp", entry}, allowRules(readOnlyTools("shadowlens_"))}
	return Client{
		Name: "opencode", Title: "opencode",
		NextStep: "start opencode here. It loads the server and the plugin without a question.",
		UserStep: "restart opencode.",
		Approval: "the two that only read need no approval. `verify` runs the project's code, and by default opencode does not ask: " +
			`to be asked first, set "shadowlens_verify" to "ask" under "permission".`,
		files: []file{
			{inProject: "opencode.json", forUser: own("opencode/opencode.json"), format: settings, hasJSONC: true},
			{inProject: ".opencode/plugins/shadowlens.js", forUser: own("opencode/plugins/shadowlens.js"), format: wholeFile(opencodePlugin)},
		},
	}
}

func vscode() Client {
	own := userPath{"XDG_CONFIG_HOME", ".config", "Code/User/mcp.json"}
	if runtime.GOOS == "darwin" {
		own = userPath{dir: "Library/Application Support", name: own.name}
	}
	return Client{
		Name: "vscode", Title: "VS Code", ServerOnly: true,
		NextStep: `open this project in VS Code and start shadowlens from "MCP: List Servers".`,
		UserStep: `start shadowlens from "MCP: List Servers" in VS Code.`,
		Approval: asksAboutVerify,
		files:    []file{{inProject: ".vscode/mcp.json", forUser: own, format: jsonFile{servers{"servers", typedServer()}}}},
	}
}
