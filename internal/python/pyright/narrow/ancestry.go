package narrow

import (
	"slices"
	"strings"

	"shadowlens/internal/python/imports"
	"shadowlens/internal/python/pyright/outline"
)

var (
	// specialBases are the standard classes that give the fields of their subclasses a meaning.
	specialBases = []string{"NamedTuple", "TypedDict", "Enum", "IntEnum", "StrEnum", "ReprEnum", "Flag", "IntFlag"}
	// builtInBases are also common names of members. A member of such a name is not taken for the base class.
	builtInBases = []string{"object", "type", "int", "str", "list", "dict", "set", "tuple"}
)

// ancestry describes the classes that a name may stand for when it is used as a base.
type ancestry struct {
	// names holds the name itself and those of all its ancestors.
	names map[string]bool
	// unknown says that any class may be among the ancestors, as after "Base = make_base()".
	unknown bool
	// specialFields says that an ancestor may give fields a meaning, as a dataclass or an enum does.
	specialFields bool
	// fromLibrary says that an ancestor may come from a library.
	fromLibrary bool
}

func (r *resolver) ancestryOf(name string) *ancestry {
	a := r.ancestries[name]
	if a == nil {
		a = &ancestry{names: map[string]bool{}}
		r.ancestries[name] = a
		r.collectBases(a, name)
	}
	return a
}

func (r *resolver) collectBases(a *ancestry, name string) {
	if a.names[name] {
		return
	}
	a.names[name] = true
	a.specialFields = a.specialFields || slices.Contains(specialBases, name)
	a.unknown = a.unknown || r.inUnparsedFile(name)
	definitions := r.baseDefinitions(name)
	a.fromLibrary = a.fromLibrary || len(definitions) == 0
	for _, d := range definitions {
		switch d.Kind {
		case outline.ClassHeader:
			class := &d.outline.Classes[d.HeaderOf]
			a.unknown = a.unknown || class.MayBeReplaced || r.hasComputedBase(class)
			a.specialFields = a.specialFields || r.hasSpecialHeader(d.outline, class)
			for _, base := range class.Bases {
				a.fromLibrary = a.fromLibrary || base.IsDotted()
				r.collectBases(a, base.Name)
			}
		case outline.Import, outline.LocalImport:
			a.fromLibrary = a.fromLibrary || r.isThirdParty(d.Binding) || isStandard(d.Binding)
			a.specialFields = a.specialFields || r.isThirdParty(d.Binding)
			if d.Binding.Name != "" {
				r.collectBases(a, d.Binding.Name)
			}
		default:
			a.unknown = true
		}
	}
}

// baseDefinitions returns the definitions that a name can mean when it is used as a base.
func (r *resolver) baseDefinitions(name string) []*definition {
	return slices.DeleteFunc(r.definitions(name), func(d *definition) bool { return !d.Global && slices.Contains(builtInBases, name) })
}

// hasComputedBase reports whether a base is computed, or is an attribute of a variable and so may be any class.
//
//	factory = sessionmaker()
//	class Audited(factory.class_): ...
func (r *resolver) hasComputedBase(class *outline.Class) bool {
	isVariable := func(d *definition) bool { return d.Global && d.Kind == outline.Variable }
	return class.HasDynamicBase || slices.ContainsFunc(class.Bases, func(base outline.Base) bool {
		return base.IsDotted() && slices.ContainsFunc(r.definitions(base.Root), isVariable)
	})
}

func isStandard(b *outline.Binding) bool { return b.Level == 0 && imports.IsStandard(b.Module[0]) }

// isThirdParty reports whether an import may lead to neither the program nor the standard library.
func (r *resolver) isThirdParty(b *outline.Binding) bool {
	return b.Level == 0 && !isStandard(b) && !r.after.graph.HasTopLevel(b.Module[0])
}

// hasSpecialFields reports whether a class's fields may be more than attributes.
//
//	@dataclass
//	class Point:
//	    x: int    # also a parameter of Point(...)
func (r *resolver) hasSpecialFields(o *outline.Outline, class *outline.Class) bool {
	return r.hasComputedBase(class) || r.hasSpecialHeader(o, class) || slices.ContainsFunc(class.Bases, func(base outline.Base) bool {
		a := r.ancestryOf(base.Name)
		return a.specialFields || a.unknown || r.starImportsLibrary()
	})
}

// hasSpecialHeader reports whether a class has a decorator, or a direct base that may come from a third party.
func (r *resolver) hasSpecialHeader(o *outline.Outline, class *outline.Class) bool {
	return class.Decorated || slices.ContainsFunc(o.Imports, func(i int) bool {
		b := o.Parts[i].Binding
		return slices.ContainsFunc(class.Bases, func(base outline.Base) bool {
			if b.Alias != base.Root && b.Alias != outline.AnyName {
				return false
			}
			// If nothing in the program defines the Model of "db.Model", then db has it from a star import.
			return r.isThirdParty(b) || base.IsDotted() && !isStandard(b) && len(r.definitions(base.Name)) == 0
		})
	})
}

// starImportsLibrary reports whether some module takes all the names of a library, so that no name's origin is sure.
func (r *resolver) starImportsLibrary() bool {
	return slices.ContainsFunc(r.definitions(outline.AnyName), func(d *definition) bool {
		return d.Binding != nil && d.Binding.Name == outline.AnyName && r.isThirdParty(d.Binding)
	})
}

// mayBeAbstract reports whether a class may have, or inherit, an abstract member of that name.
//
//	class Square(Shape):
//	    def area(self) -> int: ...    # without it, Square() is an error
func (r *resolver) mayBeAbstract(class *outline.Class, name string) bool {
	if r.exists(func(x *nameIndex) []*source { return x.abstract[name] }) {
		return true
	}
	if !r.libraries.has(name, abstract) {
		return false
	}
	return class.HasDynamicBase || slices.ContainsFunc(class.Bases, func(base outline.Base) bool {
		a := r.ancestryOf(base.Name)
		return a.unknown || a.fromLibrary || base.IsDotted() || r.starImportsLibrary()
	})
}

// mayInferVariance reports whether pyright may work out a class's variance from all its members, the inherited ones too.
//
//	class Box[T]:
//	    def put(self, item: T) -> None: ...    # without it, a Box[int] is a Box[float]
func (r *resolver) mayInferVariance(class *outline.Class) bool {
	seen := map[string]bool{}
	var isInferred func(name string) bool
	isInferred = func(name string) bool {
		if seen[name] {
			return false
		}
		seen[name] = true
		return r.inUnparsedFile(name) || slices.ContainsFunc(r.definitions(name), func(d *definition) bool {
			if d.Binding != nil {
				return r.isThirdParty(d.Binding) || isInferred(d.Binding.Name)
			}
			asks := func(s *source) bool { return strings.Contains(s.module.source, "infer_variance") }
			// A call makes a new type variable, and anything else may be another name for one.
			isAlias := len(d.Calls) == 0 && slices.ContainsFunc(d.uses, isInferred)
			return d.Kind == outline.Variable && (isAlias || slices.ContainsFunc(d.sources, asks))
		})
	}
	return class.HasTypeParameters || slices.ContainsFunc(class.TypeArguments, isInferred)
}

// mayInherit reports whether a class may have an ancestor or a metaclass of that name.
func (r *resolver) mayInherit(class *outline.Class, ancestor string) bool {
	return r.hasComputedBase(class) || slices.ContainsFunc(class.Bases, func(base outline.Base) bool {
		a := r.ancestryOf(base.Name)
		return a.unknown || a.names[ancestor]
	})
}
