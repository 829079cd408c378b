package hook

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/base/text"
)

// client is an agent program. Its value is its name, for display.
type client string

const (
	claude   client = "Claude Code"
	codex    client = "Codex"
	gemini   client = "Gemini CLI"
	cursor   client = "Cursor"
	copilot  client = "Copilot CLI"
	opencode client = "opencode"
)

// hearsBeforeEdit reports whether the client gives the model a hook's text without stopping the edit.
func (c client) hearsBeforeEdit() bool { return c != gemini && c != cursor }

// moment is what an event means, whatever the client calls it.
type moment int

const (
	unknown moment = iota
	atPrompt
	beforeEdit
	// fileWritten lies between beforeEdit and afterEdit, and takes no answer.
	fileWritten
	afterEdit
	// afterBatch follows all the calls of one answer of the model.
	afterBatch
	atStop
)

// payload is the union of what the clients send.
type payload struct {
	Event          string          `json:"hook_event_name"`
	Client         string          `json:"client"`
	Timestamp      json.RawMessage `json:"timestamp"`
	SessionID      string          `json:"session_id"`
	ConversationID string          `json:"conversation_id"`
	TurnID         string          `json:"turn_id"`
	PromptID       string          `json:"prompt_id"`
	CursorVersion  string          `json:"cursor_version"`
	Cwd            string          `json:"cwd"`
	WorkspaceRoots []string        `json:"workspace_roots"`
	Prompt         string          `json:"prompt"`
	ToolName       string          `json:"tool_name"`
	ToolUseID      string          `json:"tool_use_id"`
	ToolInput      json.RawMessage `json:"tool_input"`
	ToolResponse   json.RawMessage `json:"tool_response"`
	ToolCalls      []toolCall      `json:"tool_calls"`
	TranscriptPath string          `json:"transcript_path"`
	AgentID        string          `json:"agent_id"`
	StopHookActive bool            `json:"stop_hook_active"`
	LoopCount      int             `json:"loop_count"`
	Status         string          `json:"status"`
	Tasks          []task          `json:"background_tasks"`
}

// task is something that goes on in the background after a stop.
type task struct {
	Type string `json:"type"`
}

// toolCall is one call of a batch.
type toolCall struct {
	Name  string          `json:"tool_name"`
	ID    string          `json:"tool_use_id"`
	Input json.RawMessage `json:"tool_input"`
}

// event is a payload, understood.
type event struct {
	payload

	client client
	moment moment
	// dirs are the real directories in which the agent works. There is at least one, and relative paths start at the first.
	dirs []fspath.Abs
	edit edit
}

func parse(input []byte, processDir fspath.Abs) (*event, error) {
	input = bytes.TrimPrefix(input, []byte(text.BOM))
	e := &event{}
	if err := json.Unmarshal(input, &e.payload); err != nil {
		return nil, fmt.Errorf("the input is not a hook's JSON payload: %w", err)
	}
	e.client, e.moment = e.dialect()
	for _, dir := range append([]string{e.Cwd}, e.WorkspaceRoots...) {
		if dir != "" {
			e.dirs = append(e.dirs, realPath(processDir, dir))
		}
	}
	if len(e.dirs) == 0 {
		e.dirs = []fspath.Abs{osutil.RealPath(cmp.Or(processDir, fspath.Top))}
	}

	var err error
	switch {
	case e.moment == fileWritten:
		e.edit, err = parseEdit(input, e.dirs[0])
	case (e.moment == beforeEdit || e.moment == afterEdit) && isEditTool(e.ToolName):
		e.edit, err = parseEdit(e.ToolInput, e.dirs[0])
	}
	return e, err
}

// dialect tells who sent the payload, and when. Cursor and Copilot also run hooks that were registered for Claude Code.
func (p payload) dialect() (client, moment) {
	sender := claude
	switch {
	case p.CursorVersion != "":
		sender = cursor
	case p.Client == string(opencode):
		sender = opencode
	case p.Timestamp != nil && p.TurnID == "":
		sender = copilot
	case p.TurnID != "" || p.ToolName == "apply_patch":
		sender = codex
	}
	switch p.Event {
	case "UserPromptSubmit":
		return sender, atPrompt
	case "PreToolUse":
		return sender, beforeEdit
	case "PostToolUse":
		return sender, afterEdit
	case "PostToolBatch":
		return sender, afterBatch
	case "Stop":
		return sender, atStop
	case "BeforeAgent":
		return gemini, atPrompt
	case "BeforeTool":
		return gemini, beforeEdit
	case "AfterTool":
		return gemini, afterEdit
	case "AfterAgent":
		return gemini, atStop
	case "beforeSubmitPrompt":
		return cursor, atPrompt
	case "preToolUse":
		return cursor, beforeEdit
	case "afterFileEdit":
		return cursor, fileWritten
	case "postToolUse":
		return cursor, afterEdit
	case "stop":
		return cursor, atStop
	}
	return sender, unknown
}

func (e *event) session() string { return cmp.Or(e.ConversationID, e.SessionID, string(e.dirs[0])) }

// editOf reads another call than the event's own. It reports false unless that is an edit of one file.
func (e *event) editOf(tool string, input json.RawMessage) (edit, bool) {
	if !isEditTool(tool) {
		return edit{}, false
	}
	parsed, err := parseEdit(input, e.dirs[0])
	return parsed, err == nil && parsed.path != ""
}

// hasFailed reports whether Gemini CLI says that the tool gave an error.
func (e *event) hasFailed() bool {
	var response struct {
		Error *struct{} `json:"error"`
	}
	return json.Unmarshal(e.ToolResponse, &response) == nil && response.Error != nil
}

// id tells the event from any other, even a call with the same arguments. It is "" if the payload cannot.
func (e *event) id() string {
	id := e.ToolUseID + string(e.Timestamp)
	for _, call := range e.ToolCalls {
		id += call.ID
	}
	if id == "" {
		return ""
	}
	return e.Event + id + string(e.ToolInput)
}

// promptID is the same for a prompt that is sent to two hooks and, where the client has ids, for one in mid-turn.
func (e *event) promptID() string { return cmp.Or(e.PromptID, e.TurnID, string(e.Timestamp)) }

// hasSubagents reports whether an agent works in the background. A command there is mostly a server, which runs for hours.
func (e *event) hasSubagents() bool {
	return slices.ContainsFunc(e.Tasks, func(t task) bool { return t.Type != "shell" && t.Type != "monitor" })
}

// continuesTurn reports whether the prompt is our own block, which some clients submit as a message.
func (e *event) continuesTurn() bool { return strings.Contains(e.Prompt, opening+turnDid+" ") }

// realPath makes a path absolute, and resolves the symlinks in as much of it as exists.
func realPath(base fspath.Abs, written string) fspath.Abs {
	// An absolute path is tried before it is cleaned, since ".." after a symlink leads to the parent of its target.
	if resolved, err := filepath.EvalSymlinks(written); err == nil && filepath.IsAbs(written) {
		return fspath.FromOS(resolved)
	}
	return osutil.RealPath(base.Resolve(written))
}
