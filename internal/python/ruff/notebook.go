package ruff

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// notebook relates ruff's positions, which count within a cell, to the JSON text that a patch edits.
type notebook struct {
	text string
	// cells holds, for each cell, the strings that make up its source.
	cells [][]literal
}

// literal is the span of a JSON string in the text, without its quotes.
type literal struct{ start, end int }

// parseNotebook reads as many cells as the text has before any fault. Ruff reports the fault.
func parseNotebook(text string) *notebook {
	n := &notebook{text: text}
	whole := jsonValue{text: text}
	for _, cell := range whole.member("cells").elements() {
		source := cell.member("source")
		parts := source.elements()
		if strings.HasPrefix(source.text, `"`) {
			parts = []jsonValue{source}
		}
		var literals []literal
		for _, part := range parts {
			if strings.HasPrefix(part.text, `"`) {
				literals = append(literals, literal{part.offset + 1, part.offset + len(part.text) - 1})
			}
		}
		n.cells = append(n.cells, literals)
	}
	return n
}

// locate returns the position in the text of a position in a cell. Cells count from 1.
// A position past the end of the cell becomes that end.
func (n *notebook) locate(cell int, wanted position) position {
	if cell > len(n.cells) {
		return position{}
	}
	at := position{Row: 1, Column: 1}
	offset := 0
	for _, part := range n.cells[cell-1] {
		for offset = part.start; offset < part.end; {
			if at.Row > wanted.Row || at.Row == wanted.Row && at.Column >= wanted.Column {
				return n.positionOf(offset)
			}
			rest := n.text[offset:part.end]
			if strings.HasPrefix(rest, `\n`) || strings.HasPrefix(rest, `\r`) && !strings.HasPrefix(rest, `\r\n`) {
				at = position{Row: at.Row + 1}
			}
			at.Column++
			offset += characterSize(rest)
		}
	}
	return n.positionOf(offset)
}

func (n *notebook) positionOf(offset int) position {
	before := n.text[:offset]
	line := before[strings.LastIndexByte(before, '\n')+1:]
	return position{Row: strings.Count(before, "\n") + 1, Column: utf8.RuneCountInString(line) + 1}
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

// isForeignNotebook reports whether a notebook names a language other than Python. Ruff opens such a one, and says nothing.
func isForeignNotebook(text string) bool {
	var content struct {
		Metadata struct {
			LanguageInfo struct {
				Name string `json:"name"`
			} `json:"language_info"`
			Kernel struct {
				Language string `json:"language"`
			} `json:"kernelspec"`
		} `json:"metadata"`
	}
	_ = json.Unmarshal([]byte(text), &content) // ruff reports a notebook that does not parse
	return cmp.Or(content.Metadata.LanguageInfo.Name, content.Metadata.Kernel.Language, "python") != "python"
}

// jsonValue is the text of a value, and its offset in the whole document. The zero value stands for one that is absent.
type jsonValue struct {
	text   string
	offset int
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
