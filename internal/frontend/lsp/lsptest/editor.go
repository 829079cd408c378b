// Package lsptest is a strict editor for tests and benchmarks of `shadowlens lsp`. It fails the test on a malformed message,
// on one that needs a capability that it did not offer, on diagnostics that change nothing, and on one that is left unread.
// It shares no code with the server, so that a fault in that code cannot cancel out.
package lsptest

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"net/url"
	"os"
	"os/exec"
	"sync"
	"testing"
	"time"

	"shadowlens/internal/testenv"
)

// timeout bounds every wait. It only decides how long a failing test takes.
const timeout = 60 * time.Second

// Object is a JSON object that a test sends.
type Object = map[string]any

// Capabilities are what the editor offers. The zero value offers nothing.
type Capabilities struct {
	// Encoding is the position encoding. "" leaves it to the default, UTF-16.
	Encoding string

	ApplyEdit, DocumentChanges, ResourceOperations bool
	LensRefresh, Progress, ShowDocument            bool
	RelatedInformation, ActionLiterals             bool
	StateNotifications, ClientPreview              bool
	// MessageButtons is for an editor that presses the first button of each notice.
	MessageButtons bool
	// NoVerify is for a workspace that is not trusted.
	NoVerify bool
}

// Plain is a capable editor without an extension of ours.
func Plain() Capabilities {
	return Capabilities{
		ApplyEdit: true, DocumentChanges: true, ResourceOperations: true, LensRefresh: true, Progress: true,
		ShowDocument: true, RelatedInformation: true, ActionLiterals: true,
	}
}

// Editor drives one server. Its methods are for the test's own goroutine.
type Editor struct {
	t      testing.TB
	can    Capabilities
	stderr bytes.Buffer
	kill   func()
	// exitStatus is set before ended is closed.
	exitStatus int
	ended      chan struct{}

	writing sync.Mutex // keeps frames whole
	in      io.WriteCloser

	mu sync.Mutex // guards the rest
	// changed is closed, and replaced, after each message.
	changed     chan struct{}
	lastID      int
	replies     map[string]message
	unread      []message
	buffers     map[string]*buffer
	diagnostics map[string][]Diagnostic
	// published holds the last diagnostics of each URI as they came, until its document opens or closes.
	published  map[string]string
	tokens     map[string]string
	seen       Seen
	editAnswer string
	// tolerated is set by Tolerate. Only the test's goroutine uses it.
	tolerated string
}

// Start runs a server process, and sends it nothing yet. When the test ends, the server's input does.
func Start(t testing.TB, cmd *exec.Cmd, can Capabilities) *Editor {
	t.Helper()
	return Connect(t, can, func(ctx context.Context, in io.Reader, out, stderr io.Writer) func() int {
		cmd.Stdin, cmd.Stdout, cmd.Stderr = in, out, stderr
		testenv.Must(t, cmd.Start())
		context.AfterFunc(ctx, func() { _ = cmd.Process.Kill() })
		return func() int {
			_ = cmd.Wait() // the exit code has the outcome
			return cmd.ProcessState.ExitCode()
		}
	})
}

// Launcher starts a server on the streams. The server must end when ctx does. wait returns its exit status.
type Launcher func(ctx context.Context, in io.Reader, out, stderr io.Writer) (wait func() int)

// Connect is Start for any server, such as one in this process.
func Connect(t testing.TB, can Capabilities, launch Launcher) *Editor {
	t.Helper()
	serverIn, in, err := os.Pipe()
	testenv.Must(t, err)
	out, serverOut, err := os.Pipe()
	testenv.Must(t, err)
	ctx, kill := context.WithCancel(context.WithoutCancel(t.Context()))
	e := &Editor{
		t: t, can: can, in: in, kill: kill, ended: make(chan struct{}), changed: make(chan struct{}),
		replies: map[string]message{}, buffers: map[string]*buffer{}, diagnostics: map[string][]Diagnostic{},
		published: map[string]string{}, tokens: map[string]string{},
	}
	wait := launch(ctx, serverIn, serverOut, &e.stderr)
	status := make(chan int, 1)
	go func() {
		defer serverIn.Close()
		defer serverOut.Close()
		status <- wait()
	}()
	go func() {
		defer close(e.ended)
		defer out.Close()
		e.read(bufio.NewReader(out))
		e.exitStatus = <-status
	}()
	t.Cleanup(func() {
		e.in.Close()
		e.ExitStatus()
		for _, m := range e.unread {
			if e.tolerated == "" || !bytes.Contains(m.Params, []byte(e.tolerated)) {
				t.Errorf("unread message: %s %s", m.Method, m.Params)
			}
		}
		for id, m := range e.replies {
			t.Errorf("unread reply to %s: %s %v", id, m.Result, m.Error)
		}
		if t.Failed() || bytes.Contains(e.stderr.Bytes(), []byte("panic")) {
			t.Errorf("the server's standard error:\n%s", &e.stderr)
		}
	})
	return e
}

// Tolerate lets the messages that hold some text stay unread, where a test cannot foresee them.
func (e *Editor) Tolerate(text string) { e.tolerated = text }

// ExitStatus waits for the server to end.
func (e *Editor) ExitStatus() int {
	select {
	case <-e.ended:
	case <-time.After(timeout):
		e.t.Error("the server did not end")
		e.kill()
		<-e.ended
	}
	return e.exitStatus
}

// URI names a file.
func URI(path string) string { return (&url.URL{Scheme: "file", Path: path}).String() }

// Folders is a list of workspace folders.
func Folders(dirs ...string) []Object {
	folders := []Object{}
	for _, dir := range dirs {
		folders = append(folders, Object{"uri": URI(dir), "name": dir})
	}
	return folders
}

// Initialize opens the conversation. It adds the capabilities to params.
func (e *Editor) Initialize(params Object) {
	e.t.Helper()
	edit := Object{"documentChanges": e.can.DocumentChanges}
	action := Object{}
	general := Object{}
	if e.can.ResourceOperations {
		edit["resourceOperations"] = []string{"create", "rename", "delete"}
	}
	if e.can.ActionLiterals {
		action["codeActionLiteralSupport"] = Object{"codeActionKind": Object{"valueSet": []string{"quickfix"}}}
	}
	encoding := "utf-16"
	if e.can.Encoding != "" {
		encoding = e.can.Encoding
		general["positionEncodings"] = []string{encoding}
	}
	params["initializationOptions"] = Object{
		"stateNotifications": e.can.StateNotifications, "clientPreview": e.can.ClientPreview, "verify": !e.can.NoVerify,
	}
	window := Object{"workDoneProgress": e.can.Progress, "showDocument": Object{"support": e.can.ShowDocument}}
	if e.can.MessageButtons {
		window["showMessage"] = Object{"messageActionItem": Object{}}
	}
	params["capabilities"] = Object{
		"general":      general,
		"workspace":    Object{"applyEdit": e.can.ApplyEdit, "workspaceEdit": edit, "codeLens": Object{"refreshSupport": e.can.LensRefresh}},
		"textDocument": Object{"publishDiagnostics": Object{"relatedInformation": e.can.RelatedInformation}, "codeAction": action},
		"window":       window,
	}
	var result struct {
		Capabilities struct{ PositionEncoding string }
	}
	e.Call("initialize", params, &result)
	if got := result.Capabilities.PositionEncoding; got != encoding {
		e.t.Fatalf("the server chose the position encoding %q, not %q", got, encoding)
	}
	e.Notify("initialized", Object{})
}

// await returns once the condition, which runs under the lock, holds.
func (e *Editor) await(what string, holds func() bool) {
	e.t.Helper()
	deadline := time.After(timeout)
	for alive := true; ; {
		e.mu.Lock()
		done := holds()
		changed := e.changed
		marks := len(e.diagnostics)
		e.mu.Unlock()
		if done {
			return
		} else if !alive {
			e.t.Fatalf("gave up waiting for %s; %d files have had diagnostics", what, marks)
		}
		select {
		case <-changed:
		case <-e.ended:
			alive = false
		case <-deadline:
			alive = false
		}
	}
}
