package hook

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"os"
	"slices"
	"time"

	"shadowlens/internal/base/clock"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/config"
)

// No vendor promises its transcript's format. What cannot be read there leaves an edit to be judged alone.

const (
	// maxTailBytes is how much of a transcript's end is searched for the model's last answer.
	maxTailBytes = 4 << 20
	// Copilot writes its transcript a moment late.
	copilotDelay = time.Second
	copilotPoll  = 25 * time.Millisecond
)

// transcriptCall is a call of a tool, as both clients write it down.
type transcriptCall struct {
	Name string          `json:"name"`
	Args json.RawMessage `json:"args"`
}

// restOfGeminiAnswer returns this event's edit and those after it in the model's answer, or nil if they are not known.
func (e *event) restOfGeminiAnswer() []edit {
	if e.client != gemini {
		return nil
	}
	var message struct {
		Calls []transcriptCall `json:"toolCalls"`
	}
	_ = json.Unmarshal(lastLineWith(e.dirs[0].Resolve(e.TranscriptPath), `"toolCalls":`), &message)
	edits := e.editsAmong(message.Calls)
	for i, other := range slices.Backward(edits) {
		if other.equal(e.edit) {
			return edits[i:]
		}
	}
	return nil
}

// copilotAnswer returns the edits of the answer that holds this event's, in order.
func (r *run) copilotAnswer(ctx context.Context) []edit {
	home := r.judge.Home.Resolve(cmp.Or(config.Lookup(r.Environ, "COPILOT_HOME"), ".copilot"))
	session := home.Child("session-state").Resolve(r.event.SessionID)
	if !osutil.IsDir(session) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, copilotDelay)
	defer cancel()
	for {
		var record struct {
			Data struct {
				Input struct {
					Calls []transcriptCall `json:"toolCalls"`
				} `json:"input"`
			} `json:"data"`
		}
		// The record of the hooks' end lists no calls, so an earlier answer is not taken for this one.
		_ = json.Unmarshal(lastLineWith(session.Child("events.jsonl"), `"hookType":"preToolUse"`), &record)
		if edits := r.event.editsAmong(record.Data.Input.Calls); slices.ContainsFunc(edits, r.event.edit.equal) {
			return edits
		}
		if clock.Sleep(ctx, copilotPoll) != nil {
			return nil
		}
	}
}

func (e *event) editsAmong(calls []transcriptCall) (edits []edit) {
	for _, call := range calls {
		if parsed, ok := e.editOf(call.Name, call.Args); ok {
			edits = append(edits, parsed)
		}
	}
	return edits
}

// lastLineWith returns nil if the file's end has no such line, or cannot be read.
func lastLineWith(path fspath.Abs, text string) []byte {
	info, err := os.Stat(path.OS())
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(path.OS())
	if err != nil {
		return nil
	}
	defer file.Close()
	tail, _ := io.ReadAll(io.NewSectionReader(file, max(0, info.Size()-maxTailBytes), maxTailBytes))
	at := bytes.LastIndex(tail, []byte(text))
	if at < 0 {
		return nil
	}
	line, _, _ := bytes.Cut(tail[bytes.LastIndexByte(tail[:at], '\n')+1:], []byte("\n"))
	return line
}
