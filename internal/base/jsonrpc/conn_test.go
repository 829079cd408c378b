package jsonrpc

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// These tests run in synctest bubbles, where a hang or a leaked goroutine fails at once.

func serveByName(ctx context.Context, _ *Conn, msg Message) (any, error) {
	switch msg.Method {
	case "wait":
		<-ctx.Done()
		return nil, ctx.Err()
	case "fail":
		return nil, errors.New("no luck")
	case "refuse":
		return nil, &Error{Code: CodeInvalidParams, Message: "bad params"}
	case "panic":
		panic("a bug")
	}
	return msg.Params, nil
}

// listen returns a connection and the raw end of its peer.
func listen(t *testing.T, options Options) (*Conn, net.Conn) {
	t.Helper()
	near, far := net.Pipe()
	if options.Handler == nil {
		options.Handler = serveByName
	}
	conn := NewConn(t.Context(), near, options)
	t.Cleanup(func() { <-conn.Done() })
	return conn, far
}

func frame(body string) string { return fmt.Sprintf("Content-Length: %d\r\n\r\n%s", len(body), body) }

func request(method string) string {
	return `{"jsonrpc":"2.0","id":1,"method":"` + method + `","params":["é😀"]}`
}

// replies sends the chunks, and returns the id and the result or error code of each reply.
func replies(t *testing.T, peer net.Conn, chunks []string) string {
	t.Helper()
	go func() {
		for _, chunk := range chunks {
			_, _ = io.WriteString(peer, chunk) // a strict connection hangs up
		}
	}()
	_ = peer.SetReadDeadline(time.Now().Add(time.Second))
	var all []string
	for in := bufio.NewReader(peer); ; {
		body, err := readFrame(in)
		if errors.Is(err, io.EOF) {
			all = append(all, "closed")
		}
		if err != nil {
			return strings.Join(all, ", ")
		}
		var reply struct {
			ID, Result json.RawMessage
			Error      *Error
		}
		if err := json.Unmarshal(body, &reply); err != nil {
			t.Fatalf("%q: %v", body, err)
		}
		if reply.Error != nil {
			reply.Result = fmt.Append(nil, reply.Error.Code)
		}
		all = append(all, fmt.Sprintf("%s %s", reply.ID, reply.Result))
	}
}

const echoed = `1 ["é😀"]`

func TestARequestGetsOneReplyHoweverItIsFramed(t *testing.T) {
	echo := frame(request("echo"))
	cancel := frame(`{"jsonrpc":"2.0","method":"$/cancelRequest","params":{"id":1}}`)
	for _, c := range []struct {
		name   string
		chunks []string
		want   string
	}{
		{"in pieces", strings.Split(echo, ""), echoed},
		{"two at once", []string{echo + echo}, echoed + ", " + echoed},
		{"other headers", []string{"\r\nContent-Type: text\r\n" + strings.ToLower(echo)}, echoed},
		{"bare newlines", []string{strings.ReplaceAll(echo, "\r", "")}, echoed},
		{"a plain error", []string{frame(request("fail"))}, "1 -32803"},
		{"an error with a code", []string{frame(request("refuse"))}, "1 -32602"},
		{"a panic", []string{frame(request("panic"))}, "1 -32603"},
		{"cancelled", []string{frame(request("wait")), cancel}, "1 -32800"},
		{"cancelled too early", []string{cancel, echo}, echoed},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				_, peer := listen(t, Options{})
				if got := replies(t, peer, c.chunks); got != c.want {
					t.Errorf("got %s, want %s", got, c.want)
				}
			})
		})
	}
}

func TestAMalformedFrameEndsAStrictConnectionAndNotALenientOne(t *testing.T) {
	for _, c := range []struct{ name, input, refusal string }{
		{"broken JSON", frame(`{"id":`), "null -32700"},
		{"an empty body", frame(""), "null -32700"},
		{"not an object", frame("null"), "null -32600"},
		{"a method that is a number", frame(`{"jsonrpc":"2.0","id":7,"method":3}`), "7 -32600"},
		{"no header", "hello\r\n", "null -32700"},
		{"no length", "Content-Type: text\r\n\r\n{}", "null -32700"},
		{"a negative length", "Content-Length: -1\r\n\r\n", "null -32700"},
		{"a length in words", "Content-Length: two\r\n\r\n{}", "null -32700"},
		{"an endless header", strings.Repeat("x", maxHeaderLine+1), "null -32700"},
	} {
		for lenient, want := range map[bool]string{false: "closed", true: c.refusal + ", " + echoed} {
			t.Run(fmt.Sprint(c.name, " lenient=", lenient), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					_, peer := listen(t, Options{Lenient: lenient})
					if got := replies(t, peer, []string{c.input, frame(request("echo"))}); got != want {
						t.Errorf("got %s, want %s", got, want)
					}
				})
			})
		}
	}
}

func TestACallThatIsCutShortStopsItsHandler(t *testing.T) {
	for _, c := range []struct {
		name string
		cut  func(cancel func(), client, server *Conn)
		want error
	}{
		{"cancelled", func(cancel func(), _, _ *Conn) { cancel() }, context.Canceled},
		{"the caller closes", func(_ func(), client, _ *Conn) { client.Close() }, ErrClosed},
		{"the peer closes", func(_ func(), _, server *Conn) { server.Close() }, ErrClosed},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				stopped := make(chan struct{})
				server, peer := listen(t, Options{Handler: func(ctx context.Context, conn *Conn, msg Message) (any, error) {
					defer close(stopped)
					return serveByName(ctx, conn, msg)
				}})
				client := NewConn(t.Context(), peer, Options{Handler: serveByName})
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				time.AfterFunc(time.Second, func() { c.cut(cancel, client, server) })
				if err := client.Call(ctx, "wait", nil, nil); !errors.Is(err, c.want) {
					t.Errorf("got %v, want %v", err, c.want)
				}
				<-stopped
			})
		})
	}
}

func TestNotificationsAreHandledInOrderEvenAfterThePeerHasLeft(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var order string
		conn, peer := listen(t, Options{Handler: func(_ context.Context, _ *Conn, msg Message) (any, error) {
			time.Sleep(time.Minute - time.Duration(len(msg.Method))*time.Second)
			order += msg.Method + " "
			return nil, nil
		}})
		for _, method := range []string{"a", "bb", "ccc"} {
			_, _ = io.WriteString(peer, frame(`{"jsonrpc":"2.0","method":"`+method+`"}`))
		}
		peer.Close()
		if <-conn.Done(); order != "a bb ccc " {
			t.Errorf("handled %q", order)
		}
	})
}

func TestAPeerThatStopsReadingEndsTheConnection(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		conn, _ := listen(t, Options{WriteTimeout: time.Minute})
		if err := conn.Notify("unread", nil); err == nil {
			t.Error("the write succeeded")
		}
		<-conn.Done()
	})
}
