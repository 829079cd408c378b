package uv

import (
	"slices"

	"shadowlens/internal/base/tomlfile"
)

// table is TOML on its way from the workspace to uv. It stays untyped because every key must get through, known or not.
type table = tomlfile.Table

// ensureTable returns the table under key, which it adds if the key is absent. It is nil if the key holds something else.
func ensureTable(parent table, key string) table {
	if parent != nil && parent[key] == nil {
		parent[key] = map[string]any{}
	}
	return parent.Table(key)
}

// tablesIn returns a table, or the tables of a list.
func tablesIn(value any) []table {
	if t := tomlfile.AsTable(value); t != nil {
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
