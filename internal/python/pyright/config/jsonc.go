package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"shadowlens/internal/base/fspath"
)

// decodeJSON reads JSON with comments and trailing commas. It leaves the parsing to encoding/json because that
// bounds nesting: the libraries for this dialect overflow the stack on a long enough run of brackets.
func decodeJSON(file fspath.Abs, text []byte) (any, error) {
	plain := bytes.TrimRight(PlainJSON(text), " \t\r\n")
	if len(plain) == 0 {
		return nil, &Error{File: file, Reason: "is empty, which pyright refuses; write {} in it"}
	}
	// Unmarshal, unlike a Decoder, objects to text after the value.
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(plain, new(json.RawMessage))); ok {
		line := bytes.Count(plain[:max(syntax.Offset-1, 0)], []byte("\n")) + 1
		return nil, &Error{File: file, Line: line, Reason: fmt.Sprintf("is not valid JSON (%v); correct its syntax", syntax)}
	}
	decoder := json.NewDecoder(bytes.NewReader(plain))
	decoder.UseNumber() // a number too large for a float is no error in JavaScript
	var value any
	if err := decoder.Decode(&value); err != nil {
		return nil, fmt.Errorf("decode %s: %w", file, err)
	}
	return value, nil
}

// PlainJSON returns text with spaces for its comments and trailing commas, and with its lines intact.
func PlainJSON(text []byte) []byte {
	out := bytes.Clone(text)
	var last, beforeLast byte // the first bytes of the latest two tokens
	lastAt := 0
	for i := 0; i < len(out); i++ {
		for j := range commentLength(out[i:]) {
			if out[i+j] != '\n' {
				out[i+j] = ' '
			}
		}
		c, at := out[i], i
		switch c {
		case ' ', '\t', '\r', '\n':
			continue
		case '"':
			for i++; i < len(out) && out[i] != '"'; i++ {
				if out[i] == '\\' {
					i++
				}
			}
		case ']', '}':
			if last == ',' && beforeLast != '[' && beforeLast != '{' {
				out[lastAt] = ' '
			}
		case '/':
			return out // no comment starts here, so the text is invalid
		}
		beforeLast = last
		last = c
		lastAt = at
	}
	return out
}

// commentLength measures the comment that text starts with. One that is never closed does not count.
func commentLength(text []byte) int {
	if bytes.HasPrefix(text, []byte("//")) {
		if end := bytes.IndexAny(text, "\r\n"); end >= 0 {
			return end
		}
		return len(text)
	}
	if body, ok := bytes.CutPrefix(text, []byte("/*")); ok {
		if end := bytes.Index(body, []byte("*/")); end >= 0 {
			return end + len("/**/")
		}
	}
	return 0
}
