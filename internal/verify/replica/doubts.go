package replica

import (
	"bytes"
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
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

// doubts looks at the finished replica for the known ways in which a command can pass without having seen the patch.
func (b *builder) doubts() []api.Doubt {
	var found []api.Doubt
	dirs := map[fspath.Abs]bool{}
	projects := map[fspath.Abs]bool{}
	for _, c := range b.opts.Changes {
		for _, rel := range c.Paths() {
			above := b.dirsAbove(rel)
			for _, dir := range above {
				dirs[dir] = true
			}
			if i := slices.IndexFunc(above, isPythonProject); i >= 0 {
				projects[above[i]] = true
				if slices.Contains(nativeTypes, rel.Ext()) && len(b.venvs) > 0 {
					found = append(found, api.Doubt{Subject: string(rel), Reason: notRebuilt})
				}
			}
		}
		if b.changesDependencies(c) {
			found = append(found, api.Doubt{Subject: string(c.NewPath), Reason: notInstalled})
		}
	}
	for dir := range dirs {
		for _, name := range pathSettings {
			if namesPath(readText(b.toReplica(dir).Resolve(name)), b.top) {
				rel := b.root.RelTo(dir.Resolve(name))
				found = append(found, api.Doubt{Subject: string(rel), Reason: namesRealPath})
			}
		}
	}
	for project := range projects {
		found = append(found, b.installDoubts(project)...)
	}
	slices.SortFunc(found, func(a, b api.Doubt) int { return strings.Compare(a.Subject+a.Reason, b.Subject+b.Reason) })
	return slices.Compact(found)
}

// dirsAbove returns the copied directories that hold a file of the project, the nearest first.
func (b *builder) dirsAbove(rel fspath.Rel) (dirs []fspath.Abs) {
	for path := b.root.Join(rel); path != b.top && path != fspath.Top; {
		path = path.Dir()
		dirs = append(dirs, path)
	}
	return dirs
}

// CommandDoubts returns the doubts about a shell command that is to run in a replica of root.
func CommandDoubts(command string, root fspath.Abs) []api.Doubt {
	if namesPath(command, root) {
		return []api.Doubt{{Subject: command, Reason: namesRealPath}}
	}
	return nil
}

// namesPath reports whether a text holds the absolute path of a directory, or of something in it.
func namesPath(text string, dir fspath.Abs) bool {
	const mark = "\x00" // stands for dir, which may itself hold separators
	isSeparator := func(r rune) bool { return strings.ContainsRune(" \t\r\n\"'`=:;,&|()<>[]", r) }
	return slices.ContainsFunc(strings.FieldsFunc(strings.ReplaceAll(text, dir.OS(), mark), isSeparator), func(word string) bool {
		return strings.HasPrefix(strings.TrimPrefix(word, "//")+"/", mark+"/") // the "//" is that of a file:// URL
	})
}

// changesDependencies reports whether a change asks for other packages than those that the replica takes over.
func (b *builder) changesDependencies(c patch.Change) bool {
	python := len(b.venvs) > 0
	node := slices.ContainsFunc(b.dirsAbove(c.NewPath), func(dir fspath.Abs) bool { return has(dir, "node_modules") })
	switch name := c.NewPath.Base(); name {
	case "pyproject.toml":
		return python && !reflect.DeepEqual(dependencies(toml.Unmarshal, c.Old), dependencies(toml.Unmarshal, c.New))
	case "package.json":
		return node && !reflect.DeepEqual(dependencies(json.Unmarshal, c.Old), dependencies(json.Unmarshal, c.New))
	case "package-lock.json", "pnpm-lock.yaml", "yarn.lock":
		return node && !bytes.Equal(c.Old, c.New)
	default:
		listed := name == "uv.lock" || name == "poetry.lock" || strings.HasPrefix(name, "requirements") && c.NewPath.Ext() == ".txt"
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
