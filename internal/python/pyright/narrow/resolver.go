package narrow

import (
	"context"
	"slices"
	"strings"

	"shadowlens/internal/python/pyright/outline"
)

// resolver answers questions about bare names, for both programs at once.
// It does not work out which definition a name means: what holds of any definition of a name holds of the name.
type resolver struct {
	before, after *Program
	indexes       []*nameIndex
	libraries     *LibraryFacts
	// ancestries and noReturn are caches, by name.
	ancestries map[string]*ancestry
	noReturn   map[string]bool
}

// newResolver returns a resolver that knows nothing if ctx ends first.
func newResolver(ctx context.Context, before, after *Program, libraries *LibraryFacts) *resolver {
	r := &resolver{before: before, after: after, libraries: libraries, ancestries: map[string]*ancestry{}, noReturn: map[string]bool{}}
	before.Prepare(ctx)
	after.Prepare(ctx)
	if ctx.Err() != nil {
		return r
	}
	r.indexes = slices.Collect(before.modules.Indexes())
	for index := range after.modules.Indexes() {
		if !slices.Contains(r.indexes, index) {
			r.indexes = append(r.indexes, index)
		}
	}
	return r
}

// isCurrent reports whether either program has that text of the file.
func (r *resolver) isCurrent(s *source) bool {
	return r.before.Module(s.file) == s.module || r.after.Module(s.file) == s.module
}

// exists reports whether a lookup in the indexes finds any current file.
func (r *resolver) exists(lookUp func(*nameIndex) []*source) bool {
	return slices.ContainsFunc(r.indexes, func(x *nameIndex) bool { return slices.ContainsFunc(lookUp(x), r.isCurrent) })
}

// files returns the current files that a lookup in the indexes finds.
func (r *resolver) files(lookUp func(*nameIndex) []*source) (files []string) {
	for _, x := range r.indexes {
		for _, s := range lookUp(x) {
			if r.isCurrent(s) {
				files = append(files, s.file)
			}
		}
	}
	return files
}

// find returns the current definitions that a lookup in the indexes finds.
func (r *resolver) find(lookUp func(*nameIndex) []*definition) (list []*definition) {
	for _, x := range r.indexes {
		for _, d := range lookUp(x) {
			if slices.ContainsFunc(d.sources, r.isCurrent) {
				list = append(list, d)
			}
		}
	}
	return list
}

func (r *resolver) definitions(name string) []*definition {
	return r.find(func(x *nameIndex) []*definition { return x.definitions[name] })
}

// inUnparsedFile reports whether the name occurs in any version of a file with a syntax error, which may define it as anything.
func (r *resolver) inUnparsedFile(name string) bool {
	contains := func(m *Module) bool { return m != nil && strings.Contains(m.source, name) }
	return slices.ContainsFunc(r.files(func(x *nameIndex) []*source { return x.unparsed }), func(file string) bool {
		return contains(r.before.Module(file)) || contains(r.after.Module(file))
	})
}

// isStructural reports whether a member of this name can matter to code that does not name it.
//
//	class Closer(Protocol):
//	    def close(self) -> None: ...
//	c: Closer = File()    # depends on File.close
func (r *resolver) isStructural(name string) bool {
	if r.libraries.has(name, structural) || r.inUnparsedFile(name) {
		return true
	}
	return r.exists(func(x *nameIndex) (list []*source) {
		for base, sources := range x.members[name] {
			if r.mayBeProtocol(base, map[string]bool{}) {
				list = append(list, sources...)
			}
		}
		return list
	})
}

// mayBeProtocol reports whether the name of a base may stand for Protocol itself.
func (r *resolver) mayBeProtocol(name string, seen map[string]bool) bool {
	if seen[name] {
		return false
	}
	seen[name] = true
	if name == "Protocol" || name == outline.AnyName || r.libraries.has(name, protocolAlias) {
		return true
	}
	return slices.ContainsFunc(r.baseDefinitions(name), func(d *definition) bool {
		return d.Kind == outline.Variable || d.Binding != nil && r.mayBeProtocol(d.Binding.Name, seen)
	})
}

// mayNotReturn reports whether pyright may take the code after a call to be unreachable.
//
//	def die(): raise SystemExit
//	_ = die()
//	x = 1    # unreachable, so the module has no x
//
// This is a search by name, and can miss. So a call that is a statement of its own does not rely on it: outside functions it
// always counts as stopping the flow, and a store that follows it in a method mentions what it calls.
func (r *resolver) mayNotReturn(callee string) bool {
	answer, known := r.noReturn[callee]
	if !known {
		answer = r.searchNoReturn(callee, map[string]bool{})
		r.noReturn[callee] = answer
	}
	return answer
}

// searchNoReturn follows a name through imports, assignments and return annotations, to something that may not return.
func (r *resolver) searchNoReturn(name string, seen map[string]bool) bool {
	if seen[name] || name == "" {
		return false
	}
	seen[name] = true
	if isNever(name) || isExitName(name) || r.libraries.has(name, noReturn) || r.inUnparsedFile(name) {
		return true
	}
	follow := func(name string) bool { return r.searchNoReturn(name, seen) }
	return slices.ContainsFunc(r.definitions(name), func(d *definition) bool {
		switch d.Kind {
		case outline.Signature:
			return d.Is(outline.MayNotReturn) && name != "__init__" || follow(d.Returns) || slices.ContainsFunc(d.uses, r.involvesNever)
		case outline.Import, outline.LocalImport:
			return follow(d.Binding.Name)
		case outline.ClassHeader:
			inside := d.outline.Classes[d.HeaderOf].Parts
			return slices.ContainsFunc(d.outline.Parts[inside.From:inside.To], func(m outline.Part) bool {
				runsOnCall := m.Kind == outline.Signature && (m.Defines[0] == "__call__" || m.Defines[0] == "__new__")
				return runsOnCall && (isNever(m.Returns) || m.Is(outline.Raises))
			})
		case outline.Variable, outline.Store:
			return slices.ContainsFunc(d.uses, follow)
		default:
			return false
		}
	})
}

// involvesNever reports whether a name is Never, or an alias or a decorator that is written with it.
func (r *resolver) involvesNever(name string) bool {
	return isNever(name) || slices.ContainsFunc(r.definitions(name), func(d *definition) bool {
		return d.Binding != nil && isNever(d.Binding.Name) || d.Global && slices.ContainsFunc(d.uses, isNever)
	})
}
