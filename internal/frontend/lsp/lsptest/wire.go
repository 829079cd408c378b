package lsptest

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"shadowlens/internal/testenv"
)

type message struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id,omitempty"`
	Method  string          `json:"method,omitempty"`
	Params  json.RawMessage `json:"params,omitempty"`
	Result  json.RawMessage `json:"result,omitempty"`
	Error   *Error          `json:"error,omitempty"`
}

// Error is the server's answer to a request that failed.
type Error struct {
	Code    int
	Message string
	Data    json.RawMessage
}

// SendRaw frames a body as it is.
func (e *Editor) SendRaw(body string) {
	e.writing.Lock()
	defer e.writing.Unlock()
	fmt.Fprintf(e.in, "Content-Length: %d\r\n\r\n%s", len(body), body) // a server that has gone fails the next wait
}

func (e *Editor) send(m Object) {
	m["jsonrpc"] = "2.0"
	if params, has := m["params"]; has && params == nil {
		delete(m, "params")
	}
	body, err := json.Marshal(m)
	if err != nil {
		e.t.Error(err)
	}
	e.SendRaw(string(body))
}

// Notify sends a notification.
func (e *Editor) Notify(method string, params any) {
	e.send(Object{"method": method, "params": params})
}

// Try sends a request, and decodes its result unless that is nil.
func (e *Editor) Try(method string, params, result any) *Error {
	e.t.Helper()
	e.mu.Lock()
	e.lastID++
	id := e.lastID
	e.mu.Unlock()
	e.send(Object{"id": id, "method": method, "params": params})
	return e.Reply(strconv.Itoa(id), result)
}

// Call is Try for a request that must succeed.
func (e *Editor) Call(method string, params, result any) {
	e.t.Helper()
	if failure := e.Try(method, params, result); failure != nil {
		e.t.Fatalf("%s failed with %d: %s", method, failure.Code, failure.Message)
	}
}

// Reply waits for the answer to the request whose id has this JSON text.
func (e *Editor) Reply(id string, result any) *Error {
	e.t.Helper()
	var reply message
	e.await("the reply to "+id, func() (arrived bool) {
		reply, arrived = e.replies[id]
		delete(e.replies, id)
		return arrived
	})
	if reply.Error == nil && result != nil {
		testenv.Must(e.t, json.Unmarshal(reply.Result, result))
	}
	return reply.Error
}

func (e *Editor) read(in *bufio.Reader) {
	for {
		m, err := readMessage(in)
		if errors.Is(err, io.EOF) {
			return
		} else if err != nil {
			e.t.Errorf("malformed output: %v", err)
			_, _ = io.Copy(io.Discard, in) // the framing is lost
			return
		}
		e.mu.Lock()
		result, err := e.receive(m)
		close(e.changed)
		e.changed = make(chan struct{})
		e.mu.Unlock()
		if err != nil {
			e.t.Errorf("%s %s: %v", m.Method, m.Params, err)
		}
		if m.Method != "" && m.ID != nil && result != unanswered {
			e.send(Object{"id": m.ID, "result": json.RawMessage(result)})
		}
	}
}

func readMessage(in *bufio.Reader) (m message, err error) {
	header, err := in.ReadString('\n')
	if header == "" {
		return m, err
	}
	length, err := strconv.Atoi(strings.TrimSuffix(strings.TrimPrefix(header, "Content-Length: "), "\r\n"))
	blank, _ := in.ReadString('\n')
	if err != nil || blank != "\r\n" {
		return m, fmt.Errorf("%q is not a header", header+blank)
	}
	body := make([]byte, length)
	if _, err := io.ReadFull(in, body); err != nil {
		return m, err
	}
	if err := decode(body, &m); err != nil {
		return m, err
	}
	switch {
	case m.Version != "2.0" || !utf8.Valid(body):
		err = errors.New("not JSON-RPC 2.0 in UTF-8")
	case m.Method == "" && (m.ID == nil || (m.Result == nil) == (m.Error == nil)):
		err = errors.New("a reply needs an id, and either a result or an error")
	case m.Params != nil && m.Params[0] != '{':
		err = errors.New("the params are not an object")
	default:
		return m, nil
	}
	return m, fmt.Errorf("%w: %s", err, body)
}

// decode refuses members that the type lacks.
func decode(data []byte, v any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	return decoder.Decode(v)
}
