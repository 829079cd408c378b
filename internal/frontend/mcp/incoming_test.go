package mcp_test

import (
	"io"
	"strings"
	"testing"
)

func FuzzNoLineKeepsTheNextFromItsAnswer(f *testing.F) {
	for _, seed := range []string{
		"null", `[null,[]]`, `{"jsonrpc":"2.0","id":1}`, `{"jsonrpc":"2.0","id":1,"error":null}`, `{"jsonrpc":"2.0","id":1.5,"method":"ping"}`,
		`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":null}`, `{"jsonrpc":"2.0","id":1,"method":"initialize","params":null}`,
		`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":{}}}`, `{"jsonrpc":"2.0","method":"notifications/cancelled"}`,
		`{"jsonrpc":"2.0","id":1,"method":"notifications/initialized"}`, `{"jsonrpc":"2.0","method":"tools/list"}`,
		`{"jsonrpc":"2.0","id":1,"method":"subscriptions/listen","params":null}`, `{"jsonrpc":"2.0","id":1,"method":"logging/setLevel"}`,
		callLine(1, `{"edits":[null,{"path":1}]}`), callLine(1, "null") + callLine(1, "[]"), handshake,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, line string) {
		const id = `"id":"the next line"`
		s := serve(t, passing).initialized()
		sent := make(chan struct{})
		go func() {
			defer close(sent)
			_, _ = io.WriteString(s.in, line+"\n{"+id+`,"jsonrpc":"2.0","method":"ping"}`+"\n") // a failure shows as a missing answer
		}()
		defer func() {
			s.cancel()
			s.out.Close()
			s.in.Close()
			<-sent
		}()
		for {
			reply, err := s.lines.ReadString('\n')
			if err != nil {
				t.Fatalf("after %q the session ended: %v", line, err)
			}
			if strings.Contains(reply, id) {
				return
			}
		}
	})
}
