package lsp

import (
	"context"
	"encoding/json"
	"fmt"

	"shadowlens/internal/base/jsonrpc"
)

const codeNotInitialized = -32002

type route struct {
	notification bool
	handle       func(context.Context, json.RawMessage) (any, error)
}

func (s *server) newRoutes() map[string]route {
	return map[string]route{
		"initialize":                          request(s.initialize),
		"initialized":                         notification(s.initialized),
		"shutdown":                            request(s.shutdown),
		"textDocument/didOpen":                notification(s.didOpen),
		"textDocument/didChange":              notification(s.didChange),
		"textDocument/didClose":               notification(s.didClose),
		"textDocument/didSave":                notification(s.didSave),
		"window/workDoneProgress/cancel":      notification(s.verifications.cancel),
		"textDocument/codeLens":               request(s.codeLens),
		"textDocument/codeAction":             request(s.codeAction),
		"workspace/didChangeWorkspaceFolders": notification(s.didChangeFolders),
		"workspace/executeCommand":            request(s.executeCommand),
		"shadowlens/preview":                  request(s.previewTexts),
		"shadowlens/turnMessage":              request(s.turnMessage),
		"shadowlens/state":                    request(s.describeState),
		"shadowlens/health":                   request(s.health),
	}
}

// ignored stands for params that are not read, whatever their shape.
type ignored = json.RawMessage

func request[P any](handle func(context.Context, P) (any, error)) route {
	return route{handle: func(ctx context.Context, raw json.RawMessage) (any, error) {
		var params P
		if raw != nil {
			if err := json.Unmarshal(raw, &params); err != nil {
				return nil, invalidParams("%v", err)
			}
		}
		return handle(ctx, params)
	}}
}

func notification[P any](handle func(P) error) route {
	r := request(func(_ context.Context, params P) (any, error) { return nil, handle(params) })
	r.notification = true
	return r
}

func invalidParams(format string, args ...any) error {
	return &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: withoutLinks("invalid params: " + fmt.Sprintf(format, args...))}
}

// handle is the jsonrpc.Handler. The error of a notification is only logged.
func (s *server) handle(ctx context.Context, _ *jsonrpc.Conn, msg jsonrpc.Message) (any, error) {
	s.mu.Lock()
	phase := s.phase
	s.mu.Unlock()
	r, known := s.routes[msg.Method]
	switch {
	case msg.Method == "exit" && msg.Notification:
		s.exit()
		return nil, nil
	case phase == uninitialized && msg.Method != "initialize":
		return nil, &jsonrpc.Error{Code: codeNotInitialized, Message: "the first request must be initialize"}
	case phase == shutDown:
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidRequest, Message: "the server has been shut down"}
	case !known || r.notification != msg.Notification:
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: withoutLinks("unknown method " + msg.Method)}
	}
	return r.handle(ctx, msg.Params)
}
