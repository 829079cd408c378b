package lsptest

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"shadowlens/internal/testenv"
)

// unanswered is the result of a request that the editor leaves open.
const unanswered = "unanswered"

// Seen records the messages that a test need not read.
type Seen struct {
	Refreshes, Edits, Cancellations int
	// Progress holds the kind of each progress notification, with the title after "begin".
	Progress []string
	// Cancellable is the token of the last progress that offered to be cancelled.
	Cancellable string
	// State is the last shadowlens/stateChanged.
	State json.RawMessage
}

// Await waits until a condition holds of what the editor has seen, and returns that.
func (e *Editor) Await(what string, holds func(Seen) bool) (seen Seen) {
	e.t.Helper()
	e.await(what, func() bool {
		seen = e.seen
		return holds(seen)
	})
	return seen
}

// Next reads the oldest unread window/showMessage, window/showDocument or shadowlens/showPreview of that method.
func (e *Editor) Next(method string, params any) {
	e.t.Helper()
	var m message
	e.await(method, func() bool {
		i := slices.IndexFunc(e.unread, func(m message) bool { return m.Method == method })
		if i >= 0 {
			m = e.unread[i]
			e.unread = slices.Delete(e.unread, i, i+1)
		}
		return i >= 0
	})
	testenv.Must(e.t, json.Unmarshal(m.Params, params))
}

// Message reads the text of the next window/showMessage.
func (e *Editor) Message() string {
	e.t.Helper()
	var params struct{ Message string }
	e.Next("window/showMessage", &params)
	return params.Message
}

// receive takes a message in, and returns the JSON of a request's result.
func (e *Editor) receive(m message) (result string, err error) {
	if m.Method == "" {
		e.replies[string(m.ID)] = m
		return "", nil
	}
	rule, known := map[string]struct{ offered, request bool }{
		"textDocument/publishDiagnostics": {true, false},
		"window/showMessage":              {true, false},
		"$/cancelRequest":                 {true, false},
		"$/progress":                      {e.can.Progress, false},
		"shadowlens/stateChanged":         {e.can.StateNotifications, false},
		"shadowlens/showPreview":          {e.can.ClientPreview, false},
		"window/workDoneProgress/create":  {e.can.Progress, true},
		"window/showMessageRequest":       {e.can.MessageButtons, true},
		"window/showDocument":             {e.can.ShowDocument, true},
		"workspace/codeLens/refresh":      {e.can.LensRefresh, true},
		"workspace/applyEdit":             {e.can.ApplyEdit, true},
	}[m.Method]
	if !known || !rule.offered || rule.request != (m.ID != nil) {
		return "null", errors.New("the editor did not offer to take this")
	}
	switch m.Method {
	case "textDocument/publishDiagnostics":
		err = e.receiveDiagnostics(m.Params)
	case "window/workDoneProgress/create", "$/progress":
		err = e.receiveProgress(m.Params)
	case "workspace/codeLens/refresh":
		e.seen.Refreshes++
	case "$/cancelRequest":
		e.seen.Cancellations++
	case "shadowlens/stateChanged":
		e.seen.State = m.Params
	case "window/showMessageRequest":
		var params struct{ Actions []json.RawMessage }
		e.unread = append(e.unread, m)
		if err = json.Unmarshal(m.Params, &params); len(params.Actions) > 0 {
			return string(params.Actions[0]), err
		}
	case "workspace/applyEdit":
		return e.receiveEdit(m.Params)
	default:
		e.unread = append(e.unread, m)
		return `{"success":true}`, nil
	}
	return "null", err
}

func (e *Editor) receiveProgress(raw json.RawMessage) error {
	var params struct {
		Token string
		Value struct {
			Kind, Title, Message string
			Cancellable          bool
		}
	}
	if err := decode(raw, &params); err != nil {
		return err
	}
	if params.Value.Cancellable {
		e.seen.Cancellable = params.Token
	}
	was, next := e.tokens[params.Token], params.Value.Kind
	if next == "" {
		next = "create"
	} else {
		e.seen.Progress = append(e.seen.Progress, next+params.Value.Title)
	}
	allowed := []string{">create", "create>begin", "begin>report", "report>report", "begin>end", "report>end"}
	if !slices.Contains(allowed, was+">"+next) {
		return fmt.Errorf("%q follows %q", next, was)
	}
	e.tokens[params.Token] = next
	return nil
}
