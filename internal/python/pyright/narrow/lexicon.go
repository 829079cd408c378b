package narrow

import (
	"slices"
	"strings"

	"shadowlens/internal/python/pyright/outline"
)

// lexicon answers questions about bare names, for both programs at once. It does not resolve them:
// whatever holds of any definition of a name holds of the name.
type lexicon struct {
	programs   []*Program
	vocabulary *Vocabulary
	lineages   map[string]*lineage
	returns    map[string]bool
	// ends caches, by part, the names from which an outline takes no attribute.
	ends map[*outline.Outline][][]string
}

// each calls visit with every glossary, and a test of whether its version of a file is in use.
func (x *lexicon) each(visit func(g *glossary, isCurrent func(file string) bool)) {
	for _, p := range x.programs {
		for _, l := range []*layer{p.shared, p.recent} {
			visit(l.glossary(), func(file string) bool { return p.isCurrent(l, file) })
		}
	}
}

func (x *lexicon) definitions(name string) (list []definition) {
	seen := map[definition]bool{}
	x.each(func(g *glossary, isCurrent func(string) bool) {
		for _, d := range g.definitions[name] {
			if isCurrent(d.file) && !seen[d] {
				seen[d], list = true, append(list, d)
			}
		}
	})
	return list
}

// unreadHolding returns the files without an outline in whose text the name may stand.
func (x *lexicon) unreadHolding(name string) (files []string) {
	x.each(func(g *glossary, isCurrent func(string) bool) {
		for _, file := range g.unread {
			if isCurrent(file) && slices.ContainsFunc(x.programs, func(p *Program) bool {
				return p.Module(file) != nil && strings.Contains(p.Module(file).source, name)
			}) {
				files = append(files, file)
			}
		}
	})
	return files
}

func (x *lexicon) infersVariance() (infers bool) {
	x.each(func(g *glossary, _ func(string) bool) { infers = infers || g.infersVariance })
	return infers
}

// isStructural reports whether a member of this name can matter to code that does not name it.
func (x *lexicon) isStructural(name string) bool {
	isLocal := false
	x.each(func(g *glossary, _ func(string) bool) {
		isLocal = isLocal || slices.ContainsFunc(g.localMembers[name], func(c *outline.Class) bool { return slices.ContainsFunc(c.Bases, x.isProtocol) })
	})
	return isLocal || x.vocabulary.has(name, structural) || len(x.unreadHolding(name)) > 0 ||
		slices.ContainsFunc(x.definitions(name), func(d definition) bool {
			return !d.part().Global && slices.ContainsFunc(d.outline.Classes[d.part().Class].Bases, x.isProtocol)
		})
}

func (x *lexicon) isProtocol(base outline.Base) bool {
	return base.Name == "Protocol" || x.lineageOf(base.Name).isAliasOf["Protocol"]
}

func (x *lexicon) isClass(name string) bool {
	return slices.ContainsFunc(x.definitions(name), func(d definition) bool { return d.part().Kind == outline.ClassHeader }) &&
		!x.lineageOf(name).vague
}

// mayNotReturn reports whether pyright may take the code after a call to be unreachable.
func (x *lexicon) mayNotReturn(call outline.Call) bool {
	if call.Name == "" || x.vocabulary == nil && call.Alone {
		return true
	}
	answer, known := x.returns[call.Name]
	if !known {
		answer = x.diverges(call.Name, map[string]bool{})
		x.returns[call.Name] = answer
	}
	return answer
}

// involvesNever reports whether a name is Never, or an alias or a decorator that is written with it.
func (x *lexicon) involvesNever(name string) bool {
	return isNever(name) || slices.ContainsFunc(x.definitions(name), func(d definition) bool {
		b := d.part().Binding
		return b != nil && isNever(b.Name) || d.part().Global && slices.ContainsFunc(x.endsOf(d), isNever)
	})
}

// endsOf returns the last name of each dotted name that a definition mentions.
func (x *lexicon) endsOf(d definition) []string {
	if x.ends[d.outline] == nil {
		byPart := make([][]string, len(d.outline.Parts))
		for _, m := range d.outline.Mentions {
			if m.Is(outline.Ends) {
				byPart[m.Part] = append(byPart[m.Part], m.Name)
			}
		}
		x.ends[d.outline] = byPart
	}
	return x.ends[d.outline][d.index]
}

func (x *lexicon) diverges(name string, seen map[string]bool) bool {
	if seen[name] || name == "" {
		return false
	}
	seen[name] = true
	if isNever(name) || isFinalName(name) || x.vocabulary != nil && x.vocabulary.has(name, diverging) || len(x.unreadHolding(name)) > 0 {
		return true
	}
	follow := func(name string) bool { return x.diverges(name, seen) }
	return slices.ContainsFunc(x.definitions(name), func(d definition) bool {
		switch p := d.part(); p.Kind {
		case outline.Signature:
			return p.Is(outline.MayNotReturn) && name != "__init__" || follow(p.Returns) || slices.ContainsFunc(x.endsOf(d), x.involvesNever)
		case outline.Import, outline.LocalImport:
			return follow(p.Binding.Name)
		case outline.ClassHeader:
			inside := d.outline.Classes[p.Opens].Parts
			return slices.ContainsFunc(d.outline.Parts[inside.From:inside.To], func(m outline.Part) bool {
				return m.Kind == outline.Signature && slices.Contains([]string{"__call__", "__new__"}, m.Defines[0]) &&
					(isNever(m.Returns) || m.Is(outline.Raises))
			})
		case outline.Variable, outline.Store:
			return slices.ContainsFunc(x.endsOf(d), follow)
		default:
			return false
		}
	})
}
