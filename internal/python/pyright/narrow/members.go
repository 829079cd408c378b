package narrow

import (
	"maps"
	"slices"
	"strings"

	"shadowlens/internal/python/pyright/outline"
)

// classKey names a class in both versions of its file.
type classKey struct{ file, name string }

type placedClass struct {
	v     *version
	index int
}

// members is the trace's record of the members of classes.
type members struct {
	changedMembers map[classKey]map[string]bool
	// followed holds the names whose mentions as attributes have been touched.
	followed map[string]bool
	// unbound holds the methods whose uses through a class have been.
	unbound     map[string]bool
	constructed map[classKey]bool
	families    map[classKey][]placedClass
	// outlines holds every version of every file, once a member has needed it.
	outlines []*version
}

func newMembers() members {
	return members{
		changedMembers: map[classKey]map[string]bool{}, followed: map[string]bool{}, unbound: map[string]bool{},
		constructed: map[classKey]bool{}, families: map[classKey][]placedClass{},
	}
}

func (t *trace) everyVersion() []*version {
	if t.outlines == nil {
		files := maps.Collect(t.before.Modules())
		maps.Insert(files, t.after.Modules())
		for _, file := range slices.Sorted(maps.Keys(files)) {
			t.outlines = append(t.outlines, t.outlined(file)...)
		}
	}
	return t.outlines
}

// touchClass handles a class whose header is touched. Every value of the class comes from a mention of its name,
// or from self, so its members need not be followed.
func (t *trace) touchClass(v *version, index int) {
	v.whole[index] = true
	for inside, i := v.Classes[index].Parts, v.Classes[index].Parts.From; i < inside.To; i++ {
		switch p := &v.Parts[i]; {
		case p.Opens != outline.None:
			v.whole[p.Opens] = true
		case p.Global && p.Kind == outline.Variable:
			t.touch(v, i)
		}
		v.reach(i)
	}
}

// member follows a change to a member that the part defines.
func (t *trace) member(v *version, p *outline.Part, name string) {
	if v.whole[p.Class] {
		return
	}
	class := &v.Classes[p.Class]
	if t.changesWholeClass(v, p, name) {
		t.touch(v, class.Header)
		return
	}
	key := classKey{v.file, class.Name}
	if t.changedMembers[key] == nil {
		t.changedMembers[key] = map[string]bool{}
	} else if t.changedMembers[key][name] {
		return
	}
	t.changedMembers[key][name] = true

	for _, heir := range t.family(key) {
		t.followInClass(heir, name)
		if isConstructor(name) || t.lexicon().mayLeaveAbstract(&heir.v.Classes[heir.index], name) {
			t.construct(key)
		}
	}
	t.followAttribute(name)
	t.followInAncestors(key, name)
}

// followInAncestors touches calls such as Base.method(heir, x), for which pyright infers the method anew with the heir as self.
func (t *trace) followInAncestors(key classKey, name string) {
	for _, v := range t.everyVersion() {
		for _, m := range v.Mentioning(name) {
			if p := &v.Parts[m.Part]; m.Is(outline.OnSelf) && p.Is(outline.Adapts) && !v.touched[m.Part] &&
				slices.ContainsFunc(t.family(key), func(heir placedClass) bool {
					return t.lexicon().mayDescend(&heir.v.Classes[heir.index], v.Classes[p.Class].Name)
				}) {
				t.followUnbound(p.Defines[0])
			}
		}
	}
}

// followUnbound touches each use of a method through a name that is not a local, as that of its class is.
func (t *trace) followUnbound(method string) {
	if t.unbound[method] {
		return
	}
	t.unbound[method] = true
	for _, v := range t.everyVersion() {
		for _, m := range v.Mentioning(method) {
			if m.Root != "" && (t.bound[v.file] || v.Parts[m.Part].Is(outline.Adapts)) {
				t.touch(v, int(m.Part))
			}
		}
	}
}

func isConstructor(name string) bool { return name == "__init__" || name == "__new__" }

// changesWholeClass reports whether a member can matter to code that has a value of its class and does not name the member.
func (t *trace) changesWholeClass(v *version, p *outline.Part, name string) bool {
	x, class := t.lexicon(), &v.Classes[p.Class]
	switch {
	case name == "__doc__":
		return false
	case p.Is(outline.Shapes), class.OwnParameters, class.Generic && x.infersVariance():
		return true
	case name == "__init__":
		return x.isSpecial(v.Outline, class)
	case len(name) > 2 && strings.HasPrefix(name, "_") && strings.HasSuffix(name, "_"), x.isStructural(name):
		return true
	}
	return slices.ContainsFunc(v.defining(name), func(i int) bool {
		return v.Parts[i].Is(outline.Field) && v.Parts[i].Class == p.Class
	}) && x.isSpecial(v.Outline, class)
}

// family returns a class and all that may descend from it.
func (t *trace) family(key classKey) []placedClass {
	list, known := t.families[key]
	if known {
		return list
	}
	for _, v := range t.everyVersion() {
		for i := range v.Classes {
			if class := &v.Classes[i]; v.file == key.file && class.Name == key.name || t.bound[v.file] && t.lexicon().mayDescend(class, key.name) {
				list = append(list, placedClass{v, i})
			}
		}
	}
	t.families[key] = list
	return list
}

// followInClass touches what a class that has the member says of it: overrides, and uses through self or in its own scope.
func (t *trace) followInClass(heir placedClass, name string) {
	v, class := heir.v, &heir.v.Classes[heir.index]
	if class.Local {
		t.touch(v, class.Header)
		return
	}
	// Pyright compares the bases of a class with each other, and looks for what a final class leaves undefined.
	if len(class.Bases) > 1 || class.Dressed || class.Vague {
		v.reach(class.Header)
	}
	for _, i := range v.defining(name) {
		if p := &v.Parts[i]; p.Class == heir.index && !p.Global {
			t.touch(v, i)
		}
	}
	for _, m := range v.Mentioning(name) {
		if v.Parts[m.Part].Class == heir.index && (m.Is(outline.OnSelf) || m.Is(outline.InClass)) {
			t.touch(v, int(m.Part))
		}
	}
}

// followAttribute touches each use of a name on a value of unknown class. A file that does not import the change
// can meet such a value only as an argument, in a function that pyright infers anew for each call.
func (t *trace) followAttribute(name string) {
	if t.followed[name] {
		return
	}
	t.followed[name] = true
	for _, v := range t.everyVersion() {
		for _, m := range v.Mentioning(name) {
			if m.Is(outline.Attribute) && !m.Is(outline.OnSelf) && (t.bound[v.file] || v.Parts[m.Part].Is(outline.Adapts)) {
				t.touch(v, int(m.Part))
			}
		}
	}
}

// construct follows a change to how a class and its descendants are called.
func (t *trace) construct(key classKey) {
	if t.constructed[key] {
		return
	}
	if t.constructed[key] = true; len(t.constructed) == 1 {
		t.touchUnnamedClasses()
	}
	for _, heir := range t.family(key) {
		v, class := heir.v, &heir.v.Classes[heir.index]
		if class.Local || !v.Parts[class.Header].Global {
			t.touch(v, class.Header)
			continue
		}
		t.name(v.file, class.Name, construction)
		for _, object := range v.ClassObjects {
			if object.Own && v.Parts[object.Part].Class == heir.index {
				t.touch(v, object.Part)
			}
		}
		for i := class.Parts.From; i < class.Parts.To; i++ {
			if slices.ContainsFunc(v.Parts[i].Defines, isConstructor) { // pyright compares the two
				v.reach(i)
			}
		}
	}
}

// touchUnnamedClasses touches the parts that may get hold of any class.
func (t *trace) touchUnnamedClasses() {
	for _, v := range t.everyVersion() {
		for _, object := range v.ClassObjects {
			isKnown := object.Own || object.Of == "Any" || isBuiltInException(object.Of) || object.Of != "" && t.lexicon().isClass(object.Of)
			if !isKnown && (t.bound[v.file] || v.Parts[object.Part].Is(outline.Adapts) || len(v.Parts[object.Part].Defines) > 0) {
				t.touch(v, object.Part)
			}
		}
	}
}

func isBuiltInException(name string) bool {
	return name == "BaseException" || name == "Exception" || name == "Warning"
}
