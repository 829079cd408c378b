package references

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/python/symbols"
	"shadowlens/internal/python/syntax"
)

// loss is a name that the patch may take from a module or a class. Losses only choose the files that are worth parsing.
type loss struct {
	name string
	// owner is the file of the module that had the name. It is "" for a top-level module, and for a member of a class.
	owner    fspath.Abs
	isMember bool
}

// mayReach reports whether a file that has the loss's name could mean that very name by it.
func (l loss) mayReach(path fspath.Abs, source string) bool {
	if l.isMember {
		return isAttributeIn(source, l.name, isCapitalized)
	}
	if l.owner == "" || l.owner == path {
		return true
	}
	module := moduleName(l.owner)
	isInside := l.owner.Base() == packageFile && l.owner.Dir().Contains(path)
	if !isInside && !hasWord(source, module) {
		return false
	}
	return importsFrom(source, module, l.name) || isInside && strings.Contains(source, ". import") ||
		isAttributeIn(source, l.name, func(string) bool { return true })
}

// importList matches the rest of a from-import after the module's name.
var importList = regexp.MustCompile(`^[\s\\]+import[\s\\]*(?:\((?:#.*|[^)#])*|(?:\\\r?\n|.)*)`)

// importsFrom reports whether a source may import a name from a module whose own name ends so.
func importsFrom(source, module, name string) bool {
	for at := range occurrences(source, module) {
		if list := importList.FindString(source[at+len(module):]); hasWord(list, name) || strings.Contains(list, "*") {
			return true
		}
	}
	return false
}

// isAttributeIn reports whether a source takes the name from a word that may own it, or passes it as a string or to patch.multiple.
func isAttributeIn(source, name string, mayOwn func(word string) bool) bool {
	for at := range occurrences(source, name) {
		switch before, after := source[:at], source[at+len(name):]; {
		case strings.HasSuffix(before, "."), strings.HasSuffix(before, ":"):
			if mayOwn(wordBefore(source, at-1)) {
				return true
			}
		case strings.HasPrefix(after, `"`), strings.HasPrefix(after, "'"):
			return true
		case strings.HasPrefix(after, "=") && strings.Contains(source, "patch.multiple"):
			return true
		}
	}
	return false
}

func isCapitalized(name string) bool {
	return strings.IndexFunc(strings.TrimLeft(name, "_"), unicode.IsUpper) == 0
}

// lossesIn returns what a change to one module may take away.
func (s *search) lossesIn(path fspath.Abs) (list []loss) {
	oldFile, newFile := s.job.Before.Tree().File(path), s.job.After.Tree().File(path)
	if oldFile == nil {
		return nil
	}
	if newFile == nil {
		list = append(list, s.lossOfModule(path))
	}
	old, current := s.outlines.of(oldFile), s.outlines.of(newFile)
	if current.file == nil {
		return nil // the checkers report the syntax error
	}
	kept := current.facts()
	for f := range old.facts() {
		if kept[f] {
			continue
		}
		switch {
		case f.name == "*":
			list = append(list, s.lossesOfStars(path, path, map[fspath.Abs]bool{})...)
		case strings.Contains(f.name, "."):
			list = append(list, loss{name: lastPart(f.name), isMember: true})
		default:
			list = append(list, loss{name: f.name, owner: path})
		}
		if f.isClass {
			class := object{state: found, module: s.before.moduleOf(path), class: f.name}
			list = append(list, s.lossesOfBases(class, map[memberKey]bool{})...)
		}
	}
	return list
}

func (s *search) lossOfModule(path fspath.Abs) loss {
	parent := path.Dir()
	if path.Base() == packageFile {
		parent = parent.Dir()
	}
	if !s.before.isPackage(parent) {
		return loss{name: moduleName(path)}
	}
	return loss{name: moduleName(path), owner: parent.Child(packageFile)}
}

// lossesOfStars returns the names that a file's star imports brought before the patch.
func (s *search) lossesOfStars(owner, file fspath.Abs, seen map[fspath.Abs]bool) (list []loss) {
	seen[file] = true
	for _, star := range s.before.outlineOf(file).stars() {
		origin, _ := s.before.resolve(file, importedName(star))
		if origin.module == nil || origin.module.file == "" || seen[origin.module.file] {
			continue
		}
		for name := range s.before.outlineOf(origin.module.file).table {
			if name != "*" && !strings.Contains(name, ".") {
				list = append(list, loss{name: name, owner: owner})
			}
		}
		list = append(list, s.lossesOfStars(owner, origin.module.file, seen)...)
	}
	return list
}

// lossesOfBases returns the names that a class inherited within the workspace before the patch.
func (s *search) lossesOfBases(class object, seen map[memberKey]bool) (list []loss) {
	for _, base := range s.before.bases(class) {
		if base.class == "" || base.module.isLibrary || seen[memberKey{file: base.module.file, class: base.class}] {
			continue
		}
		seen[memberKey{file: base.module.file, class: base.class}] = true
		for name := range s.before.outlineOf(base.module.file).table {
			if strings.HasPrefix(name, base.class+".") {
				list = append(list, loss{name: lastPart(name), isMember: true})
			}
		}
		list = append(list, s.lossesOfBases(base, seen)...)
	}
	return list
}

// fact is one thing about a name in a module's table on which a reference can rely.
type fact struct {
	name, detail string
	isClass      bool
}

// facts returns all that a reference can rely on. A patch that keeps them all breaks none.
func (o *outline) facts() map[fact]bool {
	facts := map[fact]bool{}
	described := descriptions{}
	for name, symbol := range o.table {
		for _, s := range symbol.Statements {
			facts[fact{name, fmt.Sprint(o.skipped[s], described.of(s, name)), s.Keyword == "class"}] = true
		}
		if o.exportsToStar(name) && name != "*" {
			facts[fact{name: name, detail: "exported"}] = true
		}
	}
	for name := range o.exports {
		facts[fact{name: name, detail: "exported"}] = true
	}
	for name := range o.lazy {
		facts[fact{name: name, detail: "lazy"}] = true
	}
	return facts
}

// descriptions holds the origins of the names that each statement imports, so that one with many names is read once.
type descriptions map[*syntax.Statement]map[string][]string

// of says where a statement imports a name from, or what the class that it defines inherits.
func (d descriptions) of(s *syntax.Statement, name string) []string {
	if s.Keyword == "class" {
		return identifiers(s.Tokens)
	}
	if d[s] == nil {
		d[s] = map[string][]string{}
		for _, i := range symbols.Imports(s) {
			d[s][i.Name] = append(d[s][i.Name], importedName(i).String())
		}
	}
	return d[s][lastPart(name)]
}
