package jsonrpc

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	// maxBody bounds one message. The largest that we send is a patch of many whole files.
	maxBody = 256 << 20
	// maxHeaderLine is also the size of the read buffer.
	maxHeaderLine = 64 << 10
)

// errMalformed marks a message that was read to its end and made no sense: the next one can still be read.
var errMalformed = errors.New("malformed message")

// stream frames messages with Content-Length headers. Unlike jsonrpc2's own codec, it bounds what it
// reads, survives a bad message, and does not wait for ever on a peer that has stopped reading.
type stream struct {
	in           *bufio.Reader
	transport    io.ReadWriteCloser
	lenient      bool
	writeTimeout time.Duration

	writing sync.Mutex // keeps frames whole
}

// ReadObject implements jsonrpc2.ObjectStream.
func (s *stream) ReadObject(v any) error {
	for {
		body, err := readFrame(s.in)
		if err == nil {
			if err = decodeMessage(body, v); err == nil {
				return nil
			}
		}
		if !s.lenient || !errors.Is(err, errMalformed) {
			return err
		}
		if err := s.WriteObject(refusal(body, err)); err != nil {
			return err
		}
	}
}

func decodeMessage(body []byte, v any) error {
	if !bytes.HasPrefix(bytes.TrimSpace(body), []byte("{")) {
		return fmt.Errorf("%w: not a JSON object", errMalformed)
	}
	if err := json.Unmarshal(body, v); err != nil {
		return fmt.Errorf("%w: %w", errMalformed, err)
	}
	return nil
}

// refusal answers a malformed message, under its id if that much can be read.
func refusal(body []byte, cause error) any {
	var reply struct {
		Version string          `json:"jsonrpc"`
		ID      json.RawMessage `json:"id"`
		Error   *Error          `json:"error"`
	}
	code := int64(CodeInvalidRequest)
	if json.Unmarshal(body, &reply) != nil {
		code = CodeParseError
	}
	reply.Version = "2.0"
	reply.Error = &Error{Code: code, Message: cause.Error()}
	return reply
}

// readFrame returns the body of the next message.
func readFrame(in *bufio.Reader) ([]byte, error) {
	length := int64(-1)
	headers := 0
	for {
		line, err := in.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) {
			return nil, fmt.Errorf("%w: a header line is too long", errMalformed)
		} else if err != nil {
			return nil, err
		}
		header := strings.ToLower(strings.TrimSpace(string(line)))
		if header == "" && headers > 0 {
			break
		}
		if header == "" {
			continue
		}
		headers++
		// Searching the whole line finds the way back after a body whose length was missing or too short.
		if _, value, found := strings.Cut(header, "content-length:"); found {
			if length, err = strconv.ParseInt(strings.TrimSpace(value), 10, 64); err != nil {
				length = -1
			}
		} else if !strings.Contains(header, ":") {
			return nil, fmt.Errorf("%w: %.40q is not a header", errMalformed, header)
		}
	}
	if length < 0 {
		return nil, fmt.Errorf("%w: no valid Content-Length", errMalformed)
	}
	if length > maxBody {
		if _, err := io.CopyN(io.Discard, in, length); err != nil {
			return nil, err
		}
		return nil, fmt.Errorf("%w: %d bytes exceed the limit of %d", errMalformed, length, maxBody)
	}
	body, err := io.ReadAll(io.LimitReader(in, length))
	if err == nil && int64(len(body)) < length {
		err = io.ErrUnexpectedEOF
	}
	return body, err
}

// WriteObject implements jsonrpc2.ObjectStream.
func (s *stream) WriteObject(v any) error {
	body, err := json.Marshal(v)
	if err != nil {
		return err
	}
	s.writing.Lock()
	defer s.writing.Unlock()
	if s.writeTimeout > 0 {
		defer time.AfterFunc(s.writeTimeout, func() { _ = s.Close() }).Stop()
	}
	_, err = s.transport.Write(append(fmt.Appendf(nil, "Content-Length: %d\r\n\r\n", len(body)), body...))
	return err
}

// Close implements jsonrpc2.ObjectStream.
func (s *stream) Close() error { return s.transport.Close() }

// Pipes joins the two halves of a connection. Closing it closes both.
func Pipes(in io.ReadCloser, out io.WriteCloser) io.ReadWriteCloser {
	return pipes{in, out}
}

type pipes struct {
	io.ReadCloser
	io.WriteCloser
}

func (p pipes) Close() error { return errors.Join(p.WriteCloser.Close(), p.ReadCloser.Close()) }
