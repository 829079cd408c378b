// Package narrow works out the scope of a change: the files and functions whose pyright findings it can alter.
//
// Reach follows imports, and gives the outer bound. Narrow then follows names and members within it.
//
// It does no I/O. Paths are absolute, clean and slash-separated. Any doubt widens the scope.
package narrow

import (
	"sync"

	"shadowlens/internal/python/pyright/outline"
	"shadowlens/internal/python/syntax"
)

// Module is one file's source and imports. It is immutable.
type Module struct {
	source  string
	imports []syntax.Import
	opaque  bool // its tokens were not understood, so it may import anything
	// outline is made on first use. It is nil for text with a syntax error.
	outline func() *outline.Outline
}

// Parse reads a module's imports, and keeps the source without copying it. It accepts any text. A file that is not
// Python, such as a native module or py.typed, is Parse("").
func Parse(source string) *Module {
	imports, err := syntax.Imports(source)
	return &Module{source: source, imports: imports, opaque: err != nil, outline: sync.OnceValue(func() *outline.Outline {
		outline, _ := outline.Parse(source)
		return outline
	})}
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

// Functions returns those of the module's functions that may be blanked.
func (m *Module) Functions() []outline.Function {
	if outline := m.outline(); outline != nil {
		return outline.Functions
	}
	return nil
}

// Declared returns the name of each function, class and parameter that is not inside a function. A nil Module has none.
func (m *Module) Declared() (names []string) {
	if m == nil || m.outline() == nil {
		return nil
	}
	for _, p := range m.outline().Parts {
		if p.Kind == outline.Signature || p.Kind == outline.ClassHeader {
			names = append(append(names, p.Defines...), p.Parameters...)
		}
	}
	return names
}

// Imports returns all that the module imports. The caller must not change it.
func (m *Module) Imports() []syntax.Import { return m.imports }
