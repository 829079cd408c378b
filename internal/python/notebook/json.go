package notebook

import (
	"encoding/json"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// jsonValue is the text of a value, and its offset in the whole document. The zero value stands for one that is absent.
type jsonValue struct {
	text   string
	offset int
}

// string returns "" for a value that is no string.
func (v jsonValue) string() (decoded string) {
	_ = json.Unmarshal([]byte(v.text), &decoded)
	return decoded
}

// member returns the value of an object's key.
func (v jsonValue) member(name string) jsonValue {
	decoder := json.NewDecoder(strings.NewReader(v.text))
	if opening, _ := decoder.Token(); opening != json.Delim('{') {
		return jsonValue{}
	}
	for decoder.More() {
		key, _ := decoder.Token() // after a fault there is no value either
		if value, ok := v.next(decoder); !ok || key == name {
			return value
		}
	}
	return jsonValue{}
}

// elements returns the values of an array.
func (v jsonValue) elements() (values []jsonValue) {
	decoder := json.NewDecoder(strings.NewReader(v.text))
	if opening, _ := decoder.Token(); opening != json.Delim('[') {
		return nil
	}
	for {
		value, ok := v.next(decoder)
		if !ok {
			return values
		}
		values = append(values, value)
	}
}

// next reads one value from a decoder of v's text.
func (v jsonValue) next(decoder *json.Decoder) (jsonValue, bool) {
	var raw json.RawMessage
	if decoder.Decode(&raw) != nil {
		return jsonValue{}, false
	}
	return jsonValue{text: string(raw), offset: v.offset + int(decoder.InputOffset()) - len(raw)}, true
}

// characterSize returns how many bytes spell the first character of a valid JSON string's content.
func characterSize(content string) int {
	const unicodeEscape = len(`\u0000`)
	switch {
	case strings.HasPrefix(content, `\u`):
		unit, _ := strconv.ParseUint(content[2:unicodeEscape], 16, 16)
		if utf16.IsSurrogate(rune(unit)) && strings.HasPrefix(content[unicodeEscape:], `\u`) {
			return 2 * unicodeEscape
		}
		return unicodeEscape
	case content[0] == '\\':
		return 2
	}
	_, size := utf8.DecodeRuneInString(content)
	return size
}
