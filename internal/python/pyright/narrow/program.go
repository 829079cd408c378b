// Package narrow works out the scope of a change: the files and functions whose pyright findings it can alter.
// It is a model of pyright's inference, and says nothing about any other checker.
//
// Reach follows imports, and gives the outer bound. Narrow then follows names and members within that bound.
// Any doubt widens the scope. docs/scope.md has a worked example.
//
// Paths are absolute, clean and slash-separated. Only Reader reads the disk.
package narrow

import (
	"context"
	"iter"
	"path"
	"slices"
	"sync"

	"shadowlens/internal/base/layered"
	"shadowlens/internal/python/imports"
	"shadowlens/internal/python/pyright/outline"
)

// Module is one file's source, imports and outline. It is immutable.
type Module struct {
	source string
	node   *imports.Module
	// outline is made on first use. It returns nil for text with a syntax error.
	outline func() *outline.Outline
}

// Parse reads a module's imports, and keeps the source without copying it. It accepts any text.
// A file that is not Python, such as a native module or py.typed, is Parse("").
func Parse(source string) *Module {
	return &Module{source: source, node: imports.Parse(source), outline: sync.OnceValue(func() *outline.Outline {
		o, _ := outline.Parse(source)
		return o
	})}
}

// TopLevelImports returns the first component of each absolute import.
func (m *Module) TopLevelImports() (names []string) {
	for _, i := range m.node.Imports {
		if i.Level == 0 && len(i.Module) > 0 {
			names = append(names, i.Module[0])
		}
	}
	return names
}

// Functions returns those of the module's functions that may be blanked.
func (m *Module) Functions() []outline.Function {
	if o := m.outline(); o != nil {
		return o.Functions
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

// Program is a set of modules with their import graph. It is immutable, and safe for concurrent use.
type Program struct {
	graph   *imports.Graph
	modules *layered.Map[Module, *nameIndex]
}

// NewProgram returns the program of the modules, which are by path.
//
// The roots are all the directories in which pyright looks for absolute imports: the root of the project and of each
// execution environment, src, extraPaths, stubPath and editable installs. The default stubPath, typings, is implied under each.
func NewProgram(roots []string, modules map[string]*Module) *Program {
	searched := slices.Clone(roots)
	for _, root := range roots {
		searched = append(searched, path.Join(root, "typings"))
	}
	return &Program{imports.NewGraph(searched, graphNodes(modules)), layered.New(modules, newNameIndex)}
}

func graphNodes(modules map[string]*Module) map[string]*imports.Module {
	nodes := make(map[string]*imports.Module, len(modules))
	for file, module := range modules {
		nodes[file] = nil
		if module != nil {
			nodes[file] = module.node
		}
	}
	return nodes
}

// With returns the program with some modules added, replaced or, for nil, deleted.
// Its cost is that of the changes, and the result does not keep p alive.
func (p *Program) With(changes map[string]*Module) *Program {
	return &Program{p.graph.With(graphNodes(changes)), p.modules.With(changes)}
}

// WithDependants is [imports.Graph.WithDependants] for a program.
func (p *Program) WithDependants(dependants map[string][]string) *Program {
	return &Program{p.graph.WithDependants(dependants), p.modules}
}

// Graph returns the program's import graph.
func (p *Program) Graph() *imports.Graph { return p.graph }

// Module returns the module at a path, or nil if the program has none there.
func (p *Program) Module(file string) *Module { return p.modules.Get(file) }

// Modules yields each module with its path, in no particular order.
func (p *Program) Modules() iter.Seq2[string, *Module] { return p.modules.All() }

// Prepare outlines and indexes every module now, which Narrow would otherwise do when it first needs the index.
// If ctx ends first, the work so far is kept.
func (p *Program) Prepare(ctx context.Context) {
	for _, module := range p.Modules() {
		if ctx.Err() != nil {
			return
		}
		module.outline()
	}
	_ = slices.Collect(p.modules.Indexes())
	p.graph.Prepare()
}
