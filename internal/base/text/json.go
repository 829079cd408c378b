package text

import (
	"bytes"
	"encoding/json"
	"fmt"
)

// CompactJSON encodes a value on one line, without escaping HTML. It panics on a value that JSON cannot hold.
func CompactJSON(value any) []byte {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(fmt.Errorf("encode %T: %w", value, err))
	}
	return bytes.TrimSuffix(encoded.Bytes(), []byte("\n"))
}

// JSONSize returns the bytes that s takes between its quotes in JSON.
func JSONSize(s string) int { return len(CompactJSON(s)) - len(`""`) }

// ClipJSON shortens s, if it must, so that its JSONSize is at most limit.
func ClipJSON(s string, limit int) string {
	if len(s) <= limit && JSONSize(s) <= limit {
		return s
	}
	room := limit - len(Ellipsis)
	if room < 0 {
		return ""
	}
	for i, r := range s {
		room -= JSONSize(string(r))
		if room < 0 {
			return s[:i] + Ellipsis
		}
	}
	return s
}
