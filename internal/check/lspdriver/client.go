// Package lspdriver drives a language server as a checker. It pulls diagnostics, so an answer is always complete.
package lspdriver

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	"github.com/rs/zerolog"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/jsonrpc"
	"shadowlens/internal/base/proc"
)

// blockedGrace is how long a server may hold up work that has been cancelled, by not reading its input.
const blockedGrace = 3 * time.Second

// Options say how to start a server.
type Options struct {
	Command proc.Command
	// Root is the one workspace folder.
	Root fspath.Abs
	// LanguageID goes with each document.
	LanguageID string
	// Timeout bounds each wait for the server.
	Timeout time.Duration
	// Settings returns a section of an editor's settings, or nil.
	Settings func(section string) any
	// OnLog is given each message that the server logs. It must not block.
	OnLog func(message string)
	Log   zerolog.Logger
}

// Client is a running language server. Only Process, Alive and Stop are safe for concurrent use.
type Client struct {
	options   Options
	child     *proc.Child
	conn      *jsonrpc.Conn
	handshake sync.WaitGroup

	// open holds the text of each open document.
	open    map[fspath.Abs]string
	version int32
}

// Start launches a server, without waiting for it.
func Start(options Options) (*Client, error) {
	child, err := proc.Start(options.Command)
	if err != nil {
		return nil, err
	}
	c := &Client{options: options, child: child, open: map[fspath.Abs]string{}}
	c.conn = jsonrpc.NewConn(context.Background(), jsonrpc.Pipes(child.Stdout, child.Stdin), jsonrpc.Options{
		Handler: c.handle, WriteTimeout: options.Timeout, Log: options.Log,
	})
	c.handshake.Go(c.initialize)
	return c, nil
}

// initialize asks for pull diagnostics, under which a server analyses nothing in the background.
// It leaves out the capability for tags, so that the server sends no editor hints.
// It names no parent process: a confined server cannot signal us, and would take us for dead.
func (c *Client) initialize() {
	root := uri.File(c.options.Root.OS())
	params := &protocol.InitializeParams{
		Locale:  new("en"),
		RootURI: &root, // older servers read this, and not the folders
		Capabilities: protocol.ClientCapabilities{
			Workspace: &protocol.WorkspaceClientCapabilities{Configuration: new(true)},
			TextDocument: &protocol.TextDocumentClientCapabilities{
				Diagnostic: &protocol.DiagnosticClientCapabilities{DynamicRegistration: new(true)},
			},
		},
	}
	params.WorkspaceFolders = protocol.NewNullable([]protocol.WorkspaceFolder{{URI: root, Name: "mirror"}})
	var result json.RawMessage
	err := c.conn.Call(context.Background(), protocol.MethodInitialize, jsonrpc.LSP(params), &result)
	if err == nil {
		err = c.conn.Notify(protocol.MethodInitialized, struct{}{})
	}
	if err != nil {
		c.options.Log.Debug().Err(err).Msg(c.name() + " did not initialize")
		c.conn.Close()
	}
}

// handle answers what the server asks of its client. Whatever is not named here gets null.
func (c *Client) handle(_ context.Context, _ *jsonrpc.Conn, msg jsonrpc.Message) (any, error) {
	switch msg.Method {
	case protocol.MethodWorkspaceConfiguration:
		var params protocol.ConfigurationParams
		if err := protocol.Unmarshal(msg.Params, &params); err != nil {
			return nil, err
		}
		sections := make([]any, len(params.Items))
		for i, item := range params.Items {
			if item.Section != nil {
				sections[i] = c.options.Settings(*item.Section)
			}
		}
		return sections, nil
	case protocol.MethodWindowLogMessage:
		var params protocol.LogMessageParams
		if err := protocol.Unmarshal(msg.Params, &params); err != nil {
			return nil, err
		}
		c.options.OnLog(params.Message)
	}
	return nil, nil
}

// Process returns the server's process.
func (c *Client) Process() *proc.Child { return c.child }

// Done is closed once the connection has ended.
func (c *Client) Done() <-chan struct{} { return c.conn.Done() }

// Alive reports whether the server can still be asked.
func (c *Client) Alive() bool {
	select {
	case <-c.conn.Done():
		return false
	case <-c.child.Done():
		return false
	default:
		return true
	}
}

// Stop ends the server and returns the record of its process.
func (c *Client) Stop() proc.Record {
	c.child.Stop()
	c.conn.Close()
	<-c.conn.Done()
	c.handshake.Wait()
	return c.child.Record()
}

// KillIfBlocked stops the server unless release is called soon after ctx ends.
// Nothing else can end a write that the server does not read.
func (c *Client) KillIfBlocked(ctx context.Context) (release func()) {
	released := make(chan struct{})
	var watcher sync.WaitGroup
	watcher.Go(func() {
		select {
		case <-ctx.Done():
		case <-released:
			return
		}
		select {
		case <-time.After(blockedGrace):
			c.Stop()
		case <-released:
		}
	})
	return func() {
		close(released)
		watcher.Wait()
	}
}

func (c *Client) call(ctx context.Context, method string, params, result any) error {
	ctx, cancel := context.WithTimeout(ctx, c.options.Timeout)
	defer cancel()
	return c.conn.Call(ctx, method, jsonrpc.LSP(params), jsonrpc.LSP(result))
}

// Notify sends a notification.
func (c *Client) Notify(method string, params any) error {
	if err := c.conn.Notify(method, jsonrpc.LSP(params)); err != nil {
		return c.Failure("reading "+method, err)
	}
	return nil
}

// Failure says what the server was doing when it failed.
func (c *Client) Failure(doing string, cause error) error {
	return fmt.Errorf("%s failed while %s: %w", c.name(), doing, cause)
}

func (c *Client) name() string { return filepath.Base(c.options.Command.Path) }
