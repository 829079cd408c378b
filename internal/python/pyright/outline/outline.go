// Package outline cuts a Python module into parts, and says of each what it defines and which names it mentions.
// Where it cuts follows pyright's inference, so it says nothing about any other checker.
//
// A part's findings, and the meaning of what it defines, can change for three reasons only: its own text changes,
// something that it mentions changes, or a part that controls it changes. Where the syntax leaves doubt, a part mentions more.
//
//	from shop import Cart        # an Import, which defines Cart
//	def size(c: Cart) -> int:    # a Signature, which defines size and mentions Cart and int
//	    return c.total()         # a Body, which defines nothing and also mentions the attribute total
package outline

import (
	"slices"
	"sort"
	"strings"

	"shadowlens/internal/python/syntax"
)

// AnyName stands for every name of a module, in Part.Defines and Binding.Name, and for every attribute in a Mention.
const AnyName = "*"

// None is the index of no part, class or function.
const None = -1

// Outline is one module. It is immutable.
type Outline struct {
	// Parts is in source order.
	Parts   []Part
	Classes []Class
	// Functions holds those whose bodies can be blanked without any other part noticing.
	Functions []Function
	// Mentions is sorted by name.
	Mentions []Mention
	// Imports holds the indexes of the parts that have a Binding.
	Imports []int
	// Pragmas holds the comments that configure pyright for the whole file.
	Pragmas string
}

// Kind says what a part is made of.
type Kind uint8

// The kinds of part.
const (
	Statement   Kind = iota // any other statement, or the header of a clause, outside functions
	Variable                // an assignment or annotation outside functions, or a function's stores to globals
	Import                  // one name that an import binds
	LocalImport             // the same inside a function, whose other parts hold its text
	Submodule               // the extra name that a relative import binds in a package's __init__
	ClassHeader             // decorators, name and bases
	Signature               // a function's decorators and header
	Inference               // a function's body, where it decides what the function means outside
	Body                    // a function's body, for its own findings; it defines nothing
	Store                   // a method's store to an attribute of its class, with all that its value depends on
)

// Trait is a set of facts about a part.
type Trait uint16

// The traits.
const (
	// MayStopFlow marks a part after which code may be unreachable: a raise, an assert, or a call that is a statement.
	MayStopFlow Trait = 1 << iota
	// MayNotReturn marks the signature of a function whose calls pyright may take never to return.
	MayNotReturn
	// Raises marks such a signature if the function ends by raising.
	Raises
	// CallSiteInferred marks a function whose result pyright may infer again for the arguments of each call.
	//
	//	def first(items): return items[0]
	//	first([1])    # int
	CallSiteInferred
	// Abstract marks the signature of a method that may be abstract.
	Abstract
	// Field marks a part that may be a field of a dataclass, an enum or the like.
	Field
	// InfersResult marks the Inference part of a function that gives a value and declares no type for it.
	InfersResult
	// Recursive marks a function whose inferred result leads to two or more functions of its file that infer each other's.
	// What pyright infers for them depends on which one it meets first.
	//
	//	def load(raw): return load_all(raw) if raw else None
	//	def load_all(items): return load(items[0])
	Recursive
	// OrderIndependent marks an import that means the same wherever it stands among others with this trait.
	OrderIndependent
	// FutureImport marks an import from __future__, which may let annotations name what is defined after them.
	FutureImport
)

// Range is a run of parts, To excluded.
type Range struct{ From, To int }

// Part is a piece of a module that changes as one.
type Part struct {
	Kind   Kind
	Traits Trait
	// Fingerprint is equal for two parts that say the same thing at the same depth.
	Fingerprint string
	// Defines holds members of Class or, if Global is set, names of the module.
	Defines []string
	Global  bool
	// Class is the innermost class that holds the part. HeaderOf is the class whose header the part is.
	Class, HeaderOf int
	// Function is the entry of Functions whose findings depend on the part.
	Function int
	Binding  *Binding
	// Controls holds the parts whose reachability or narrowing the part decides.
	Controls Range
	// Successors holds the parts that become unreachable if the part stops the flow, or if one of its calls does not return.
	Successors Range
	// Calls holds the last name of each thing that the part calls.
	Calls []string
	// Parameters holds the names of a signature's parameters.
	Parameters []string
	// Returns is the name that a signature's return annotation ends in, if that is a plain name.
	Returns string
	// Exports holds the strings of an unconditional assignment of a plain list to __all__, and is nil for all else.
	Exports []string
}

// Is reports whether the part has any of the traits.
func (p *Part) Is(traits Trait) bool { return p.Traits&traits != 0 }

// Binding is one name that an import binds.
type Binding struct {
	Level  int
	Module []string
	// Name is what is taken from the module, or "" for the module itself.
	Name  string
	Alias string
	// Top says that Alias is the first component of Module, as after "import a.b".
	Top bool
	// renamed tells "import a as a", which exports the name, from "import a", which may not.
	renamed bool
}

// Class is a class statement.
type Class struct {
	Name  string
	Bases []Base
	// Header is its own part, and Parts those inside it.
	Header int
	Parts  Range
	// Local says that the class is inside a function. Its Header is then a part that holds the function.
	Local bool
	// Members holds the names that a Local class binds.
	Members []string
	// HasDynamicBase says that a base is computed, as in "class C(make_base())".
	HasDynamicBase bool
	// Decorated says that it has a decorator, or a keyword other than metaclass=ABCMeta.
	Decorated bool
	// MayBeReplaced says that it has an unknown decorator, which may give its name to any other class.
	MayBeReplaced bool
	// HasTypeParameters says that it declares some, as in "class Box[T]".
	HasTypeParameters bool
	// TypeArguments holds the names in the subscripts of its bases, such as T in "class Box(Generic[T])".
	TypeArguments []string
}

// Base is a base class or a metaclass, by the first and last names of its dotted name.
type Base struct{ Root, Name string }

// IsDotted reports whether the base is taken from something else, as Model is in "db.Model".
func (b Base) IsDotted() bool { return b.Root != b.Name }

// Role is a set of facts about a mention.
type Role uint8

// The roles.
const (
	// Attribute marks a name that follows a dot. Any other mention is looked up in the enclosing scopes.
	Attribute Role = 1 << iota
	// LastInChain marks a name from which no attribute is taken. If it is a module, the module is used as a value.
	LastInChain
	// InClass marks a name that stands where the members of the part's class are in scope.
	InClass
	// UnquotedType marks an unquoted name in a type. It is looked up where it stands, unless annotations are postponed.
	UnquotedType
)

// Mention is a use of a name by a part.
type Mention struct {
	Name string
	// Root is the name that starts an attribute's dotted name, if that is not a parameter.
	Root string
	Part int32
	Role Role
}

// Is reports whether the mention has all of the roles.
func (m Mention) Is(roles Role) bool { return m.Role&roles == roles }

// Mentioning returns the mentions of a name.
func (o *Outline) Mentioning(name string) []Mention {
	from, _ := slices.BinarySearchFunc(o.Mentions, name, func(m Mention, name string) int { return strings.Compare(m.Name, name) })
	rest := o.Mentions[from:]
	return rest[:sort.Search(len(rest), func(i int) bool { return rest[i].Name != name })]
}

// Parse outlines a module. Text with a syntax error has no outline, since pyright's recovery can carry the damage anywhere.
func Parse(source string) (*Outline, error) { return parse(source, false) }

// ParseWithUses is like Parse, but also sets Uses and InDoubt in each Function. Only the rules on unused names need those.
func ParseWithUses(source string) (*Outline, error) { return parse(source, true) }

func parse(source string, withUses bool) (*Outline, error) {
	file, err := syntax.Parse(source)
	if err != nil {
		return nil, err
	}
	return build(source, file, withUses), nil
}
