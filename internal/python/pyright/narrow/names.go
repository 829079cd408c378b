package narrow

import (
	"path"
	"slices"
	"strings"

	"shadowlens/internal/python/pyright/outline"
)

// change says what is different about a name of a module.
type change uint8

const (
	// meaning: anything may be.
	meaning change = iota
	// construction: it is a class, and only calling it is different.
	construction
	// contents: it is a module, and something in it is different.
	contents
)

// shows reports whether a mention of the name can see the change.
func (c change) shows(m outline.Mention) bool {
	return c == meaning || c == construction && m.Is(outline.Callable) || c == contents && m.Is(outline.Ends)
}

// undefined stands for the names that a module's __getattr__ answers for.
const undefined = "?"

// fact is a change to a name in a file or, once exported, at an address.
type fact struct {
	where, name string
	change      change
}

type placedMention struct {
	v *version
	outline.Mention
}

// names is the trace's record of module-level names.
type names struct {
	local, exported map[fact]bool
	// importsOf caches the imports that may mean an address.
	importsOf map[string][]importPart
	// A dotted name that starts with a changed module is matched by its bare attributes: changes holds what has
	// been exported under each, and awaiting the mentions that a later export would touch.
	changes  map[string][]change
	awaiting map[string][]placedMention
}

func newNames() names {
	return names{
		local: map[fact]bool{}, exported: map[fact]bool{}, importsOf: map[string][]importPart{},
		changes: map[string][]change{}, awaiting: map[string][]placedMention{},
	}
}

// name records a change to a name of a file, and follows it inside and out.
func (t *trace) name(file, name string, c change) {
	if t.local[fact{file, name, c}] {
		return
	}
	t.local[fact{file, name, c}] = true
	t.later(func() {
		for _, v := range t.outlined(file) {
			t.followInside(v, name, c)
		}
		switch name {
		case "__all__":
			t.exportListed(file)
		case "__getattr__":
			t.export(file, undefined, meaning)
		}
		t.export(file, name, c)
	})
}

func (t *trace) followInside(v *version, name string, c change) {
	if name == outline.Anything {
		v.reached = true
		t.touchAll(v, outline.Range{To: len(v.Parts)})
		return
	}
	for _, m := range v.Mentioning(name) {
		if !m.Is(outline.Attribute) && c.shows(m) {
			t.touch(v, int(m.Part))
		}
	}
	switch c {
	case meaning:
		for _, i := range v.defining(name) {
			if p := &v.Parts[i]; p.Global && p.Kind != outline.Submodule {
				if v.reach(i); p.Kind == outline.ClassHeader { // so that both versions of a class are
					t.touch(v, i)
				}
			}
		}
	case contents:
		for _, m := range v.Mentions {
			if m.Root != name {
				continue
			}
			t.awaiting[m.Name] = append(t.awaiting[m.Name], placedMention{v, m})
			if slices.ContainsFunc(t.changes[m.Name], func(c change) bool { return c.shows(m) }) {
				t.touch(v, int(m.Part))
			}
		}
	case construction:
	}
}

// exportListed exports the names that enter or leave __all__, which decides what a star import takes.
func (t *trace) exportListed(file string) {
	var lists [][]string
	for _, v := range t.outlined(file) {
		parts := slices.DeleteFunc(slices.Clone(v.Parts), func(p outline.Part) bool { return !slices.Contains(p.Defines, "__all__") })
		if len(parts) == 1 && parts[0].Lists != nil && v.cutFrom == len(v.Parts) {
			lists = append(lists, parts[0].Lists)
		}
	}
	if len(lists) != 2 {
		t.export(file, outline.Anything, meaning)
		return
	}
	for _, name := range slices.Concat(lists...) {
		if slices.Contains(lists[0], name) != slices.Contains(lists[1], name) {
			t.export(file, name, meaning)
		}
	}
}

// replace records that a file comes or goes, which also decides whether the modules below its name resolve.
func (t *trace) replace(file string) {
	t.name(file, outline.Anything, meaning)
	for _, i := range t.imports(fileAddress(file)) {
		if i.under || i.whole {
			t.touch(i.v, i.index)
		}
	}
	for _, init := range []string{"/__init__.py", "/__init__.pyi"} {
		t.name(path.Dir(file)+init, stem(file), meaning)
	}
}

func (t *trace) export(file, name string, c change) { t.exportAt(fileAddress(file), name, c) }

// exportAt follows a change to the imports of its module. The module is a name too, of the package that holds it.
func (t *trace) exportAt(address, name string, c change) {
	if t.exported[fact{address, name, c}] {
		return
	}
	t.exported[fact{address, name, c}] = true
	if !slices.Contains(t.changes[name], c) {
		t.changes[name] = append(t.changes[name], c)
		for _, m := range t.awaiting[name] {
			if c.shows(m.Mention) {
				t.touch(m.v, int(m.Part))
			}
		}
	}
	ofModule := contents
	if name == outline.Anything || name == undefined {
		ofModule = meaning
	}
	for _, i := range t.imports(address) {
		switch b := i.v.Parts[i.index].Binding; {
		case b.Name == "" && (i.whole && !b.Top || i.top && b.Top):
			t.bind(i, b.Alias, ofModule)
		case b.Name == "" || !i.whole:
		case b.Name == outline.Anything:
			t.bind(i, strings.Replace(name, undefined, outline.Anything, 1), c)
		case b.Name == name || name == outline.Anything || name == undefined && !t.isSubmodule(address+"/"+b.Name):
			t.bind(i, b.Alias, c)
		}
	}
	if slash := strings.LastIndexByte(address, '/'); slash > 0 {
		t.exportAt(address[:slash], address[slash+1:], ofModule)
		if ofModule == contents { // a package's own code sees a submodule that it has imported from
			t.later(func() { t.nameInPackage(address[:slash], address[slash+1:]) })
		}
	}
}

func (t *trace) isSubmodule(address string) bool {
	return slices.ContainsFunc([]string{address + ".py", address + "/__init__.py"}, func(file string) bool {
		return t.before.Module(file) != nil && t.after.Module(file) != nil
	})
}

func (t *trace) nameInPackage(address, name string) {
	for _, init := range []string{"/__init__.py", "/__init__.pyi"} {
		if len(t.versions(address+init)) > 0 {
			t.name(address+init, name, contents)
		}
	}
}

// bind passes a change through an import.
func (t *trace) bind(i importPart, name string, c change) {
	if !i.v.Parts[i.index].Global {
		t.touch(i.v, i.index)
		return
	}
	if c == meaning {
		i.v.reach(i.index)
	}
	t.name(i.v.file, name, c)
}

// importPart is an import that may concern some address.
type importPart struct {
	v     *version
	index int
	// The address may be the whole module that it names, a package that holds that, or the first component.
	whole, under, top bool
}

func (t *trace) imports(address string) []importPart {
	list, known := t.importsOf[address]
	if known {
		return list
	}
	for _, sp := range t.after.spellings(address) {
		files := slices.AppendSeq(slices.Collect(t.before.importers(sp)), t.after.importers(sp))
		slices.Sort(files)
		for _, file := range slices.Compact(files) {
			for _, v := range t.outlined(file) {
				for _, index := range v.Imports {
					b := v.Parts[index].Binding
					key := moduleKey(file, b.Level, b.Module)
					if i := (importPart{v, index, key == sp.key, strings.HasPrefix(key, sp.key+"/"), b.Top && b.Alias == sp.key}); i.whole || i.under {
						list = append(list, i)
					}
				}
			}
		}
	}
	t.importsOf[address] = list
	return list
}
