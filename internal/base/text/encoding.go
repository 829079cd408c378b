package text

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

// BOM is the byte order mark in UTF-8.
const BOM = "\ufeff"

// Source returns the text that pyright reads from a file holding raw: UTF-8 whatever the coding line says, with one U+FFFD
// for each broken sequence, as node decodes it. A BOM is kept, because pyright keeps it and counts it as the first column of
// the first line. Ruff and editors do not count it.
func Source(raw []byte) string {
	if utf8.Valid(raw) {
		return string(raw)
	}
	decoded, _ := unicode.UTF8.NewDecoder().Bytes(raw) // This decoder replaces what it cannot read, and never fails.
	return string(decoded)
}

// IsWide reports whether text that should start with ASCII is in UTF-16 or UTF-32, with or without a BOM.
func IsWide[T string | []byte](raw T) bool {
	return strings.Contains(string(raw[:min(len(raw), 4)]), "\x00")
}

// Encoding is how a file stores its text. The zero value is UTF-8 without a BOM. Encodings can be compared with ==.
type Encoding struct {
	name string
	bom  string
	// codec is nil when the bytes are the text.
	codec encoding.Encoding
}

// HasBOM reports whether the file starts with a byte order mark.
func (e Encoding) HasBOM() bool { return e.bom != "" }

// Decode returns a file's text, without its BOM, and the encoding that turns that text back into exactly raw. The encoding is
// given by a UTF-8 or UTF-16 BOM, else by a PEP 263 coding line, else it is UTF-8. Bytes that are not valid in it stay in the
// text as invalid UTF-8.
//
// Decode fails if the coding line names an encoding that cannot be read and restored, and the file is not plain ASCII. It then
// still returns raw as the text, with the zero Encoding.
func Decode(raw []byte) (string, Encoding, error) {
	e, known := detect(raw)
	body := raw[len(e.bom):]
	if !known {
		if bytes.ContainsFunc(raw, func(r rune) bool { return r >= utf8.RuneSelf }) {
			return string(raw), Encoding{}, fmt.Errorf("the coding line's %q is not supported; convert the file to UTF-8", e.name)
		}
		return string(raw), Encoding{}, nil
	}
	if e.codec == nil {
		return string(body), e, nil
	}
	if s, ok := e.decodeExactly(body); ok {
		return s, e, nil
	}
	s := e.decodeAroundInvalid(body)
	if back, err := e.Encode(s); err != nil || !bytes.Equal(back, raw) {
		return string(raw), Encoding{}, fmt.Errorf("the file is not valid %s; convert it to UTF-8", e.name)
	}
	return s, e, nil
}

// Encode returns the bytes of a file that holds s. It fails if the encoding lacks one of the characters.
func (e Encoding) Encode(s string) ([]byte, error) {
	raw := []byte(e.bom)
	if e.codec == nil {
		return append(raw, s...), nil
	}
	encoder := e.codec.NewEncoder()
	for s != "" {
		valid, invalid, rest := cutEscape(s)
		encoded, err := encoder.String(valid)
		if err != nil {
			return nil, fmt.Errorf("%s cannot store %q: %w", e.name, e.firstMissing(valid), err)
		}
		raw = append(append(raw, encoded...), invalid...)
		s = rest
	}
	return raw, nil
}

func (e Encoding) firstMissing(s string) rune {
	encoder := e.codec.NewEncoder()
	for _, r := range s {
		if _, err := encoder.String(string(r)); err != nil {
			return r
		}
	}
	return utf8.RuneError
}

// codingLine is the rule of PEP 263: a comment on the first line, or on the second after a line without code.
var codingLine = regexp.MustCompile(`\A(?:[ \t\f]*(?:#[^\r\n]*)?(?:\r\n?|\n))??[ \t\f]*#[^\r\n]*?coding[:=][ \t]*([-\w.]+)`)

func detect(raw []byte) (e Encoding, known bool) {
	for _, marked := range []Encoding{
		{name: "utf-8", bom: BOM},
		{name: "utf-16", bom: "\xff\xfe", codec: unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)},
		{name: "utf-16", bom: "\xfe\xff", codec: unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)},
	} {
		if bytes.HasPrefix(raw, []byte(marked.bom)) {
			return marked, true
		}
	}
	if match := codingLine.FindSubmatch(raw); match != nil {
		return declared(string(match[1]))
	}
	return Encoding{}, true
}

// decodeExactly decodes raw, provided that encoding the result restores it.
func (e Encoding) decodeExactly(raw []byte) (string, bool) {
	decoded, err := e.codec.NewDecoder().Bytes(raw)
	if err != nil {
		return "", false
	}
	back, err := e.codec.NewEncoder().Bytes(decoded)
	return string(decoded), err == nil && bytes.Equal(back, raw)
}

// decodeAroundInvalid decodes one character at a time, and escapes each code unit that starts none.
func (e Encoding) decodeAroundInvalid(raw []byte) string {
	const longestCharacter = 4
	unit := max(1, len(e.bom)) // A BOM is one code unit.
	var text strings.Builder
next:
	for len(raw) > 0 {
		for size := unit; size <= min(longestCharacter, len(raw)); size += unit {
			if s, ok := e.decodeExactly(raw[:size]); ok {
				text.WriteString(s)
				raw = raw[size:]
				continue next
			}
		}
		size := min(unit, len(raw))
		for _, b := range raw[:size] {
			text.Write([]byte{0xed, 0xb0 | b>>6, 0x80 | b&0x3f})
		}
		raw = raw[size:]
	}
	return text.String()
}

// cutEscape splits s around its first escaped byte. As in Python's surrogateescape, byte b is held as the lone surrogate
// U+DC00+b, which no valid text contains.
func cutEscape(s string) (before string, invalid []byte, after string) {
	for i := 0; i+2 < len(s); i++ {
		if s[i] == 0xed && s[i+1]&0xfc == 0xb0 {
			return s[:i], []byte{s[i+1]<<6 | s[i+2]&0x3f}, s[i+3:]
		}
	}
	return s, nil, ""
}
