// Package uv asks the real uv whether a project's lock file is current, without letting it run anything of the project's.
package uv

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/text"
)

const (
	lockName     = "uv.lock"
	manifestName = "pyproject.toml"
	settingsName = "uv.toml"
)

// Tree is a workspace, patched or not. All paths are real and absolute.
type Tree interface {
	Root() fspath.Abs
	// Configs lists the workspace's settings files, every pyproject.toml included.
	Configs() []fspath.Abs
	// Read serves any path, inside the workspace or not. Its error is fs.ErrNotExist for an absent one.
	Read(path fspath.Abs) ([]byte, error)
}

type readFunc = func(path fspath.Abs) ([]byte, error)

// lockedProjects returns the directories, sorted, of the locks that cover the files.
func lockedProjects(read readFunc, files []fspath.Abs) []fspath.Abs {
	var dirs []fspath.Abs
	for _, file := range files {
		dir := file.Dir()
		switch file.Base() {
		case manifestName:
			dir = owner(read, dir)
		case lockName:
			if owner(read, dir) != dir {
				continue // Uv never opens a member's own lock.
			}
		default:
			continue
		}
		if _, err := read(dir.Child(lockName)); !errors.Is(err, fs.ErrNotExist) {
			dirs = append(dirs, dir)
		}
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

// owner returns the root of the uv workspace that has the project in dir as a member, or else dir.
func owner(read readFunc, dir fspath.Abs) fspath.Abs {
	for above := range dir.Ancestors() {
		manifest, _ := readTable(read, above.Child(manifestName)) // One that is broken claims no members.
		if manifest.table("tool", "uv", "workspace") != nil {
			if isMember(manifest, above, dir) {
				return above
			}
			return dir
		}
	}
	return dir
}

// isMember reports whether the manifest in root lists dir as a member of its uv workspace.
func isMember(manifest table, root, dir fspath.Abs) bool {
	relative, err := filepath.Rel(root.OS(), dir.OS())
	matches := func(key string) bool {
		return slices.ContainsFunc(stringsIn(manifest.get("tool", "uv", "workspace", key)), func(glob string) bool {
			return matchParts(strings.Split(filepath.Clean(glob), "/"), strings.Split(relative, "/"))
		})
	}
	return err == nil && matches("members") && !matches("exclude")
}

func matchParts(glob, path []string) bool {
	switch {
	case len(glob) == 0:
		return len(path) == 0
	case glob[0] == "**":
		return matchParts(glob[1:], path) || len(path) > 0 && matchParts(glob, path[1:])
	case len(path) == 0:
		return false
	}
	matched, _ := filepath.Match(strings.ReplaceAll(glob[0], "[!", "[^"), path[0]) // A bad glob matches nothing.
	return matched && matchParts(glob[1:], path[1:])
}

// table is TOML on its way from the workspace to uv. It stays untyped because every key must get through, known or not.
type table map[string]any

// syntaxError is a file that is not TOML.
type syntaxError struct{ path fspath.Abs }

func (e *syntaxError) Error() string { return e.path.OS() + " is not valid TOML" }

func readTable(read readFunc, path fspath.Abs) (table, error) {
	data, err := read(path)
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", path, err)
	}
	return parseTable(path, data)
}

func parseTable(path fspath.Abs, data []byte) (table, error) {
	content := map[string]any{}
	if toml.Unmarshal(bytes.TrimPrefix(data, []byte(text.BOM)), &content) != nil {
		return nil, &syntaxError{path}
	}
	return content, nil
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
