package narrow

import (
	"slices"
	"strings"

	"shadowlens/internal/base/lists"
	"shadowlens/internal/python/pyright/outline"
)

// classKey names a class in both versions of its file.
type classKey struct{ file, name string }

type memberKey struct {
	class classKey
	name  string
}

// classRef is a class in one version of its file.
type classRef struct {
	*outline.Class
	v     *version
	index int
}

// memberState is the trace's record of the members of classes. Its sets keep it from doing any work twice.
type memberState struct {
	changedMembers       map[memberKey]bool
	changedConstructors  map[classKey]bool
	followedAttributes   map[string]bool
	followedUnboundCalls map[string]bool
	subclassCache        map[classKey][]classRef
}

func newMemberState() memberState {
	return memberState{
		changedMembers: map[memberKey]bool{}, changedConstructors: map[classKey]bool{},
		followedAttributes: map[string]bool{}, followedUnboundCalls: map[string]bool{},
		subclassCache: map[classKey][]classRef{},
	}
}

// touchClass handles a class whose header is touched.
// Every value of the class comes from a mention of its name or from self, so its members need not be followed.
func (t *trace) touchClass(v *version, index int) {
	v.touchedClasses[index] = true
	inside := v.Classes[index].Parts
	for i := inside.From; i < inside.To; i++ {
		switch p := &v.Parts[i]; {
		case p.HeaderOf != outline.None:
			v.touchedClasses[p.HeaderOf] = true
		case p.Global && p.Kind == outline.Variable:
			t.touch(v, i)
		}
		v.reach(i)
	}
}

// changeMember follows a change to a member that the part defines.
func (t *trace) changeMember(v *version, p *outline.Part, name string) {
	if v.touchedClasses[p.Class] {
		return
	}
	class := &v.Classes[p.Class]
	if t.changesWholeClass(v, p, name) {
		t.touch(v, class.Header)
		return
	}
	key := classKey{v.file, class.Name}
	if t.changedMembers[memberKey{key, name}] {
		return
	}
	t.changedMembers[memberKey{key, name}] = true

	for _, subclass := range t.subclasses(key) {
		t.followInClass(subclass, name)
		if isConstructor(name) || t.resolver().mayBeAbstract(subclass.Class, name) {
			t.changeConstructor(key)
		}
	}
	t.followAttribute(name)
	t.followInAncestors(key, name)
}

func isConstructor(name string) bool { return name == "__init__" || name == "__new__" }

// changesWholeClass reports whether a member can matter to code that has a value of its class and does not name the member.
//
//	len(cart)               # uses Cart.__len__
//	c: Closer = cart        # uses the members that the protocol Closer declares
//	b: Box[float] = ints    # uses the variance that all the members of "class Box[T]" decide
func (t *trace) changesWholeClass(v *version, p *outline.Part, name string) bool {
	r := t.resolver()
	class := &v.Classes[p.Class]
	switch {
	case name == "__doc__":
		return false
	case p.Is(outline.AffectsTypeParams), class.HasTypeParams, class.Generic && r.infersVariance():
		return true
	case name == "__init__":
		return r.hasSpecialFields(v.Outline, class)
	case len(name) > 2 && strings.HasPrefix(name, "_") && strings.HasSuffix(name, "_"), r.isStructural(name):
		return true
	}
	isField := func(i int) bool { return v.Parts[i].Is(outline.Field) && v.Parts[i].Class == p.Class }
	return slices.ContainsFunc(v.defining(name), isField) && r.hasSpecialFields(v.Outline, class)
}

// subclasses returns a class and all that may inherit from it.
func (t *trace) subclasses(key classKey) []classRef {
	list, known := t.subclassCache[key]
	if known {
		return list
	}
	for _, v := range t.parsedVersions(lists.Union(t.bound, []string{key.file})...) {
		for i := range v.Classes {
			class := &v.Classes[i]
			if key == (classKey{v.file, class.Name}) || v.inBound && t.resolver().mayInherit(class, key.name) {
				list = append(list, classRef{class, v, i})
			}
		}
	}
	t.subclassCache[key] = list
	return list
}

// followInClass touches a class's overrides of a member, and its uses of it through self or in the class's own scope.
func (t *trace) followInClass(class classRef, name string) {
	v := class.v
	if class.Local {
		t.touch(v, class.Header)
		return
	}
	// Pyright compares the bases of a class with each other, and looks for what a final class leaves undefined.
	if len(class.Bases) > 1 || class.Decorated || class.HasDynamicBase {
		v.reach(class.Header)
	}
	for _, i := range v.defining(name) {
		if p := &v.Parts[i]; p.Class == class.index && !p.Global {
			t.touch(v, i)
		}
	}
	for _, m := range v.Mentioning(name) {
		if v.Parts[m.Part].Class == class.index && (m.Is(outline.OnSelf) || m.Is(outline.InClass)) {
			t.touch(v, int(m.Part))
		}
	}
}

// exposedMentions returns the mentions of a name that can meet a value of a changed class.
// A file that does not import the change can get such a value only as an argument of a call-site inferred function.
//
//	def total_of(x):       # in a file that imports nothing
//	    return x.total()   # pyright infers this anew for total_of(cart)
func (t *trace) exposedMentions(name string) (list []mentionRef) {
	outside := t.resolver().files(func(x *nameIndex) []*source { return x.inferredUses[name] })
	for _, v := range t.parsedVersions(lists.Union(t.bound, outside)...) {
		for _, m := range v.Mentioning(name) {
			if v.inBound || v.Parts[m.Part].Is(outline.CallSiteInferred) {
				list = append(list, mentionRef{v, m})
			}
		}
	}
	return list
}

// followAttribute touches each use of a name as an attribute of a value whose class is unknown.
func (t *trace) followAttribute(name string) {
	if t.followedAttributes[name] {
		return
	}
	t.followedAttributes[name] = true
	for _, m := range t.exposedMentions(name) {
		if m.Is(outline.Attribute) && !m.Is(outline.OnSelf) {
			t.touch(m.v, int(m.Part))
		}
	}
}

// followInAncestors follows a member into the methods of base classes, which pyright may infer anew with a subclass as self.
//
//	class Base:
//	    def pick(self, x): return self.size
//	Base.pick(cart, 1)    # has the type of Cart.size
func (t *trace) followInAncestors(key classKey, name string) {
	for _, m := range t.exposedMentions(name) {
		p := &m.v.Parts[m.Part]
		if !m.Is(outline.OnSelf) || !p.Is(outline.CallSiteInferred) || m.v.touchedParts[m.Part] {
			continue
		}
		inherits := func(subclass classRef) bool {
			return t.resolver().mayInherit(subclass.Class, m.v.Classes[p.Class].Name)
		}
		if slices.ContainsFunc(t.subclasses(key), inherits) {
			t.followUnboundCalls(p.Defines[0])
		}
	}
}

// followUnboundCalls touches each use of a method through a name that is not a local, since that name may be its class.
func (t *trace) followUnboundCalls(method string) {
	if t.followedUnboundCalls[method] {
		return
	}
	t.followedUnboundCalls[method] = true
	for _, m := range t.exposedMentions(method) {
		if m.Root != "" {
			t.touch(m.v, int(m.Part))
		}
	}
}

// changeConstructor follows a change to how a class and its subclasses are called.
func (t *trace) changeConstructor(key classKey) {
	if t.changedConstructors[key] {
		return
	}
	t.changedConstructors[key] = true
	if len(t.changedConstructors) == 1 {
		t.touchUnknownClassObjects()
	}
	for _, class := range t.subclasses(key) {
		v := class.v
		if class.Local || !v.Parts[class.Header].Global {
			t.touch(v, class.Header)
			continue
		}
		t.changeName(v.file, class.Name, constructorChange)
		for _, object := range v.ClassObjects {
			if object.IsCls && v.Parts[object.Part].Class == class.index {
				t.touch(v, object.Part)
			}
		}
		for i := class.Parts.From; i < class.Parts.To; i++ {
			// Pyright compares __init__ with __new__.
			if slices.ContainsFunc(v.Parts[i].Defines, isConstructor) {
				v.reach(i)
			}
		}
	}
}

// touchUnknownClassObjects touches the parts that may get hold of any class without naming it.
//
//	def class_of(x: T) -> type[T]: ...
//	class_of(cart)(1)    # calls Cart.__init__
func (t *trace) touchUnknownClassObjects() {
	r := t.resolver()
	isKnown := func(of string) bool {
		return slices.Contains([]string{"Any", "BaseException", "Exception", "Warning"}, of) || of != "" && r.isClass(of)
	}
	outside := r.files(func(x *nameIndex) (list []*source) {
		for of, sources := range x.classObjects {
			if !isKnown(of) {
				list = append(list, sources...)
			}
		}
		return list
	})
	for _, v := range t.parsedVersions(lists.Union(t.bound, outside)...) {
		for _, object := range v.ClassObjects {
			if !object.IsCls && !isKnown(object.Of) && (v.inBound || canLeaveFile(&v.Parts[object.Part])) {
				t.touch(v, object.Part)
			}
		}
	}
}

// canLeaveFile reports whether the types in a part can matter to another file.
func canLeaveFile(p *outline.Part) bool { return p.Is(outline.CallSiteInferred) || len(p.Defines) > 0 }
