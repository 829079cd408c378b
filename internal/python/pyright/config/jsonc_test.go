package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"reflect"
	"testing"
)

func FuzzCommentsAndTrailingCommasChangeNoValue(f *testing.F) {
	for _, seed := range []string{`{"a": ["//", "\\", "/*\"", 1e999]}`, "{/* a */\"b\": [1,],// c\r\n}", "[,]", "{}/*/", `"\`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		got, err := decodeJSON("f", input)
		if err != nil {
			fault, ok := errors.AsType[*Error](err)
			if !ok || json.Valid(input) || fault.Line > 1+bytes.Count(input, []byte("\n")) {
				t.Fatalf("%q gives %v", input, err)
			}
			return
		}
		want := got
		if json.Valid(input) {
			decoder := json.NewDecoder(bytes.NewReader(input))
			decoder.UseNumber()
			if want = nil; decoder.Decode(&want) != nil {
				t.Fatalf("%q does not decode", input)
			}
		}
		wrapped, err := decodeJSON("f", []byte("// \"\n[/* ] */"+string(input)+"\n, /**/ ]"))
		if err != nil || !reflect.DeepEqual(wrapped, []any{want}) {
			t.Fatalf("%q in a list gives %v, %v; want %v", input, wrapped, err, want)
		}
	})
}
