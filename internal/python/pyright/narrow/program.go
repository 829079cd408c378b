// Package narrow works out the scope of a change: the files and functions whose pyright findings it can alter.
// It is a model of pyright's inference, and says nothing about any other checker.
//
// Bound follows imports alone. Reach leaves out the importers of a change that cannot be seen from another file.
// Narrow then follows names and members.
// Any doubt widens the scope. docs/scope.md has a worked example.
//
// Paths are absolute, clean and slash-separated. Only Reader reads the disk.
package narrow

import (
	"context"
	"iter"
	"path"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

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
	// functionsWithUses is the outline's Functions with their Uses. It is made on first use, which most projects never get to.
	functionsWithUses func() []outline.Function
}

// Parse reads a module's imports, and keeps the source without copying it. It accepts any text.
// A file that is not Python, such as a native module or py.typed, is Parse("").
func Parse(source string) *Module {
	m := &Module{source: source, node: imports.Parse(source)}
	m.outline = sync.OnceValue(func() *outline.Outline {
		o, _ := outline.Parse(source)
		return o
	})
	m.functionsWithUses = sync.OnceValue(func() []outline.Function {
		o, err := outline.ParseWithUses(source)
		if err != nil {
			return nil
		}
		return o.Functions
	})
	return m
}

// TopLevelImports is [imports.Module.TopLevelNames].
func (m *Module) TopLevelImports() []string { return m.node.TopLevelNames() }

// Functions returns those of the module's functions that may be blanked. A nil Module has none.
func (m *Module) Functions() []outline.Function {
	if m == nil || m.outline() == nil {
		return nil
	}
	return m.outline().Functions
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

// fewModules can be outlined in less time than it is worth being able to cancel.
const fewModules = 50

// Program is a set of modules with their import graph. It is immutable, and safe for concurrent use.
type Program struct {
	graph   *imports.Graph
	modules *layered.Map[Module, *nameIndex]
	// prepared is shared with the programs that are made from this one, which then have few modules left to outline.
	prepared *atomic.Bool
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
	return &Program{imports.NewGraph(searched, graphNodes(modules)), layered.New(modules, newNameIndex), new(atomic.Bool)}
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
	next := &Program{p.graph.With(graphNodes(changes)), p.modules.With(changes), p.prepared}
	if len(changes) > fewModules {
		next.prepared = new(atomic.Bool)
	}
	return next
}

// WithDependants is [imports.Graph.WithDependants] for a program.
func (p *Program) WithDependants(dependants map[string][]string) *Program {
	return &Program{p.graph.WithDependants(dependants), p.modules, p.prepared}
}

// Graph returns the program's import graph.
func (p *Program) Graph() *imports.Graph { return p.graph }

// Module returns the module at a path, or nil if the program has none there.
func (p *Program) Module(file string) *Module { return p.modules.Get(file) }

// Modules yields each module with its path, in no particular order.
func (p *Program) Modules() iter.Seq2[string, *Module] { return p.modules.All() }

// Prepare outlines and indexes every module now, which would otherwise be done when the index is first needed.
// If ctx ends first, the work so far is kept.
func (p *Program) Prepare(ctx context.Context) {
	if !p.prepared.Load() {
		p.outlineAll(ctx)
	}
	if ctx.Err() == nil {
		p.prepared.Store(true)
		_ = slices.Collect(p.modules.Indexes())
		p.graph.Prepare()
	}
}

func (p *Program) outlineAll(ctx context.Context) {
	var outlining errgroup.Group
	outlining.SetLimit(runtime.GOMAXPROCS(0))
	for _, module := range p.Modules() {
		if ctx.Err() != nil {
			break
		}
		outlining.Go(func() error {
			// A panic here would end the process. The next call of outline repeats it, where the caller can recover.
			defer func() { _ = recover() }()
			module.outline()
			return nil
		})
	}
	_ = outlining.Wait() // None of them fails.
}
