// Package tomlfile looks into the TOML files of other tools, whose keys and types nobody has checked.
package tomlfile

import (
	"strings"

	"github.com/pelletier/go-toml/v2"

	"shadowlens/internal/base/text"
)

// Table is a whole file, or a table in one. A nil Table can be read, and has no keys.
type Table map[string]any

// Parse returns nil for a text that is not TOML. It passes over a byte order mark.
func Parse(content string) Table {
	table := map[string]any{}
	if toml.Unmarshal([]byte(strings.TrimPrefix(content, text.BOM)), &table) != nil {
		return nil
	}
	return table
}

// Get returns the value under a chain of keys, or nil.
func (t Table) Get(keys ...string) any {
	var value any = map[string]any(t)
	for _, key := range keys {
		value = AsTable(value)[key]
	}
	return value
}

// Table returns the table under a chain of keys, or nil.
func (t Table) Table(keys ...string) Table { return AsTable(t.Get(keys...)) }

// Text returns the string under a chain of keys, or "".
func (t Table) Text(keys ...string) string {
	value, _ := t.Get(keys...).(string)
	return value
}

// AsTable returns nil for a value that is no table.
func AsTable(value any) Table {
	table, _ := value.(map[string]any)
	return table
}
