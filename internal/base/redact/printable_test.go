package redact_test

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"shadowlens/internal/base/redact"
)

func FuzzPrintableTextAndJSONCommandNoTerminal(f *testing.F) {
	f.Add("a\x1b]0;title\a\x1b\x1b[0m[2J\r\x7f\u009b2J\u202e\u2066\u061c\x9b é\\")
	f.Add("\xc2\x1b[m\x9b\xe2\x80\x00\xae")
	commands := func(r rune) bool {
		return unicode.IsControl(r) && r != '\n' && r != '\t' || unicode.Is(unicode.Bidi_Control, r)
	}
	f.Fuzz(func(t *testing.T, s string) {
		if got := redact.Printable(s); strings.ContainsFunc(got, commands) || !utf8.ValidString(got) {
			t.Fatalf("%q became %q", s, got)
		}
		encoded, _ := json.Marshal(s)
		got, back := redact.PrintableJSON(encoded), ""
		if strings.ContainsFunc(string(got), commands) || json.Unmarshal(got, &back) != nil || back != string([]rune(s)) {
			t.Fatalf("%q became the JSON %q", s, got)
		}
	})
}
