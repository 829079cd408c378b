package imports

import (
	"path"
	"slices"
	"strings"
)

// Address returns a file's path without what an import does not spell. These all have the address /w/a/b:
//
//	/w/a/b.py    /w/a/b/__init__.pyi    /w/a-stubs/b.pyi    /w/a/b.abi3.so
//
// A directory has an address too. That of the file system's root is empty.
func Address(file string) string {
	dir := dirAddress(path.Dir(file))
	if name := Stem(file); name != "__init__" {
		return dir + "/" + name
	}
	return dir
}

func dirAddress(dir string) string {
	return strings.TrimRight(strings.ReplaceAll(dir+"/", "-stubs/", "/"), "/")
}

// ModuleName returns the last part of the name by which a file is imported.
func ModuleName(file string) string { return path.Base(Address(file)) }

// Stem returns a file's name up to its first dot.
func Stem(file string) string {
	name, _, _ := strings.Cut(path.Base(file), ".")
	return name
}

// IsPython reports whether a file is Python source or a stub.
func IsPython(file string) bool {
	extension := path.Ext(file)
	return extension == ".py" || extension == ".pyi"
}

func isUnder(file, dir string) bool { return strings.HasPrefix(file, strings.TrimSuffix(dir, "/")+"/") }

// Key returns what an import in the file asks for: a name if it is absolute, and an address if it is relative.
//
//	import a.b          # a/b
//	from .b import c    # /w/a/b, in the file /w/a/x.py
func Key(file string, level int, module []string) string {
	if level == 0 {
		return strings.Join(module, "/")
	}
	dir := dirAddress(path.Join(file, strings.Repeat("../", level)))
	return strings.Join(append([]string{dir}, module...), "/")
}

// Spelling is one way in which an import can name an address.
type Spelling struct {
	Key string
	// Under is the address of the directory whose files can use this spelling, or empty if all files can.
	Under string
}

// Spellings returns all the ways in which an import could name the address.
func (g *Graph) Spellings(address string) []Spelling {
	list := []Spelling{{Key: address}}
	for cut := range len(address) {
		if address[cut] != '/' {
			continue
		}
		base, name := address[:cut], address[cut+1:]
		if !slices.Contains(g.roots, base) {
			// A script or a test can import from a directory above it, even if that directory is no root.
			list = append(list, Spelling{Key: name, Under: base})
			continue
		}
		list = append(list, Spelling{Key: name})
		// A partial stub package is merged with its namesake under another root, where relative imports then find it.
		for _, root := range g.roots {
			list = append(list, Spelling{Key: root + "/" + name})
		}
	}
	return list
}

// topNames returns the first component of the address under each root that holds it.
func (g *Graph) topNames(address string) (names []string) {
	for _, root := range g.roots {
		if rest, ok := strings.CutPrefix(address, root+"/"); ok {
			top, _, _ := strings.Cut(rest, "/")
			names = append(names, top)
		}
	}
	return names
}
