package patch

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// quote writes a name in git's C style if it would not survive on a header line as it is.
func quote(name string) string {
	special := func(r rune) bool { return r == '"' || r == '\\' || r == utf8.RuneError || !unicode.IsPrint(r) }
	if !strings.ContainsFunc(name, special) && name == strings.TrimSpace(name) {
		return name
	}
	var out strings.Builder
	for _, b := range []byte(name) {
		if b >= utf8.RuneSelf || special(rune(b)) {
			fmt.Fprintf(&out, `\%03o`, b)
		} else {
			out.WriteByte(b)
		}
	}
	return `"` + out.String() + `"`
}

// cutQuoted reads the name in git's C style that s starts with, if any.
func cutQuoted(s string) (name, rest string, ok bool) {
	if !strings.HasPrefix(s, `"`) {
		return "", s, false
	}
	var out []byte
	for rest = s[1:]; rest != "" && rest[0] != '"'; {
		if rest[0] != '\\' {
			out = append(out, rest[0])
			rest = rest[1:]
			continue
		}
		value, multibyte, tail, err := strconv.UnquoteChar(rest, '"')
		if err != nil || multibyte {
			return "", s, false
		}
		out = append(out, byte(value&0xff))
		rest = tail
	}
	if rest == "" {
		return "", s, false
	}
	return string(out), rest[1:], true
}

// unquote reads a name that fills s, quoted or not.
func unquote(s string) string {
	if name, rest, ok := cutQuoted(s); ok && strings.TrimSpace(rest) == "" {
		return name
	}
	return s
}
