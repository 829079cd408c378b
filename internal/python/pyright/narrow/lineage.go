package narrow

import (
	"slices"

	"shadowlens/internal/python/pyright/outline"
)

// lineage is what may stand behind a name that is used as a base class.
type lineage struct {
	// names holds the name itself and those of all its ancestors, and isAliasOf only what imports rename to it.
	names, isAliasOf map[string]bool
	// vague says that any class may be among the ancestors.
	vague bool
	// special says that an ancestor may give the class's fields a meaning, as a dataclass or an enum does.
	special bool
	// foreign says that an ancestor may come from a library.
	foreign bool
}

func (x *lexicon) lineageOf(name string) *lineage {
	l := x.lineages[name]
	if l == nil {
		l = &lineage{names: map[string]bool{}, isAliasOf: map[string]bool{}}
		x.lineages[name] = l
		x.climb(l, name, true)
	}
	return l
}

func (x *lexicon) climb(l *lineage, name string, byAlias bool) {
	if l.names[name] && (l.isAliasOf[name] || !byAlias) {
		return
	}
	l.names[name], l.isAliasOf[name] = true, byAlias
	l.special = l.special || slices.Contains([]string{"NamedTuple", "TypedDict", "Enum", "IntEnum", "StrEnum", "ReprEnum", "Flag", "IntFlag"}, name)
	l.vague = l.vague || len(x.unreadHolding(name)) > 0
	definitions := x.definitions(name)
	if slices.Contains([]string{"object", "type", "int", "str", "list", "dict", "set", "tuple"}, name) { // which members are often called too
		definitions = slices.DeleteFunc(definitions, func(d definition) bool { return !d.part().Global })
	}
	l.foreign = l.foreign || len(definitions) == 0
	for _, d := range definitions {
		switch p := d.part(); p.Kind {
		case outline.ClassHeader:
			class := &d.outline.Classes[p.Opens]
			l.vague, l.special = l.vague || class.Vague, l.special || x.isDressed(d.outline, class)
			for _, base := range class.Bases {
				l.foreign = l.foreign || base.Root != base.Name
				x.climb(l, base.Name, false)
			}
		case outline.Import, outline.LocalImport:
			l.foreign = l.foreign || x.isThirdParty(p.Binding) || p.Binding.Level == 0 && isStandard(p.Binding.Module[0])
			if l.special = l.special || x.isThirdParty(p.Binding); p.Binding.Name != "" {
				x.climb(l, p.Binding.Name, byAlias)
			}
		default:
			l.vague = true
		}
	}
}

// isDressed reports whether a class's own header may make its fields special.
func (x *lexicon) isDressed(o *outline.Outline, class *outline.Class) bool {
	return class.Dressed || slices.ContainsFunc(o.Imports, func(i int) bool {
		b := o.Parts[i].Binding
		return slices.ContainsFunc(class.Bases, func(base outline.Base) bool {
			return (b.Alias == base.Root || b.Alias == outline.Anything) && (x.isThirdParty(b) || base.Root != base.Name && x.isUnknown(b, base.Name))
		})
	})
}

// isUnknown reports whether a module of the program offers a name that it has from a star import.
func (x *lexicon) isUnknown(b *outline.Binding, name string) bool {
	return (b.Level > 0 || !isStandard(b.Module[0])) && len(x.definitions(name)) == 0
}

// isThirdParty reports whether an import may lead to neither the program nor the standard library.
func (x *lexicon) isThirdParty(b *outline.Binding) bool {
	if b.Level > 0 || isStandard(b.Module[0]) {
		return false
	}
	p := x.programs[len(x.programs)-1]
	return !slices.ContainsFunc(p.roots, func(root string) bool {
		return p.Module(root+"/"+b.Module[0]+".py") != nil || p.Module(root+"/"+b.Module[0]+"/__init__.py") != nil
	})
}

// isSpecial reports whether a class's fields may mean more than attributes.
func (x *lexicon) isSpecial(o *outline.Outline, class *outline.Class) bool {
	return class.Vague || x.isDressed(o, class) || slices.ContainsFunc(class.Bases, func(base outline.Base) bool {
		l := x.lineageOf(base.Name)
		return l.special || l.vague || x.starsThirdParty()
	})
}

// starsThirdParty reports whether a module takes all the names of a library, so that no name's origin is sure.
func (x *lexicon) starsThirdParty() bool {
	return slices.ContainsFunc(x.definitions(outline.Anything), func(d definition) bool {
		b := d.part().Binding
		return b != nil && b.Name == outline.Anything && x.isThirdParty(b)
	})
}

// mayLeaveAbstract reports whether a class may have, or inherit, an abstract member of that name.
func (x *lexicon) mayLeaveAbstract(class *outline.Class, name string) bool {
	if slices.ContainsFunc(x.definitions(name), func(d definition) bool { return d.part().Is(outline.Abstract) }) {
		return true
	}
	return x.vocabulary.has(name, abstract) && (class.Vague || slices.ContainsFunc(class.Bases, func(base outline.Base) bool {
		l := x.lineageOf(base.Name)
		return l.vague || l.foreign || base.Root != base.Name || x.starsThirdParty()
	}))
}

// mayDescend reports whether a class may have an ancestor or a metaclass of that name.
func (x *lexicon) mayDescend(class *outline.Class, ancestor string) bool {
	return class.Vague || slices.ContainsFunc(class.Bases, func(base outline.Base) bool {
		l := x.lineageOf(base.Name)
		return l.vague || l.names[ancestor]
	})
}
