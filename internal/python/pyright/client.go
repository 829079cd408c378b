package pyright

import (
	"context"
	"encoding/json"
	"os"
	"regexp"
	"strconv"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"shadowlens/internal/base/jsonrpc"
)

// greet performs the handshake. Its capabilities put pyright in pull mode, where it analyses nothing in
// the background, and leave out tags, so that it sends no editor hints.
func (s *Server) greet() {
	root := uri.File(s.project.Root)
	params := &protocol.InitializeParams{
		ProcessID: new(int32(os.Getpid())), Locale: new("en"), RootURI: &root, // older versions read RootURI
		Capabilities: protocol.ClientCapabilities{
			Workspace: &protocol.WorkspaceClientCapabilities{Configuration: new(true)},
			TextDocument: &protocol.TextDocumentClientCapabilities{
				Diagnostic: &protocol.DiagnosticClientCapabilities{DynamicRegistration: new(true)},
			},
		},
	}
	params.WorkspaceFolders = protocol.NewNullable([]protocol.WorkspaceFolder{{URI: root, Name: "mirror"}})

	var result json.RawMessage
	err := s.conn.Call(context.Background(), protocol.MethodInitialize, jsonrpc.LSP(params), &result)
	if err == nil {
		err = s.conn.Notify(protocol.MethodInitialized, struct{}{})
	}
	if err != nil {
		s.log.Debug().Err(err).Msg("pyright-langserver did not initialize")
		s.conn.Close()
	}
}

// pythonSettings is the "python" section of an editor's settings. These values make the server act as the command line does.
type pythonSettings struct {
	PythonPath string `json:"pythonPath"`
	Analysis   struct {
		DiagnosticMode  string `json:"diagnosticMode"`
		AutoSearchPaths bool   `json:"autoSearchPaths"`
	} `json:"analysis"`
}

var foundFiles = regexp.MustCompile(`^(?:Found (\d+) source files?|No source files found\.)$`)

// handle answers what the server asks of its client. Whatever is not named here gets null.
func (s *Server) handle(_ context.Context, _ *jsonrpc.Conn, msg jsonrpc.Message) (any, error) {
	switch msg.Method {
	case protocol.MethodWorkspaceConfiguration:
		var params protocol.ConfigurationParams
		if err := protocol.Unmarshal(msg.Params, &params); err != nil {
			return nil, err
		}
		sections := make([]*pythonSettings, len(params.Items))
		for i, item := range params.Items {
			if item.Section != nil && *item.Section == "python" {
				sections[i] = &pythonSettings{PythonPath: s.project.Interpreter}
				sections[i].Analysis.DiagnosticMode, sections[i].Analysis.AutoSearchPaths = "workspace", true
			}
		}
		return sections, nil

	case protocol.MethodWindowLogMessage:
		var params protocol.LogMessageParams
		if err := protocol.Unmarshal(msg.Params, &params); err != nil {
			return nil, err
		}
		s.log.Debug().Msg("pyright: " + params.Message)
		if match := foundFiles.FindStringSubmatch(params.Message); match != nil {
			count, _ := strconv.Atoi(match[1]) // 0 for "No source files"
			select {
			case s.found <- count:
			default:
			}
		}
	}
	return nil, nil
}
