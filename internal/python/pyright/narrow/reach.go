package narrow

import (
	"path"
	"slices"
	"strings"

	"shadowlens/internal/base/lists"
	"shadowlens/internal/python/imports"
	"shadowlens/internal/python/pyright/outline"
)

// Scope is the set of files whose pyright findings a change can alter.
type Scope struct {
	// All says that the change can reach any file, even one that imports nothing.
	All bool
	// Files holds the changed paths and the Python files that they reach in either program, sorted.
	// When All is set, it holds every Python file.
	Files []string
	// Functions lists, by file and in order, the functions that are alike in both programs and that may be blanked.
	Functions map[string][]Function
}

// Function is one function in both programs.
type Function struct {
	Before, After outline.Function
	// Reached says that its findings may differ. If not, it need not be checked.
	Reached bool
}

// Reach returns the changed files, and the import closure of those whose change pyright can see from another file.
// Edits to docstrings, to plain comments and inside most annotated functions cannot be seen from there.
// changed must list every path in which the programs differ.
func Reach(before, after *Program, changed []string) Scope {
	var visible []string
	for _, file := range changed {
		old, current := before.Module(file), after.Module(file)
		if old == nil || current == nil || !imports.IsPython(file) || !looksSameOutside(old, current) {
			visible = append(visible, file)
		}
	}
	scope := Bound(before, after, visible)
	scope.Files = lists.Union(scope.Files, changed)
	return scope
}

// Bound returns the changed files and all that import them, directly or not. It rests on no model of pyright's inference.
func Bound(before, after *Program, changed []string) Scope {
	files, all := imports.Closure(before.graph, after.graph, changed)
	all = all || slices.ContainsFunc(files, isBuiltIn)
	if all {
		for _, p := range []*Program{before, after} {
			for file := range p.Modules() {
				if imports.IsPython(file) {
					files = append(files, file)
				}
			}
		}
	}
	return Scope{All: all, Files: lists.Union(files, changed)}
}

// Readers is imports.Readers, but for the built-ins, which a file reads without an import.
func Readers(before, after *Program, changed []string) (files []string, all bool) {
	files, all = imports.Readers(before.graph, after.graph, changed)
	return files, all || slices.ContainsFunc(changed, isBuiltIn) || slices.ContainsFunc(files, isBuiltIn)
}

// isBuiltIn reports whether pyright may give the file to modules that never import it.
// That is so for a builtins stub, and for a typeshed that is kept in the workspace.
func isBuiltIn(file string) bool {
	return path.Base(file) == "builtins.pyi" || strings.Contains(imports.Address(file)+"/", "/__builtins__/") ||
		path.Ext(file) == ".pyi" && strings.Contains(file, "/stdlib/")
}
