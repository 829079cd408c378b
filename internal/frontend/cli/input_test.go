package cli

import (
	"math"
	"strings"
	"testing"
)

func TestAPatchIsDecodedAsItWasSaved(t *testing.T) {
	for name, test := range map[string]struct{ saved, want string }{
		"UTF-8":                {"+é\r\n", "+é\r\n"},
		"UTF-8 with a mark":    {"\uFEFF+é\n", "+é\n"},
		"a mark inside a hunk": {"+\uFEFFx\n", "+\uFEFFx\n"},
		"Latin-1":              {"+\xE9\n", "+\xE9\n"},
		"UTF-16LE":             {"\xFF\xFE+\x00\xE9\x00\x3D\xD8\x00\xDE", "+é😀"},
		"UTF-16BE":             {"\xFE\xFF\x00+\x00\xE9\xD8\x3D\xDE\x00", "+é😀"},
		"nothing":              {"", ""},
	} {
		if got, err := decodePatch(strings.NewReader(test.saved), math.MaxInt); err != nil || got != test.want {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, test.want)
		}
	}
}

func TestDamagedUTF16IsRefused(t *testing.T) {
	for _, saved := range []string{"\xFF\xFE+\x00x", "\xFF\xFE\x3D\xD8+\x00"} {
		if got, err := decodePatch(strings.NewReader(saved), 100); err == nil {
			t.Errorf("%q was read as %q", saved, got)
		}
	}
}

// The start of a patch can be harmless where the whole is not.
func TestAPatchIsReadWholeOrNotAtAll(t *testing.T) {
	const limit = 10
	for mark, unit := range map[string]string{"": "x", "\uFEFF": "x", "\xFF\xFE": "x\x00"} {
		for size := range 4 * limit {
			got, err := decodePatch(strings.NewReader(mark+strings.Repeat(unit, size)), limit)
			if size <= limit && (err != nil || len(got) != size) || size > limit && err == nil {
				t.Errorf("%d characters after the mark %q: got %q, %v", size, mark, got, err)
			}
		}
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestEndlessInputIsRefused(t *testing.T) {
	if _, err := decodePatch(endless{}, 1000); err == nil || !strings.Contains(err.Error(), "1000 bytes") {
		t.Errorf("got %v, want an error that names the limit", err)
	}
}
