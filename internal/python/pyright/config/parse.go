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

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/text"
)

// A table is a JSON object or TOML table as decoded. Pyright passes over a value of the wrong type, key by key,
// so a struct cannot stand in for it.
type table = map[string]any

// maxExactInteger is the largest integer that JavaScript holds exactly. Pyright's TOML parser refuses larger ones.
const maxExactInteger = 1<<53 - 1

// Parse returns a file's settings. Their Fields are nil if it has none.
func (d Dialect) Parse(file fspath.Abs, content []byte) (Layer, error) {
	layer := Layer{File: file}
	if text.IsWide(content) {
		const reason = "is in UTF-16 or UTF-32, which pyright refuses; save it as UTF-8 without a byte order mark"
		return layer, &Error{File: file, Line: 1, Reason: reason}
	}
	if bytes.HasPrefix(content, []byte(text.BOM)) {
		return layer, &Error{File: file, Line: 1, Reason: "starts with a byte order mark, which pyright refuses; save it without one"}
	}
	content = bytes.ToValidUTF8(content, []byte("\uFFFD"))
	var value any
	var err error
	if file.Ext() == ".toml" {
		layer.Table, value, err = d.decodeTOML(file, content)
	} else {
		value, err = decodeJSON(file, content)
	}
	if fields, ok := value.(table); ok {
		layer.Fields = fields
	} else if truthy(value) {
		layer.Fields = table{}
	}
	return layer, err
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

// decodeTOML returns the dialect's table under [tool], and its name.
func (d Dialect) decodeTOML(file fspath.Abs, content []byte) (name string, settings any, err error) {
	var document table
	if err := toml.Unmarshal(content, &document); err != nil {
		reason := fmt.Sprintf("is not valid TOML (%s); correct its syntax", strings.TrimPrefix(err.Error(), "toml: "))
		fault := &Error{File: file, Reason: reason}
		if located, ok := errors.AsType[*toml.DecodeError](err); ok {
			fault.Line, _ = located.Position()
		}
		return "", nil, fault
	}
	if holdsInexactInteger(document) {
		return "", nil, &Error{File: file, Reason: "holds an integer of 2^53 or more, which pyright refuses; write it as a string"}
	}
	tool, _ := document["tool"].(table)
	for _, candidate := range d.Tables {
		if !truthy(tool[candidate]) {
			continue
		}
		if name != "" {
			return "", nil, &Error{File: file, Reason: fmt.Sprintf("has both [tool.%s] and [tool.%s]; keep one of them", name, candidate)}
		}
		name = candidate
	}
	if name == "" {
		return "", nil, nil
	}
	return name, tool[name], nil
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
