package narrow

import (
	"path"
	"strings"
	"sync"

	"shadowlens/internal/python/syntax"
)

// Imports are never resolved, only matched against everything that they could mean. So the index of a set of modules
// does not depend on which other files exist, and serves created and deleted files as well as edited ones.
//
// An address is a path without what imports do not spell: /w/a/b stands for /w/a/b.py, /w/a/b/__init__.pyi,
// /w/a-stubs/b.pyi, /w/a/b.abi3.so and the directory /w/a/b. The file system's root is the empty address.
//
// A key is what an import asks for: an address if it is relative, and a name such as a/b if it is absolute. A star import
// also asks for a/b/*, since __all__ can name submodules.

// anyKey is the key of a module whose imports are unknown.
const anyKey = "?"

// layer is a set of modules with indexes of their imports and definitions, each built on first use.
type layer struct {
	modules   map[string]*Module
	importers func() map[string][]string // files, by key
	glossary  func() *glossary
}

func newLayer(modules map[string]*Module) *layer {
	return &layer{
		modules:   modules,
		importers: sync.OnceValue(func() map[string][]string { return indexImports(modules) }),
		glossary:  sync.OnceValue(func() *glossary { return newGlossary(modules) }),
	}
}

func indexImports(modules map[string]*Module) map[string][]string {
	index := map[string][]string{}
	for file, module := range modules {
		if module == nil {
			continue
		}
		add := func(key string) {
			if files := index[key]; len(files) == 0 || files[len(files)-1] != file {
				index[key] = append(files, file)
			}
		}
		if module.opaque {
			add(anyKey)
		}
		for _, i := range module.imports {
			addKeys(file, i, add)
		}
	}
	return index
}

// maxNameLength keeps the keys of an absurdly long dotted name, which each repeat its start, from growing quadratically.
const maxNameLength = 512

func addKeys(file string, i syntax.Import, add func(key string)) {
	if len(strings.Join(i.Module, ".")) > maxNameLength {
		add(anyKey)
		return
	}
	prefix := ""
	if i.Level > 0 {
		dir := moduleKey(file, i.Level, nil)
		if len(i.Module) == 0 {
			add(dir)
		}
		prefix = dir + "/"
	}
	for _, part := range i.Module {
		add(prefix + part)
		prefix += part + "/"
	}
	for _, name := range i.Names {
		add(prefix + name)
	}
}

// moduleKey returns the key of the module that an import in the file names.
func moduleKey(file string, level int, module []string) string {
	if level == 0 {
		return strings.Join(module, "/")
	}
	return strings.Join(append([]string{directoryAddress(path.Join(file, strings.Repeat("../", level)))}, module...), "/")
}

func directoryAddress(dir string) string {
	return strings.TrimRight(strings.ReplaceAll(dir+"/", "-stubs/", "/"), "/")
}

func fileAddress(file string) string {
	dir := directoryAddress(path.Dir(file))
	if name := stem(file); name != "__init__" {
		return dir + "/" + name
	}
	return dir
}

// stem returns a file's name up to its first dot.
func stem(file string) string {
	name, _, _ := strings.Cut(path.Base(file), ".")
	return name
}

func isPython(file string) bool {
	extension := path.Ext(file)
	return extension == ".py" || extension == ".pyi"
}

func isUnder(file, dir string) bool { return strings.HasPrefix(file, strings.TrimSuffix(dir, "/")+"/") }
