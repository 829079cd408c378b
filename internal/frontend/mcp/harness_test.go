package mcp_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/rs/zerolog"
	"go.uber.org/goleak"

	"shadowlens/internal/api"
	"shadowlens/internal/config"
	mcpserver "shadowlens/internal/frontend/mcp"
	"shadowlens/internal/frontend/mcp/reply"
	"shadowlens/internal/verify"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// service is a fake whose behaviour is one function. A validation passes unless that returns an error.
type service func(context.Context, api.Request, func(api.Progress)) error

func (s service) Validate(ctx context.Context, req api.Request, progress func(api.Progress)) (*api.Result, error) {
	if err := s(ctx, req, progress); err != nil {
		return nil, err
	}
	result := api.NewResult(req)
	result.RequestID = req.RequestID
	result.Effect = &api.Effect{}
	return result.Finish(config.Config{}), nil
}

func (s service) Inspect(ctx context.Context, target api.Target) (*api.Inspection, error) {
	return &api.Inspection{WorkspaceRoot: target.Root, ConfigValid: true}, s(ctx, api.Request{Target: target}, nil)
}

func (s service) Proposal(ctx context.Context, id string) (*api.Proposal, error) {
	return nil, s(ctx, api.Request{RequestID: id}, nil)
}

func (service) Publish(context.Context, *api.Proposal) error { return nil }

func (service) Dismiss(context.Context, string) error { return nil }

func passing(context.Context, api.Request, func(api.Progress)) error { return nil }

// hanging says when a call has started, and when it has been cancelled.
func hanging(events chan<- string) service {
	return func(ctx context.Context, _ api.Request, _ func(api.Progress)) error {
		events <- "started"
		<-ctx.Done()
		events <- "cancelled"
		return ctx.Err()
	}
}

// server is a running Serve, seen from the client's ends of its pipes.
type server struct {
	t      *testing.T
	in     *io.PipeWriter
	out    *io.PipeReader
	lines  *bufio.Reader
	cancel context.CancelFunc
	ended  chan struct{}
}

func serve(t *testing.T, s service) *server { return serveWith(t, s, nil, zerolog.Nop()) }

func serveWith(t *testing.T, s service, runner *verify.Runner, log zerolog.Logger) *server {
	return serveAs(t, mcpserver.Options{Service: s, Runner: runner, Caller: api.Caller{Dir: "/shop"}, Log: log})
}

func serveAs(t *testing.T, opts mcpserver.Options) *server {
	serverIn, in := io.Pipe()
	out, serverOut := io.Pipe()
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan struct{})
	opts.Version = "1.2.3"
	opts.In, opts.Out = serverIn, serverOut
	go func() {
		defer close(ended)
		defer serverOut.Close()
		if err := mcpserver.Serve(ctx, opts); err != nil {
			t.Errorf("Serve: %v", err)
		}
	}()
	t.Cleanup(func() {
		<-ended
		in.Close()
	})
	return &server{t, in, out, bufio.NewReader(out), cancel, ended}
}

func (s *server) connect(version string, opts *mcp.ClientOptions) *mcp.ClientSession {
	s.t.Helper()
	// Closing the client leaves the server's output open, as with a child process.
	transport := &mcp.IOTransport{Reader: io.NopCloser(s.out), Writer: s.in}
	client := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, opts)
	session, err := client.Connect(s.t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: version})
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { session.Close() })
	return session
}

func eachVersion(t *testing.T, test func(t *testing.T, version string)) {
	for _, version := range []string{"2024-11-05", "2025-06-18", "2026-07-28"} {
		t.Run(version, func(t *testing.T) { test(t, version) })
	}
}

func callTool(t *testing.T, session *mcp.ClientSession, tool, arguments string) *mcp.CallToolResult {
	t.Helper()
	result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func textOf(result *mcp.CallToolResult) string { return result.Content[0].(*mcp.TextContent).Text }

// replyOf decodes a result, which must be no error and say the same on both channels.
func replyOf[T any](t *testing.T, result *mcp.CallToolResult) (reply T) {
	t.Helper()
	var structured T
	encoded, _ := json.Marshal(result.StructuredContent)
	if result.IsError || json.Unmarshal([]byte(textOf(result)), &reply) != nil || json.Unmarshal(encoded, &structured) != nil {
		t.Fatalf("not a reply: %s", textOf(result))
	}
	equal(t, "structured content", structured, reply)
	return reply
}

const handshake = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},` +
	`"clientInfo":{"name":"test","version":"1"}}}` + "\n" + `{"jsonrpc":"2.0","method":"notifications/initialized"}` + "\n"

// callLine writes the id last, as the TypeScript SDK does.
func callLine(id int, arguments string) string {
	return fmt.Sprintf(`{"method":"tools/call","params":{"name":"validate_patch","arguments":%s,"_meta":{"progressToken":"t"}},`+
		`"jsonrpc":"2.0","id":%d}`+"\n", arguments, id)
}

type message struct {
	ID     json.RawMessage
	Error  struct{ Code int }
	Params mcp.ProgressNotificationParams
	Result struct {
		Report reply.Report `json:"structuredContent"`
	}
}

func (s *server) initialized() *server {
	s.send(handshake)
	s.receive()
	return s
}

func (s *server) send(text string) {
	s.t.Helper()
	if _, err := io.WriteString(s.in, text); err != nil {
		s.t.Fatal(err)
	}
}

func (s *server) receive() (m message) {
	s.t.Helper()
	text, err := s.lines.ReadBytes('\n')
	if err != nil || json.Unmarshal(text, &m) != nil {
		s.t.Fatalf("read %q: %v", text, err)
	}
	return m
}

// answer skips notifications.
func (s *server) answer() message {
	s.t.Helper()
	for {
		if m := s.receive(); m.ID != nil || m.Error.Code != 0 {
			return m
		}
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// refused checks a report's decision, and its blocker's kind and details.
func refused(t *testing.T, r reply.Report, decision api.Decision, kind api.Kind, details string) {
	t.Helper()
	if r.Decision != decision || r.Blockers[0].Kind != kind || !strings.Contains(r.Blockers[0].Details, details) {
		t.Errorf("got %s with %+v; want %s with a %s blocker that says %q", r.Decision, r.Blockers, decision, kind, details)
	}
}
