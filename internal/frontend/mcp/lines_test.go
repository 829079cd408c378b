package mcp

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

func FuzzAnOutlineKeepsTheIDHoweverItsLineIsCut(f *testing.F) {
	f.Add(`a\"]`, uint8(3))
	f.Add(`\\\`, uint8(0))
	f.Add("\n[{", uint8(200))
	f.Fuzz(func(t *testing.T, piece string, size uint8) {
		long := strings.Repeat("x", maxOutlineString) + piece + piece
		text, err := json.Marshal(map[string]any{"a": long, "b": []string{long}, "id": 7})
		if err != nil {
			t.Fatal(err)
		}
		var o outliner
		for chunk := range slices.Chunk(text, int(size)+1) {
			o.write(chunk)
		}
		if want := `{"a":"","b":[],"id":7}`; piece != "" && string(o.text) != want {
			t.Fatalf("got %.100q, want %s", o.text, want)
		}
	})
}
