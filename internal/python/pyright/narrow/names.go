package narrow

import (
	"path"
	"slices"
	"strings"

	"shadowlens/internal/base/lists"
	"shadowlens/internal/python/imports"
	"shadowlens/internal/python/pyright/outline"
)

// changeKind says what is different about a module-level name.
type changeKind uint8

const (
	// anyChange means that anything about the name may be different.
	anyChange changeKind = iota
	// contentsChange means that the name is a module, and that something in it is different.
	contentsChange
)

// affects reports whether a mention of the name can see the change.
func (c changeKind) affects(m outline.Mention) bool {
	return c == anyChange || m.Is(outline.LastInChain)
}

// getattrNames stands for the names that a module does not define, for which its __getattr__ answers.
const getattrNames = "?"

// nameChange is a change to a name in a file or, once it is exported, at an address.
type nameChange struct {
	where, name string
	kind        changeKind
}

type mentionRef struct {
	v *version
	outline.Mention
}

// nameState is the trace's record of module-level names.
type nameState struct {
	changedLocally, exported map[nameChange]bool
	importCache              map[importQuery][]importRef

	// A dotted name that starts with a changed module, such as pkg.util.load, is matched by its bare attributes.
	// exportedKinds holds the changes that any module has exported under each name.
	// moduleAttributes holds the mentions of each name as such an attribute, which a later export must touch.
	exportedKinds    map[string][]changeKind
	moduleAttributes map[string][]mentionRef
}

func newNameState() nameState {
	return nameState{
		changedLocally: map[nameChange]bool{}, exported: map[nameChange]bool{}, importCache: map[importQuery][]importRef{},
		exportedKinds: map[string][]changeKind{}, moduleAttributes: map[string][]mentionRef{},
	}
}

// changeName records a change to a name of a file, and follows it in the file and to its importers.
func (t *trace) changeName(file, name string, c changeKind) {
	if t.changedLocally[nameChange{file, name, c}] {
		return
	}
	t.changedLocally[nameChange{file, name, c}] = true
	t.later(func() {
		for _, v := range t.parsedVersions(file) {
			t.followInFile(v, name, c)
		}
		address := imports.Address(file)
		switch name {
		case "__all__":
			t.exportDunderAll(file)
		case "__getattr__":
			t.export(address, getattrNames, anyChange)
		}
		t.export(address, name, c)
	})
}

func (t *trace) followInFile(v *version, name string, c changeKind) {
	if name == outline.AnyName {
		v.reached = true
		t.touchAll(v, outline.Range{To: len(v.Parts)})
		return
	}
	for _, m := range v.Mentioning(name) {
		if !m.Is(outline.Attribute) && c.affects(m) {
			t.touch(v, int(m.Part))
		}
	}
	switch c {
	case anyChange:
		for _, i := range v.defining(name) {
			p := &v.Parts[i]
			if !p.Global || p.Kind == outline.Submodule {
				continue
			}
			v.reach(i)
			// A class that is touched in one version of the file must be touched in the other too.
			if p.Kind == outline.ClassHeader {
				t.touch(v, i)
			}
		}
	case contentsChange:
		for _, m := range v.Mentions {
			if m.Root != name {
				continue
			}
			t.moduleAttributes[m.Name] = append(t.moduleAttributes[m.Name], mentionRef{v, m})
			if slices.ContainsFunc(t.exportedKinds[m.Name], func(c changeKind) bool { return c.affects(m) }) {
				t.touch(v, int(m.Part))
			}
		}
	}
}

// exportDunderAll exports the names that enter or leave __all__, since that decides what a star import takes.
// Unless both versions assign one plain list, any name may have.
func (t *trace) exportDunderAll(file string) {
	var lists [][]string
	for _, v := range t.parsedVersions(file) {
		parts := slices.Compact(slices.Clone(v.defining("__all__")))
		if len(parts) == 1 && v.Parts[parts[0]].Exports != nil && v.touchedFrom == len(v.Parts) {
			lists = append(lists, v.Parts[parts[0]].Exports)
		}
	}
	address := imports.Address(file)
	if len(lists) != 2 {
		t.export(address, outline.AnyName, anyChange)
		return
	}
	for _, name := range slices.Concat(lists...) {
		if slices.Contains(lists[0], name) != slices.Contains(lists[1], name) {
			t.export(address, name, anyChange)
		}
	}
}

// addOrRemoveModule follows a file that comes or goes. That also decides whether the modules below its name resolve.
func (t *trace) addOrRemoveModule(file string) {
	t.changeName(file, outline.AnyName, anyChange)
	for _, i := range t.importsOf(imports.Address(file), outline.AnyName) {
		t.touch(i.v, i.index)
	}
	for _, init := range initFiles(path.Dir(file)) {
		t.changeName(init, imports.Stem(file), anyChange)
	}
}

func initFiles(dir string) []string { return []string{dir + "/__init__.py", dir + "/__init__.pyi"} }

// export follows a changed name of the module at an address to the imports of that module.
// The module is itself a name of its package, so the change goes up too. A change to load in pkg/util.py gives:
//
//	from pkg.util import load as get    # get has the same change
//	from pkg import util                # util has a contentsChange
//	import pkg.util                     # pkg has a contentsChange
func (t *trace) export(address, name string, c changeKind) {
	if t.exported[nameChange{address, name, c}] {
		return
	}
	t.exported[nameChange{address, name, c}] = true
	if !slices.Contains(t.exportedKinds[name], c) {
		t.exportedKinds[name] = append(t.exportedKinds[name], c)
		for _, m := range t.moduleAttributes[name] {
			if c.affects(m.Mention) {
				t.touch(m.v, int(m.Part))
			}
		}
	}
	moduleChange := contentsChange
	if name == outline.AnyName || name == getattrNames {
		moduleChange = anyChange
	}
	for _, i := range t.importsOf(address, name) {
		switch b := i.v.Parts[i.index].Binding; {
		case b.Name == "":
			if i.bindsAddress {
				t.changeImport(i, b.Alias, moduleChange)
			}
		case !i.namesAddress:
		case b.Name == outline.AnyName:
			t.changeImport(i, strings.Replace(name, getattrNames, outline.AnyName, 1), c)
		case b.Name == name, name == outline.AnyName, name == getattrNames && !t.isSubmodule(address+"/"+b.Name):
			t.changeImport(i, b.Alias, c)
		}
	}
	if slash := strings.LastIndexByte(address, '/'); slash > 0 {
		pkg, module := address[:slash], address[slash+1:]
		t.export(pkg, module, moduleChange)
		if moduleChange == contentsChange {
			t.later(func() { t.changeInPackage(pkg, module) })
		}
	}
}

func (t *trace) isSubmodule(address string) bool {
	return slices.ContainsFunc([]string{address + ".py", address + "/__init__.py"}, func(file string) bool {
		return t.before.Module(file) != nil && t.after.Module(file) != nil
	})
}

// changeInPackage follows a changed submodule into its package's __init__, which can use it without binding its name.
//
//	from .util import load
//	util.save()
func (t *trace) changeInPackage(pkg, module string) {
	for _, init := range initFiles(pkg) {
		if len(t.versions(init)) > 0 {
			t.changeName(init, module, contentsChange)
		}
	}
}

// changeImport passes a change on to the name that an import binds.
func (t *trace) changeImport(i importRef, name string, c changeKind) {
	if !i.v.Parts[i.index].Global {
		t.touch(i.v, i.index)
		return
	}
	if c == anyChange {
		i.v.reach(i.index)
	}
	t.changeName(i.v.file, name, c)
}

// importRef is an import of the module at some address, or of a module below it.
type importRef struct {
	v     *version
	index int
	// namesAddress says that the whole dotted name means the address, as a.b does in "from a.b import c".
	namesAddress bool
	// bindsAddress says that a plain import binds the module at the address: a in "import a.b", a.b in "import a.b as c".
	bindsAddress bool
}

type importQuery struct{ file, key string }

// importsOf returns imports that may mean the address or a module below it. It includes all that can see the name.
func (t *trace) importsOf(address, name string) (list []importRef) {
	for _, sp := range t.after.graph.Spellings(address) {
		var files []string
		for _, graph := range []*imports.Graph{t.before.graph, t.after.graph} {
			if name == outline.AnyName || name == getattrNames {
				files = slices.AppendSeq(files, graph.Importers(sp))
			} else {
				files = slices.AppendSeq(files, graph.ImportersOfName(sp, name))
			}
		}
		for _, file := range lists.Union(files) {
			list = append(list, t.importsIn(file, sp.Key)...)
		}
	}
	return list
}

func (t *trace) importsIn(file, key string) []importRef {
	list, known := t.importCache[importQuery{file, key}]
	if known {
		return list
	}
	for _, v := range t.parsedVersions(file) {
		for _, index := range v.Imports {
			b := v.Parts[index].Binding
			imported := imports.Key(file, b.Level, b.Module)
			i := importRef{v: v, index: index, namesAddress: imported == key, bindsAddress: imported == key}
			if b.Top {
				i.bindsAddress = b.Alias == key
			}
			if i.namesAddress || strings.HasPrefix(imported, key+"/") {
				list = append(list, i)
			}
		}
	}
	t.importCache[importQuery{file, key}] = list
	return list
}
