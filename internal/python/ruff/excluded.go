package ruff

import (
	"regexp"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/vfs"
)

var dottedName = regexp.MustCompile(`[\pL\pN_.]+`)

// addExcludedModules gives a tree an empty stand-in for each excluded module that one of the files may import.
// Ruff takes `import build.tools` for first-party only if it finds that directory or file.
func addExcludedModules(tree vfs.Tree, excluded, files []fspath.Abs) vfs.Tree {
	parents := map[string][]fspath.Abs{}
	for _, path := range excluded {
		name, _, _ := strings.Cut(path.Base(), ".")
		if name != "" && name != "__pycache__" {
			parents[name] = append(parents[name], path.Dir())
		}
	}
	if len(parents) == 0 {
		return tree
	}
	modules := map[fspath.Abs]bool{}
	for _, file := range files {
		for _, name := range importedNames(tree.Content(file)) {
			parts := strings.Split(name, ".")
			for i, part := range parts {
				for _, parent := range parents[part] {
					modules[parent.Join(fspath.Rel(strings.Join(parts[i:], "/")))] = true
				}
			}
		}
	}
	for module := range modules {
		if isExcluded(module, excluded) && osutil.IsDir(module) {
			tree = tree.PutDir(module)
		}
		for _, path := range []fspath.Abs{module + ".py", module + ".pyi"} {
			if isExcluded(path, excluded) && osutil.Exists(path) {
				tree = tree.Put(path, vfs.NewFile("", false))
			}
		}
	}
	return tree
}

func isExcluded(path fspath.Abs, excluded []fspath.Abs) bool {
	return slices.ContainsFunc(excluded, func(other fspath.Abs) bool { return other.Contains(path) })
}

// importedNames returns the dotted names on the lines that could be part of an import statement.
func importedNames(source string) (names []string) {
	for line := range importLines(source) {
		names = append(names, dottedName.FindAllString(line, -1)...)
	}
	return names
}
