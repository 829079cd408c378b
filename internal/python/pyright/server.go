package pyright

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	"github.com/rs/zerolog"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"shadowlens/internal/base/jsonrpc"
	"shadowlens/internal/base/proc"
	"shadowlens/internal/finding"
)

// Server is a running pyright-langserver. It checks a file only when asked, so an answer is always complete.
// Only PID, RSS, Alive and Stop are safe for concurrent use.
type Server struct {
	project Project
	timeout time.Duration
	log     zerolog.Logger
	child   *proc.Child
	conn    *jsonrpc.Conn
	// greeting runs the handshake.
	greeting sync.WaitGroup

	// found receives the number of source files at the end of each search for them.
	found     chan int
	searching bool
	files     int

	open    map[string]string
	version int32
}

// Start launches a language server on a project, without waiting for it. timeout bounds each later wait.
func Start(command proc.Command, project Project, timeout time.Duration, log zerolog.Logger) (*Server, error) {
	// Checking makes much short-lived garbage, which a larger young generation collects at less cost.
	command.Env = append(command.Env, "NODE_OPTIONS=--max-semi-space-size=32")
	child, err := proc.Start(project.confine(command, "--stdio"))
	if err != nil {
		return nil, err
	}
	s := &Server{
		project: project, timeout: timeout, log: log, child: child,
		found: make(chan int, 1), searching: true, open: map[string]string{},
	}
	s.conn = jsonrpc.NewConn(context.Background(), jsonrpc.Pipes(child.Stdout, child.Stdin), jsonrpc.Options{
		Handler: s.handle, WriteTimeout: timeout, Log: log,
	})
	s.greeting.Go(s.greet)
	return s, nil
}

// PID returns the process id.
func (s *Server) PID() int { return s.child.PID() }

// RSS returns the resident memory in bytes.
func (s *Server) RSS() int64 { return s.child.RSS() }

// Alive reports whether the server can still be asked.
func (s *Server) Alive() bool {
	select {
	case <-s.conn.Done():
		return false
	case <-s.child.Done():
		return false
	default:
		return true
	}
}

// Stop ends the server and returns the record of its process.
func (s *Server) Stop() proc.Record {
	s.child.Stop()
	s.conn.Close()
	<-s.conn.Done()
	s.greeting.Wait()
	return s.child.Record()
}

// Await waits until the server has found the project's source files, and returns their number.
func (s *Server) Await(ctx context.Context) (int, error) {
	if !s.searching {
		return s.files, nil
	}
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	select {
	case s.files = <-s.found:
		s.searching = false
		return s.files, nil
	case <-s.conn.Done():
		return 0, s.failure("starting", jsonrpc.ErrClosed)
	case <-ctx.Done():
		return 0, s.failure("searching for source files", context.Cause(ctx))
	}
}

// Reload makes the server search for source files again and forget all that it has worked out.
// That is the only way to make it see a file come or go. The previous search must have been awaited.
func (s *Server) Reload() error {
	select {
	case <-s.found: // not the answer to this search
	default:
	}
	s.searching = true
	return s.notify(protocol.MethodWorkspaceDidChangeConfiguration, &protocol.DidChangeConfigurationParams{Settings: []byte("null")})
}

// Show gives the server a file's text. Even if that is unchanged, the server drops all types, and with them
// the errors that it has collected in this file while it checked others.
func (s *Server) Show(path, source string) error {
	shown, isOpen := s.open[path]
	s.open[path] = source
	s.version++
	changes := []protocol.TextDocumentContentChangeEvent{}
	if !isOpen {
		// Opening alone would leave the file's importers as they are, so a change always follows.
		err := s.notify(protocol.MethodTextDocumentDidOpen, &protocol.DidOpenTextDocumentParams{
			TextDocument: protocol.TextDocumentItem{URI: uri.File(path), LanguageID: "python", Version: s.version, Text: source},
		})
		if err != nil {
			return err
		}
		s.version++
	} else if shown != source {
		changes = append(changes, &protocol.TextDocumentContentChangeWholeDocument{Text: source})
	}
	return s.notify(protocol.MethodTextDocumentDidChange, &protocol.DidChangeTextDocumentParams{
		TextDocument:   protocol.VersionedTextDocumentIdentifier{TextDocumentIdentifier: document(path), Version: s.version},
		ContentChanges: changes,
	})
}

// IsShown reports whether the server has a file's text from Show, and not from the disk.
func (s *Server) IsShown(path string) bool {
	_, isOpen := s.open[path]
	return isOpen
}

// Forget makes the server go back to the disk for a file that it may have been shown.
func (s *Server) Forget(path string) error {
	if !s.IsShown(path) {
		return nil
	}
	delete(s.open, path)
	return s.notify(protocol.MethodTextDocumentDidClose, &protocol.DidCloseTextDocumentParams{TextDocument: document(path)})
}

// Diagnose checks one file. The search for source files must have been awaited.
// If ctx ends first, the server still finishes that file: it reads no message while it checks.
func (s *Server) Diagnose(ctx context.Context, path string) ([]Diagnostic, error) {
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	var report protocol.FullDocumentDiagnosticReport
	params := &protocol.DocumentDiagnosticParams{TextDocument: document(path)}
	if err := s.conn.Call(ctx, protocol.MethodTextDocumentDiagnostic, jsonrpc.LSP(params), jsonrpc.LSP(&report)); err != nil {
		return nil, s.failure("checking "+filepath.Base(path), err)
	}
	if report.Kind != "full" { // "unchanged" is its answer for a file that it does not know
		return nil, s.failure("checking "+filepath.Base(path), errors.New("it does not know the file"))
	}

	var diagnostics []Diagnostic
	for _, item := range report.Items {
		severity := finding.Error
		switch item.Severity {
		case protocol.DiagnosticSeverityHint:
			continue
		case protocol.DiagnosticSeverityWarning:
			severity = finding.Warning
		case protocol.DiagnosticSeverityInformation:
			severity = finding.Info
		}
		rule, _ := item.Code.(protocol.String)
		message, _ := item.Message.(protocol.String)
		diagnostics = append(diagnostics, Diagnostic{severity: severity, rule: string(rule), message: string(message), span: item.Range})
	}
	return diagnostics, nil
}

func (s *Server) notify(method string, params any) error {
	if err := s.conn.Notify(method, jsonrpc.LSP(params)); err != nil {
		return s.failure("reading "+method, err)
	}
	return nil
}

func (s *Server) failure(doing string, cause error) error {
	return fmt.Errorf("pyright-langserver failed while %s: %w", doing, cause)
}

func document(path string) protocol.TextDocumentIdentifier {
	return protocol.TextDocumentIdentifier{URI: uri.File(path)}
}
