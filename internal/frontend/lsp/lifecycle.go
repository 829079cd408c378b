package lsp

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"go.lsp.dev/protocol"

	"shadowlens/internal/base/clock"
	"shadowlens/internal/base/jsonrpc"
	"shadowlens/internal/base/osutil"
)

const parentInterval = time.Second

type phase int

const (
	uninitialized phase = iota
	initializing        // initialize has been answered
	running             // the editor has sent initialized
	shutDown
)

func (s *server) initialize(_ context.Context, raw json.RawMessage) (any, error) {
	params, err := parseInitialize(raw)
	if err != nil {
		return nil, err
	}
	editor := params.client()
	folders := params.folders()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.phase != uninitialized {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidRequest, Message: "the server is initialized already"}
	}
	s.phase = initializing
	s.state.client = editor
	s.state.folders = folders
	s.followParent(params.ProcessID)
	return jsonrpc.LSP(&protocol.InitializeResult{
		ServerInfo: protocol.ServerInfo{Name: name, Version: protocol.NewOptional(s.Version)},
		Capabilities: protocol.ServerCapabilities{
			PositionEncoding: editor.encoding,
			TextDocumentSync: &protocol.TextDocumentSyncOptions{
				OpenClose: new(true), Change: new(protocol.TextDocumentSyncKindIncremental), Save: protocol.Boolean(true),
			},
			CodeLensProvider:       &protocol.CodeLensOptions{ResolveProvider: new(false)},
			CodeActionProvider:     protocol.Boolean(true),
			ExecuteCommandProvider: protocol.ExecuteCommandOptions{Commands: s.commandNames(editor)},
			Workspace: &protocol.WorkspaceOptions{WorkspaceFolders: &protocol.WorkspaceFoldersServerCapabilities{
				Supported: new(true), ChangeNotifications: protocol.Boolean(true),
			}},
		},
	}), nil
}

func (s *server) initialized(ignored) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.phase != initializing {
		return errors.New("initialized came twice")
	}
	s.phase = running
	loops := []func(context.Context){
		s.watchBoard, s.watchTrees, s.watchTurns, s.watchSetup,
		s.publish, s.refreshLenses, s.reportProgress, s.showNotices,
	}
	for _, loop := range loops {
		s.tasks.Go(func() { loop(s.workCtx) })
	}
	s.warm(s.state.folders)
	return nil
}

func (s *server) shutdown(context.Context, ignored) (any, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.phase = shutDown
	s.cancelWork()
	return nil, nil
}

func (s *server) exit() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.phase == shutDown {
		s.disconnect(nil)
	} else {
		s.disconnect(ErrNoShutdown)
	}
}

// followParent ends the server when a process dies. One that cannot be seen now is taken to live in
// another pid namespace, as when the server runs in a container, and is not followed.
func (s *server) followParent(pid int) {
	if pid <= 0 || !osutil.IsAlive(pid) {
		return
	}
	s.tasks.Go(func() {
		for clock.Sleep(s.connCtx, parentInterval) == nil {
			if !osutil.IsAlive(pid) {
				s.exit()
			}
		}
	})
}
