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
	changedMembers     map[memberKey]bool
	followedAttributes map[string]bool
	subclassCache      map[classKey][]classRef
	// attributeUsers is made once many attributes have been followed.
	attributeUsers map[string][]*version
}

func newMemberState() memberState {
	return memberState{
		changedMembers:     map[memberKey]bool{},
		followedAttributes: map[string]bool{},
		subclassCache:      map[classKey][]classRef{},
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
	}
	t.followAttribute(name)
	t.followAttribute(outline.AnyName)
}

// changesWholeClass reports whether a member can matter to code that has its class, or a value of it, and does not name the member.
//
//	Cart(1), len(cart)      # use Cart.__init__ and Cart.__len__
//	c: Closer = cart        # uses the members that the protocol Closer declares
func (t *trace) changesWholeClass(v *version, p *outline.Part, name string) bool {
	r := t.resolver()
	class := &v.Classes[p.Class]
	isSpecial := len(name) > 2 && strings.HasPrefix(name, "_") && strings.HasSuffix(name, "_")
	isField := func(i int) bool { return v.Parts[i].Is(outline.Field) && v.Parts[i].Class == p.Class }
	switch {
	case name == "__doc__":
		return false
	case isSpecial, r.isStructural(name):
		return true
	}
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

// followInClass touches a class's overrides of a member, and its uses of it in the class's own scope.
func (t *trace) followInClass(class classRef, name string) {
	v := class.v
	if r := t.resolver(); class.Local || r.mayBeAbstract(class.Class, name) || r.mayInferVariance(class.Class) {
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
		if v.Parts[m.Part].Class == class.index && m.Is(outline.InClass) {
			t.touch(v, int(m.Part))
		}
	}
}

// followAttribute touches each use of a name as an attribute, of whatever value.
// A file that does not import the change can get a value of a changed class only as an argument of a call-site inferred function.
//
//	def total_of(x):       # in a file that imports nothing
//	    return x.total()   # pyright infers this anew for total_of(cart)
func (t *trace) followAttribute(name string) {
	if t.followedAttributes[name] {
		return
	}
	t.followedAttributes[name] = true
	outside := t.resolver().files(func(x *nameIndex) []*source { return x.inferredUses[name] })
	for _, v := range slices.Concat(t.mayMentionAttribute(name), t.parsedVersions(outside...)) {
		for _, m := range v.Mentioning(name) {
			if m.Is(outline.Attribute) && (v.inBound || v.Parts[m.Part].Is(outline.CallSiteInferred)) {
				t.touch(v, int(m.Part))
			}
		}
	}
}

// fewAttributes can each be looked for in every file in less time than it takes to index all attributes.
const fewAttributes = 30

// mayMentionAttribute returns at least those versions of the bound's files that use a name as an attribute.
func (t *trace) mayMentionAttribute(name string) []*version {
	if len(t.followedAttributes) <= fewAttributes {
		return t.parsedVersions(t.bound...)
	}
	if t.attributeUsers == nil {
		t.attributeUsers = map[string][]*version{}
		for _, v := range t.parsedVersions(t.bound...) {
			previous := ""
			for _, m := range v.Mentions {
				if m.Is(outline.Attribute) && m.Name != previous {
					t.attributeUsers[m.Name] = append(t.attributeUsers[m.Name], v)
					previous = m.Name
				}
			}
		}
	}
	return t.attributeUsers[name]
}
