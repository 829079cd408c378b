package imports

import (
	"slices"
	"strings"
	"unicode"

	"shadowlens/internal/base/lists"
	"shadowlens/internal/python/syntax"
)

// Module is what one file imports. It is immutable.
type Module struct {
	// Imports is in source order, and includes the imports inside functions.
	Imports []syntax.Import
	// incomplete says that the file could not be tokenized, so it may import anything.
	incomplete bool
	// words holds all the words of an incomplete file.
	words []string
}

// Parse reads the imports of any text. A file that is not Python, such as a native module or py.typed, is Parse("").
func Parse(source string) *Module {
	imports, err := syntax.Imports(source)
	if err != nil {
		return &Module{Imports: imports, incomplete: true, words: lists.Union(Words(source))}
	}
	return &Module{Imports: imports}
}

// TopLevelNames returns the first component of each absolute import.
func (m *Module) TopLevelNames() (names []string) {
	for _, i := range m.Imports {
		if i.Level == 0 && len(i.Module) > 0 {
			names = append(names, i.Module[0])
		}
	}
	return names
}

// Names returns the names in the module's imports. A name may come twice.
func (m *Module) Names() []string {
	names := slices.Clone(m.words)
	for _, i := range m.Imports {
		names = append(names, i.Module...)
		names = append(names, i.Names...)
	}
	return names
}

// Words splits a text into what could be names.
func Words(source string) []string {
	return strings.FieldsFunc(source, func(r rune) bool { return r != '_' && !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) })
}
