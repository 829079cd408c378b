package compat

import (
	"bytes"
	"context"
	"encoding/json"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"shadowlens/internal/base/jsonrpc"
	"shadowlens/internal/frontend/lsp/lsptest"
)

// timeout only bounds a test that would otherwise hang.
const timeout = 2 * time.Minute

// An editor is a client of `shadowlens lsp`. Unlike lsptest's, it leaves unread what it is not asked for, which differs between releases.
type editor struct {
	f      *fixture
	server *exec.Cmd
	conn   *jsonrpc.Conn
	// arrivals has the server's messages, and passed those that await has gone past.
	arrivals chan jsonrpc.Message
	passed   []jsonrpc.Message
}

// startEditor also returns the result of initialize.
func (f *fixture) startEditor() (*editor, []byte) {
	f.Helper()
	e := &editor{f: f, server: f.command("lsp"), arrivals: make(chan jsonrpc.Message, 10_000)}
	in, inErr := e.server.StdinPipe()
	out, outErr := e.server.StdoutPipe()
	f.must(inErr, outErr, e.server.Start())
	e.conn = jsonrpc.NewConn(f.Context(), jsonrpc.Pipes(out, in), jsonrpc.Options{Handler: e.receive, Log: zerolog.Nop()})
	f.Cleanup(func() {
		<-e.conn.Done()
		_ = e.server.Wait() // a test that cares for the status has waited already
	})
	result := e.call("initialize", object{
		"workspaceFolders":      lsptest.Folders(f.root),
		"initializationOptions": object{"stateNotifications": true, "clientPreview": true, "verify": true},
		"capabilities": object{
			"workspace":    object{"applyEdit": true, "workspaceEdit": object{"documentChanges": true}},
			"textDocument": object{"publishDiagnostics": object{"relatedInformation": true}},
			"window":       object{"showDocument": object{"support": true}},
		},
	})
	f.must(e.conn.Notify("initialized", object{}))
	return e, result
}

func (e *editor) receive(_ context.Context, _ *jsonrpc.Conn, msg jsonrpc.Message) (any, error) {
	e.arrivals <- msg
	return object{"applied": true, "success": true}, nil
}

func (e *editor) call(method string, params any) []byte {
	e.f.Helper()
	ctx, cancel := context.WithTimeout(e.f.Context(), timeout)
	defer cancel()
	var result json.RawMessage
	e.f.must(e.conn.Call(ctx, method, params, &result))
	return result
}

// await returns the parameters of the first message of a method that holds some text.
func (e *editor) await(method, text string) []byte {
	e.f.Helper()
	isWanted := func(msg jsonrpc.Message) bool {
		return msg.Method == method && bytes.Contains(msg.Params, []byte(text))
	}
	for deadline := time.After(timeout); ; {
		if i := slices.IndexFunc(e.passed, isWanted); i >= 0 {
			return e.passed[i].Params
		}
		select {
		case msg := <-e.arrivals:
			e.passed = append(e.passed, msg)
		case <-deadline:
			e.f.Fatalf("no %s with %s has come", method, text)
		}
	}
}

// propose checks the demo's breaking patch on the command line, and returns its id once the editor has been told of it.
func (e *editor) propose() string {
	e.f.Helper()
	var reply struct {
		Impact struct {
			ProposalID string `json:"proposal_id"`
		}
	}
	e.f.must(json.Unmarshal(e.f.expectStatus(1, "check", "--json", "breaking.patch"), &reply))
	e.await("shadowlens/stateChanged", reply.Impact.ProposalID)
	return reply.Impact.ProposalID
}

func TestTheLanguageServerKeepsItsCommandsAndMessages(t *testing.T) {
	f := newToolFixture(t)
	e, initialized := f.startEditor()
	f.noteTypes("initialize", initialized)
	f.noteValues("initialize", initialized, "name", "commands", "positionEncoding", "change")
	noteCall := func(method string, params object) {
		result := e.call(method, params)
		f.noteTypes(method, result)
		f.noteValues(method, result, "command", "status", "decision", "severity")
	}
	noteMessage := func(method, text string) { f.noteTypes(method, e.await(method, text)) }
	execute := func(command string, argument object) {
		result := e.call("workspace/executeCommand", object{"command": command, "arguments": []object{argument}})
		f.noteTypes(command, result)
		f.noteValues(command, result, "ok")
	}

	proposal := object{"proposalId": e.propose()}
	catalog := object{"uri": lsptest.URI(f.path("shop/src/shop/catalog.py"))}
	noteMessage("textDocument/publishDiagnostics", `"message"`)
	noteCall("textDocument/codeLens", object{"textDocument": catalog})
	noteCall("shadowlens/health", object{})
	noteCall("shadowlens/preview", proposal)
	execute("shadowlens.preview", proposal)
	noteMessage("shadowlens/showPreview", "")
	execute("shadowlens.verify", proposal)
	e.await("shadowlens/stateChanged", `"ended":"`)
	noteCall("shadowlens/state", object{})
	execute("shadowlens.showLog", object{})
	noteMessage("window/showDocument", "")
	execute("shadowlens.dismiss", proposal)
	execute("shadowlens.apply", object{"proposalId": "absent"})
	execute("shadowlens.apply", object{"proposalId": e.propose()})
	noteMessage("workspace/applyEdit", "")

	e.call("shutdown", nil)
	f.must(e.conn.Notify("exit", nil))
	<-e.conn.Done()
	f.must(e.server.Wait())
	f.expectRecorded("lsp.txt")
}
