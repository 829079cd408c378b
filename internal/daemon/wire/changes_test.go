package wire

import (
	"encoding/json"
	"reflect"
	"testing"

	"shadowlens/internal/api"
	"shadowlens/internal/base/text"
	"shadowlens/internal/patch"
	"shadowlens/internal/testenv"
)

func TestChangesKeepTheirBytesOnTheSocket(t *testing.T) {
	latin := patch.Change{OldPath: "caf\xe9.py", NewPath: "th\xe9.py", Old: []byte("\xe9"), New: []byte("\xff")}
	for _, changes := range [][]patch.Change{nil, {}, {latin}} {
		packed, err := PackRequest(api.Request{Changes: changes})
		testenv.Must(t, err)
		var received Request
		testenv.Must(t, json.Unmarshal(text.CompactJSON(packed), &received))
		if got, err := received.Unpack(); err != nil || !reflect.DeepEqual(got.Changes, changes) {
			t.Errorf("got %#v (%v), want %#v", got.Changes, err, changes)
		}
	}
}
