package narrow

import (
	"path"
	"slices"

	"shadowlens/internal/python/pyright/outline"
)

// Options say what Narrow must allow for.
type Options struct {
	// Vocabulary is that of all the libraries that either program imports. It is called only if it is needed.
	Vocabulary func() *Vocabulary
	// WholeFileRules says that a rule may be on that looks across a file or along its imports, such as reportUnusedImport.
	WholeFileRules bool
}

// Narrow returns the scope of a change as Reach does, but holding only the files with a part that can see the change,
// and with the functions in them that cannot.
func Narrow(before, after *Program, changed []string, options Options) Scope {
	bound := Reach(before, after, changed)
	if bound.All || returnsThroughLibrary(before, after, bound.Files) || slices.ContainsFunc(changed, func(file string) bool {
		return changesLayout(before, after, file) || options.WholeFileRules && !importAlike(before.Module(file), after.Module(file))
	}) {
		return bound
	}
	t := newTrace(before, after, bound.Files, options.Vocabulary)
	kept := map[string]map[int]int{}
	for _, file := range changed {
		kept[file] = t.seed(file)
	}
	for _, file := range bound.Files {
		if len(bound.Files) > len(changed) && slices.ContainsFunc(t.versions(file), isUnread) {
			t.name(file, outline.Anything, meaning)
		}
	}
	t.run()

	scope := Scope{Functions: map[string][]Function{}}
	for _, file := range bound.Files {
		pairs, isChanged := kept[file]
		versions := t.versions(file)
		if !isChanged && !slices.ContainsFunc(versions, func(v *version) bool { return v.reached || isUnread(v) }) {
			continue
		}
		scope.Files = append(scope.Files, file)
		if !options.WholeFileRules && (!isChanged || pairs != nil) {
			scope.Functions[file] = pairFunctions(versions[0], versions[len(versions)-1], pairs)
		}
	}
	return scope
}

// changesLayout reports whether the file's change does more than edit, add or remove one plain module.
func changesLayout(before, after *Program, file string) bool {
	if before.Module(file) != nil && after.Module(file) != nil {
		return !isPython(file)
	}
	return !isPython(file) || stem(file) == "__init__" || !(&search{before: before, after: after}).isPopulated(path.Dir(file))
}

// returnsThroughLibrary reports whether the program imports a library that may import one of the files.
func returnsThroughLibrary(before, after *Program, files []string) bool {
	libraries := map[string]bool{}
	for _, file := range files {
		for _, top := range after.topNames(fileAddress(file)) {
			for _, library := range after.dependants[top] {
				libraries[library] = true
			}
		}
	}
	for library := range libraries {
		for _, p := range []*Program{before, after} {
			for range p.importers(spelling{key: library}) {
				return true
			}
		}
	}
	return false
}

// seed starts the trace from one changed file. It returns the parts that are kept, or nil if the versions cannot be compared.
func (t *trace) seed(file string) map[int]int {
	if t.before.Module(file) == nil || t.after.Module(file) == nil {
		t.replace(file)
		return nil
	}
	versions := t.versions(file)
	old, current := versions[0], versions[len(versions)-1]
	if isUnread(old) || isUnread(current) || old.Pragmas != current.Pragmas {
		t.name(file, outline.Anything, meaning)
		return nil
	}
	d := compare(old.Outline, current.Outline)
	for i, parts := range [][]int{d.removed, d.added} {
		v := []*version{old, current}[i]
		for _, part := range parts {
			if v.Parts[part].Kind != outline.LocalImport {
				t.touch(v, part)
			}
			if v.Parts[part].Is(outline.Postpones) {
				t.postpone(old)
				t.postpone(current)
			}
		}
	}
	return d.kept
}

// postpone follows a change in when a file's annotations are looked up. That can alter any finding in it, but the meaning
// only of a name that is bound late, twice, or in a class.
func (t *trace) postpone(v *version) {
	// ready gives the part from which each name has its one meaning.
	ready := map[string]int{}
	for i := range v.Parts {
		v.reach(i)
		p := &v.Parts[i]
		for _, name := range p.Defines {
			switch _, again := ready[name]; {
			case p.Kind == outline.LocalImport, p.Kind == outline.Store:
			case again, !p.Global:
				ready[name] = len(v.Parts)
			case p.Kind == outline.ClassHeader:
				ready[name] = v.Classes[p.Opens].Parts.To
			default:
				ready[name] = i + 1
			}
		}
	}
	_, hasStar := ready[outline.Anything]
	for _, m := range v.Mentions {
		if m.Is(outline.Eager) && !m.Is(outline.Attribute) && (hasStar || int(m.Part) < ready[m.Name]) {
			t.touch(v, int(m.Part))
		}
	}
}

// pairFunctions matches the functions of two versions by their kept parts, or one by one for a single version.
func pairFunctions(old, current *version, kept map[int]int) (list []Function) {
	if isUnread(old) {
		return nil
	}
	for i, f := range old.Functions {
		j := i
		if old != current {
			body, ok := kept[f.Body]
			if !ok || current.Parts[body].Function == outline.None {
				continue
			}
			j = current.Parts[body].Function
		}
		list = append(list, Function{Before: f, After: current.Functions[j], Reached: old.live[i] || current.live[j]})
	}
	return list
}
