package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"shadowlens/internal/base/text"
)

// A table is a JSON object or TOML table as decoded. Pyright passes over a value of the wrong type, key by key,
// so a struct cannot stand in for it.
type table = map[string]any

// maxExactInteger is the largest integer that JavaScript holds exactly. Pyright's TOML parser refuses larger ones.
const maxExactInteger = 1<<53 - 1

// parse returns a file's pyright settings, or nil if it has none.
func parse(file string, content []byte) (table, error) {
	if text.IsWide(content) {
		return nil, &Error{File: file, Line: 1, Reason: "is in UTF-16 or UTF-32, which pyright refuses; save it as UTF-8 without a byte order mark"}
	}
	if bytes.HasPrefix(content, []byte("\uFEFF")) {
		return nil, &Error{File: file, Line: 1, Reason: "starts with a byte order mark, which pyright refuses; save it without one"}
	}
	decode := decodeJSON
	if strings.HasSuffix(file, ".toml") {
		decode = decodeTOML
	}
	value, err := decode(file, bytes.ToValidUTF8(content, []byte("\uFFFD")))
	if err != nil || !truthy(value) {
		return nil, err
	}
	if fields, ok := value.(table); ok {
		return fields, nil
	}
	return table{}, nil
}

// truthy is JavaScript's test, by which pyright decides whether a file configures it.
func truthy(value any) bool {
	switch v := value.(type) {
	case json.Number:
		number, _ := v.Float64() // out of range gives an infinity, as in JavaScript
		return number != 0
	case float64:
		return v != 0 && !math.IsNaN(v)
	default:
		return value != nil && value != false && value != "" && value != int64(0)
	}
}

func decodeTOML(file string, content []byte) (any, error) {
	var document table
	if err := toml.Unmarshal(content, &document); err != nil {
		reason := fmt.Sprintf("is not valid TOML (%s); correct its syntax", strings.TrimPrefix(err.Error(), "toml: "))
		fault := &Error{File: file, Reason: reason}
		if located, ok := errors.AsType[*toml.DecodeError](err); ok {
			fault.Line, _ = located.Position()
		}
		return nil, fault
	}
	if holdsInexactInteger(document) {
		return nil, &Error{File: file, Reason: "holds an integer of 2^53 or more, which pyright refuses; write it as a string"}
	}
	tool, _ := document["tool"].(table)
	return tool["pyright"], nil
}

// holdsInexactInteger does not recurse, since dotted keys nest without limit.
func holdsInexactInteger(document table) bool {
	for pending := []any{document}; len(pending) > 0; pending = pending[1:] {
		switch v := pending[0].(type) {
		case int64:
			if v > maxExactInteger || v < -maxExactInteger {
				return true
			}
		case []any:
			pending = append(pending, v...)
		case table:
			pending = slices.AppendSeq(pending, maps.Values(v))
		}
	}
	return false
}
