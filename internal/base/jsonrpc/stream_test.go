package jsonrpc

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/sourcegraph/jsonrpc2"
)

type recorder struct{ bytes.Buffer }

func (*recorder) Close() error { return nil }

func framed(body string) string { return fmt.Sprintf("Content-Length: %d\r\n\r\n%s", len(body), body) }

// methodsIn reads a whole input, and checks that each refusal is a frame of JSON.
func methodsIn(t *testing.T, input string) (methods []string) {
	t.Helper()
	out := &recorder{}
	s := &stream{in: bufio.NewReaderSize(strings.NewReader(input), maxHeaderLine), transport: out, lenient: true}
	for {
		var request jsonrpc2.Request
		if err := s.ReadObject(&request); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			break
		} else if err != nil {
			t.Fatalf("the stream ended with %v", err)
		}
		methods = append(methods, request.Method)
	}
	for refusals := bufio.NewReader(out); ; {
		if body, err := readFrame(refusals); errors.Is(err, io.EOF) {
			return methods
		} else if err != nil || !json.Valid(body) {
			t.Fatalf("a refusal is %q, %v", body, err)
		}
	}
}

func FuzzABadBodyCostsOnlyItselfAndNoFramingBreaksTheStream(f *testing.F) {
	for _, seed := range []string{
		"", "null", `{"id":1}`, `{"id":{},"method":"m"}`, framed(`{"method":"m","params":[1]}`),
		"Content-Length: 99999999999\r\n\r\n", "Content-Type: x\ncontent-length:-1\n\n{}",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, input string) {
		methodsIn(t, input)
		if got := methodsIn(t, framed(input)+framed(`{"method":"next"}`)); len(got) == 0 || got[len(got)-1] != "next" {
			t.Fatalf("after the body %q came %q", input, got)
		}
	})
}

func TestABodyMayStartWithAnyAmountOfSpace(t *testing.T) {
	if got := methodsIn(t, framed(strings.Repeat(" ", 100)+`{"method":"m"}`)); len(got) != 1 {
		t.Errorf("got %q", got)
	}
}
