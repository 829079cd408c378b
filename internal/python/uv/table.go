package uv

import (
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"shadowlens/internal/base/text"
)

// table is TOML on its way from the workspace to uv. It stays untyped because every key must get through, known or not.
type table map[string]any

func parseTable(content string) (t table, isTOML bool) {
	t = table{}
	return t, toml.Unmarshal([]byte(strings.TrimPrefix(content, text.BOM)), (*map[string]any)(&t)) == nil
}

// get returns the value under a chain of keys, or nil.
func (t table) get(keys ...string) any {
	value := t[keys[0]]
	if len(keys) == 1 {
		return value
	}
	return asTable(value).get(keys[1:]...)
}

func (t table) table(keys ...string) table { return asTable(t.get(keys...)) }

func (t table) text(keys ...string) string {
	value, _ := t.get(keys...).(string)
	return value
}

// child returns the table under key, which it adds if the key is absent. It is nil if the key holds something else.
func (t table) child(key string) table {
	if t != nil && t[key] == nil {
		t[key] = map[string]any{}
	}
	return t.table(key)
}

func asTable(value any) table {
	t, _ := value.(map[string]any)
	return t
}

// tablesIn returns a table, or the tables of a list.
func tablesIn(value any) []table {
	if t := asTable(value); t != nil {
		return []table{t}
	}
	var tables []table
	list, _ := value.([]any)
	for _, item := range list {
		tables = append(tables, tablesIn(item)...)
	}
	return tables
}

// stringsIn returns every string in a value, however deep, sorted.
func stringsIn(value any) []string {
	var found []string
	switch value := value.(type) {
	case string:
		found = append(found, value)
	case []any:
		for _, item := range value {
			found = append(found, stringsIn(item)...)
		}
	case map[string]any:
		for _, item := range value {
			found = append(found, stringsIn(item)...)
		}
	}
	slices.Sort(found)
	return found
}

var nameSeparators = regexp.MustCompile(`[-_.]+`)

// canonical normalises a package's name as PEP 503 does.
func canonical(name string) string {
	return strings.ToLower(nameSeparators.ReplaceAllString(name, "-"))
}
