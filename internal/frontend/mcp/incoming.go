package mcp

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"shadowlens/internal/base/text"
)

// sizeHeader marks a request that is only the outline of an oversized one. A header is the SDK's way from a transport to a handler.
const sizeHeader = "Content-Length"

// oversize returns the size of a request that was too large to read whole, and so must not be run.
func oversize(req *mcp.CallToolRequest) (size string, oversized bool) {
	if req.Extra != nil {
		size = req.Extra.Header.Get(sizeHeader)
	}
	return size, size != ""
}

// readMessages passes on each valid message of the input, and answers the rest itself. It returns what ended the input.
func (c *connection) readMessages() error {
	in := bufio.NewReaderSize(c.in, 64<<10)
	for {
		l, err := readLine(in)
		// Windows shells put a byte order mark before what they pipe.
		l.text = bytes.TrimSpace(bytes.TrimPrefix(l.text, []byte(text.BOM)))
		if len(l.text) > 0 || l.oversized() {
			c.acceptLine(l)
		}
		if err != nil || c.ctx.Err() != nil {
			return err
		}
	}
}

func (c *connection) acceptLine(l line) {
	var items []json.RawMessage
	switch {
	case l.oversized():
		c.acceptOutline(l)
	case !json.Valid(l.text):
		c.reject(nil, nil, jsonrpc.CodeParseError, "the line is not JSON: send one JSON-RPC message per line")
	case l.text[0] == '[' && json.Unmarshal(l.text, &items) == nil && len(items) > 0:
		b := &batch{pending: len(items)}
		for _, raw := range items {
			c.accept(raw, b)
		}
	default:
		c.accept(l.text, nil)
	}
}

func (c *connection) accept(raw []byte, b *batch) {
	message, err := jsonrpc.DecodeMessage(raw)
	if err != nil {
		c.reject(raw, b, jsonrpc.CodeInvalidRequest, `a request needs "jsonrpc":"2.0", a method, and a string or integer id`)
		return
	}
	c.deliver(message, b)
}

// acceptOutline leaves an oversized tool call to its tool, which refuses it in the shape of its usual reply.
func (c *connection) acceptOutline(l line) {
	message, _ := jsonrpc.DecodeMessage(l.text)
	if request, ok := message.(*jsonrpc.Request); ok && request.Method == "tools/call" {
		request.Extra = &mcp.RequestExtra{Header: http.Header{sizeHeader: {strconv.Itoa(l.size)}}}
		c.deliver(request, nil)
		return
	}
	c.reject(l.text, nil, jsonrpc.CodeInvalidRequest, fmt.Sprintf("the message takes %d bytes, over the limit of %d", l.size, maxLineBytes))
}

// reject answers a message that the SDK must not see: under its id, if it has a usable one.
// Otherwise the reply has no id, since MCP, unlike plain JSON-RPC, allows no null there.
func (c *connection) reject(raw []byte, b *batch, code int64, reason string) {
	var envelope struct {
		ID json.RawMessage `json:"id"`
	}
	id := ""
	if json.Unmarshal(raw, &envelope) == nil && len(envelope.ID) > 0 && bytes.ContainsAny(envelope.ID[:1], `"-0123456789`) {
		id = `"id":` + string(envelope.ID) + ","
	}
	reply := fmt.Appendf(nil, `{"jsonrpc":"2.0",%s"error":{"code":%d,"message":%q}}`, id, code, reason)
	// If the output is broken, the next real reply finds out and ends the session.
	_ = c.respond(c.ctx, reply, b)
}
