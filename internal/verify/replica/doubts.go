package replica

import (
	"bytes"
	"encoding/json"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"shadowlens/internal/api"
	"shadowlens/internal/patch"
)

const (
	namesRealPath = "names the real project by its absolute path, which leads to the unpatched files; make the path relative"
	notInstalled  = "changes dependencies, and the copy has those that are installed now"
	notRebuilt    = "is native code, and a compiled Python extension is not rebuilt"
)

var (
	// pathSettings are the files that tell a build or a test runner where code is.
	pathSettings = strings.Fields(`go.mod go.work Cargo.toml .cargo/config.toml pyproject.toml pytest.ini tox.ini setup.cfg conftest.py
		package.json tsconfig.json pom.xml Makefile`)
	nativeTypes = strings.Fields(`.pyx .pxd .c .h .cc .cpp .hpp .rs`)
)

// doubts looks at the finished copy for the known ways in which a command can pass without having seen the patch.
func (b *builder) doubts(o Options) []api.Doubt {
	var found []api.Doubt
	dirs, projects := map[string]bool{}, map[string]bool{}
	for _, c := range o.Changes {
		for _, rel := range []string{string(c.OldPath), string(c.NewPath)} {
			if rel == "" {
				continue
			}
			above := b.above(filepath.Join(b.root, rel))
			for _, dir := range above {
				dirs[dir] = true
			}
			if i := slices.IndexFunc(above, isPythonProject); i >= 0 {
				projects[above[i]] = true
				if slices.Contains(nativeTypes, filepath.Ext(rel)) && len(b.venvs) > 0 {
					found = append(found, api.Doubt{rel, notRebuilt})
				}
			}
		}
		if b.changesDependencies(c) {
			found = append(found, api.Doubt{string(c.NewPath), notInstalled})
		}
	}
	for dir := range dirs {
		for _, name := range pathSettings {
			if namesPath(textOf(b.place(dir), name), b.top) {
				rel, _ := filepath.Rel(b.root, filepath.Join(dir, name)) // Both are absolute.
				found = append(found, api.Doubt{rel, namesRealPath})
			}
		}
	}
	for project := range projects {
		found = append(found, b.installDoubts(project, o.Environ)...)
	}
	slices.SortFunc(found, func(a, b api.Doubt) int { return strings.Compare(a.Subject+a.Reason, b.Subject+b.Reason) })
	return slices.Compact(found)
}

// above returns the copied directories that hold a path, the nearest first.
func (b *builder) above(path string) (dirs []string) {
	for path != b.top && path != filepath.Dir(path) {
		path = filepath.Dir(path)
		dirs = append(dirs, path)
	}
	return dirs
}

// CommandDoubts returns the doubts about a shell command that is to run in a replica of root.
func CommandDoubts(command, root string) []api.Doubt {
	if namesPath(command, root) {
		return []api.Doubt{{command, namesRealPath}}
	}
	return nil
}

// namesPath reports whether a text holds the absolute path of a directory, or of something in it.
func namesPath(text, dir string) bool {
	words := strings.FieldsFunc(strings.ReplaceAll(text, dir, "\x00"), func(r rune) bool { return strings.ContainsRune(" \t\r\n\"'`=:;,&|()<>[]", r) })
	return slices.ContainsFunc(words, func(word string) bool { return strings.HasPrefix(strings.TrimPrefix(word, "//")+"/", "\x00/") })
}

// changesDependencies reports whether a change asks for other packages than those that the copy takes over.
func (b *builder) changesDependencies(c patch.Change) bool {
	python := len(b.venvs) > 0
	node := slices.ContainsFunc(b.above(filepath.Join(b.root, string(c.NewPath))), func(dir string) bool { return exists(dir, "node_modules") })
	switch name := filepath.Base(string(c.NewPath)); name {
	case "pyproject.toml":
		return python && !reflect.DeepEqual(dependencies(toml.Unmarshal, c.Old), dependencies(toml.Unmarshal, c.New))
	case "package.json":
		return node && !reflect.DeepEqual(dependencies(json.Unmarshal, c.Old), dependencies(json.Unmarshal, c.New))
	case "package-lock.json", "pnpm-lock.yaml", "yarn.lock":
		return node && !bytes.Equal(c.Old, c.New)
	default:
		listed := name == "uv.lock" || name == "poetry.lock" || strings.HasPrefix(name, "requirements") && filepath.Ext(name) == ".txt"
		return python && listed && !bytes.Equal(c.Old, c.New)
	}
}

// dependencies returns a manifest's settings, at any depth, whose names speak of dependencies.
func dependencies(unmarshal func([]byte, any) error, manifest []byte) map[string]any {
	var whole map[string]any
	_ = unmarshal(manifest, &whole) // A broken manifest is for the commands to report.
	found := map[string]any{}
	var search func(path string, table map[string]any)
	search = func(path string, table map[string]any) {
		for key, value := range table {
			if strings.Contains(strings.ToLower(key), "dependenc") {
				found[path+key] = value
			} else if inner, ok := value.(map[string]any); ok {
				search(path+key+".", inner)
			}
		}
	}
	search("", whole)
	return found
}
