// Package pyscope works out the scope of a change: the files whose pyright findings it can alter.
//
// It does no I/O. Paths are absolute, clean and slash-separated. Any doubt widens the scope.
package pyscope

import (
	"slices"

	"shadowlens/internal/pysyntax"
)

// Module is one file's source and imports. It is immutable.
type Module struct {
	source  string
	imports []pysyntax.Import
	opaque  bool // its tokens were not understood, so it may import anything
}

// Parse reads a module's imports, and keeps the source without copying it. It accepts any text. A file that is not
// Python, such as a native module or py.typed, is Parse("").
func Parse(source string) *Module {
	imports, err := pysyntax.Imports(source)
	return &Module{source: source, imports: imports, opaque: err != nil}
}

// TopLevelImports returns the first component of each absolute import.
func (m *Module) TopLevelImports() []string {
	var names []string
	for _, i := range m.imports {
		if i.Level == 0 && len(i.Module) > 0 {
			names = append(names, i.Module[0])
		}
	}
	return names
}

// looksSameOutside reports whether no other file can tell the two versions of a module apart.
func looksSameOutside(before, after *Module) bool {
	if before.source == after.source {
		return true
	}
	// An import counts even inside a sealed function: it can close a cycle, which pyright reports in another file.
	if !slices.EqualFunc(before.imports, after.imports, pysyntax.Import.Equal) {
		return false
	}
	oldOutline, oldErr := outline(before.source)
	newOutline, newErr := outline(after.source)
	return oldErr == nil && newErr == nil && slices.Equal(oldOutline, newOutline)
}
