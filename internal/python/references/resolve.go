package references

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/check"
	"shadowlens/internal/python/env"
	"shadowlens/internal/python/symbols"
	"shadowlens/internal/python/syntax"
	"shadowlens/internal/vfs"
)

// dottedName is a name such as a.b.c, and how it is looked up.
type dottedName struct {
	// level is the number of leading dots, or ownScope.
	level int
	parts []string
	// modules counts the leading parts that must be modules, as those of an import statement.
	modules int
	// prefersModules says that a submodule wins over a package's variable of the same name, as it does in a dotted string.
	prefersModules bool
}

// ownScope is the level of a name that starts among the globals of its own file.
const ownScope = -1

func importedName(i symbols.Import) dottedName {
	return dottedName{level: i.Level, parts: identifiers(i.Path), modules: len(i.Module)}
}

func (n dottedName) prefix(count int) dottedName {
	n.parts = n.parts[:count]
	n.modules = min(n.modules, count)
	return n
}

func (n dottedName) with(parts ...string) dottedName {
	n.parts = slices.Concat(n.parts, parts)
	return n
}

func (n dottedName) String() string {
	return strings.Repeat(".", max(n.level, 0)) + strings.Join(n.parts, ".")
}

// state says what is known of a name. Of several ways in which a name may be bound, the one with the greatest state counts.
type state int

const (
	// missing is certain.
	missing state = iota
	// absent is missing from the places that are known, when there may be others, such as a package that is not installed.
	absent
	// typesOnly is there for a type checker, and missing when the code runs.
	typesOnly
	unknown
	found
)

// object is what a name stands for. Only a module and a class can be looked into.
type object struct {
	state state
	// module is the object itself or, if class is set, the module that defines it.
	module *module
	// class is the name that the module's table has for a class.
	class string
}

func (o object) isRegular() bool { return o.state == found && (o.module == nil || o.module.file != "") }

func (o object) orUnknown() object {
	if o.state < unknown {
		return object{state: unknown}
	}
	return o
}

// either combines two ways in which a name may be bound.
func either(a, b object) object {
	switch {
	case a.state < b.state:
		return b
	case a.state == found && b.state == found:
		return object{state: found}
	}
	return a
}

// side resolves names in the workspace as it is before a patch, or after it. It is not safe for concurrent use.
type side struct {
	snapshot    *vfs.Snapshot
	environment *env.Env
	outlines    outlines
	// libraries are the directories of the search path that the scan does not cover.
	libraries []fspath.Abs

	// earlier is the side before the patch, and nil for that side itself. formerPaths holds the files that the patch moves.
	earlier     *side
	formerPaths map[fspath.Abs]fspath.Abs
	// isDeclaredAnew reports whether the patch makes a requirement of a top-level module.
	isDeclaredAnew func(from fspath.Abs, name string) bool

	roots    func() []fspath.Abs
	packages func() map[string][]fspath.Abs
	listings map[fspath.Abs][]vfs.Entry
	members  map[memberKey]object
}

type memberKey struct {
	file        fspath.Abs
	class, name string
}

func newSides(job *check.Job, environment *env.Env, parsed outlines) (before, after *side) {
	before = newSide(job.Before, environment, parsed)
	after = newSide(job.After, environment, parsed)
	after.earlier = before
	after.isDeclaredAnew = func(from fspath.Abs, name string) bool { return isDeclaredAnew(job, from, name) }
	for _, r := range job.Revisions {
		if r.OldFile != "" && r.NewFile != "" && r.OldFile != r.NewFile {
			after.formerPaths[job.Root.Join(r.NewFile)] = job.Root.Join(r.OldFile)
		}
	}
	return before, after
}

func newSide(snapshot *vfs.Snapshot, environment *env.Env, parsed outlines) *side {
	s := &side{
		snapshot: snapshot, environment: environment, outlines: parsed,
		formerPaths: map[fspath.Abs]fspath.Abs{}, listings: map[fspath.Abs][]vfs.Entry{}, members: map[memberKey]object{},
		isDeclaredAnew: func(fspath.Abs, string) bool { return false },
	}
	s.roots = sync.OnceValue(s.findRoots)
	s.packages = sync.OnceValue(s.findPackages)
	for _, written := range environment.SearchPaths {
		if dir := fspath.FromOS(written); !snapshot.Tree().HasDir(dir) {
			s.libraries = append(s.libraries, dir)
		}
	}
	return s
}

// resolve looks up a name that a file uses, and returns how many of its parts were needed for the answer. It never says absent.
func (s *side) resolve(from fspath.Abs, name dottedName) (result object, count int) {
	switch {
	case name.level == ownScope:
		result = object{state: found, module: s.moduleOf(from)}
	case name.level > 0:
		result = s.packageAbove(from, name.level)
	default:
		result = s.topLevel(from, name.parts[0])
		count++
	}
	for ; result.state == found && count < len(name.parts); count++ {
		result = s.step(result, name, count)
	}
	if result.state == absent {
		result.state = unknown
		if s.earlier != nil && s.resolveEarlier(from, name.prefix(count)).state == found {
			result.state = missing
		}
	}
	return result, count
}

// resolveEarlier looks up a name as the same file would have before the patch.
func (s *side) resolveEarlier(from fspath.Abs, name dottedName) object {
	result, _ := s.earlier.resolve(cmp.Or(s.formerPaths[from], from), name)
	return result
}

// step looks up one part of a name in what the parts before it stand for.
func (s *side) step(parent object, name dottedName, index int) (result object) {
	if parent.module == nil {
		return object{state: unknown}
	}
	part := name.parts[index]
	switch {
	case parent.class != "":
		result = s.classMember(parent, part)
	case index < name.modules:
		result = s.submodule(parent.module, part)
	case name.prefersModules && s.submodule(parent.module, part).state == found:
		result = s.submodule(parent.module, part)
	default:
		result = s.member(parent.module, part)
	}
	if parent.module.isLibrary {
		return result.orUnknown()
	}
	return result
}

func (s *side) submodule(m *module, name string) object {
	result := s.moduleIn(m.dirs, name, m.isLibrary)
	if result.state == absent && m.file != "" {
		result.state = missing
		if s.outlineOf(m.file).isOpen && strings.Contains(s.outlineOf(m.file).source, "modules") {
			result.state = unknown // it may put anything in sys.modules
		}
	}
	return result
}

// once remembers a lookup. One that depends on itself, as in a cycle of star imports, gets no answer from that.
func (s *side) once(key memberKey, lookUp func() object) object {
	if _, isKnown := s.members[key]; !isKnown {
		s.members[key] = object{state: unknown}
		s.members[key] = lookUp()
	}
	return s.members[key]
}

// member looks up an attribute of a module.
func (s *side) member(m *module, name string) object {
	if m.file == "" {
		return s.submodule(m, name)
	}
	return s.once(memberKey{file: m.file, name: name}, func() object {
		o := s.outlineOf(m.file)
		result := s.bound(m, name)
		if result.state == found {
			return result
		}
		if o.lazy[name] {
			return object{state: found}
		}
		result = either(result, s.moduleIn(m.dirs, name, m.isLibrary).orMissing())
		for _, star := range o.stars() {
			if result.state != found {
				result = either(result, s.starred(m.file, star, name))
			}
		}
		if o.isOpen || isImplicit(name) {
			return result.orUnknown()
		}
		return result
	})
}

func (o object) orMissing() object {
	if o.state == absent {
		return object{state: missing}
	}
	return o
}

// isImplicit reports whether every module has the name.
func isImplicit(name string) bool {
	return slices.Contains([]string{"__name__", "__doc__", "__file__", "__path__", "__package__", "__spec__"}, name)
}

// bound returns what a module's own statements make of a name in its table.
func (s *side) bound(m *module, name string) (result object) {
	o := s.outlineOf(m.file)
	for _, statement := range o.table[name].Statements {
		value := s.boundBy(m, statement, name)
		if o.skipped[statement] && value.state != missing {
			value = object{state: typesOnly}
		}
		result = either(result, value)
	}
	return result
}

func (s *side) boundBy(m *module, statement *syntax.Statement, name string) object {
	if statement.Keyword == "class" {
		return object{state: found, module: m, class: name}
	}
	for _, i := range symbols.Imports(statement) {
		if i.Name != lastPart(name) {
			continue
		}
		origin := importedName(i).prefix(i.Bound)
		if i.Member != "*" && i.Member == name && s.isModule(m, origin.prefix(len(i.Module))) {
			return s.submodule(m, name) // as "from . import name" in an __init__.py
		}
		if value, _ := s.resolve(m.file, origin); value.state != unknown {
			return value
		}
	}
	if isBareAnnotation(statement) {
		return object{state: unknown}
	}
	return object{state: found}
}

// isModule reports whether a name, used in a module, stands for that very module.
func (s *side) isModule(m *module, name dottedName) bool {
	named, _ := s.resolve(m.file, name)
	return named.module != nil && named.module.file == m.file
}

func isBareAnnotation(s *syntax.Statement) bool {
	return s.Keyword == "" && s.Tokens[1].Is(":") && !s.Has("=")
}

// starred looks up a name among those that a star import takes.
func (s *side) starred(from fspath.Abs, star symbols.Import, name string) object {
	origin, _ := s.resolve(from, importedName(star))
	switch {
	case origin.state == missing:
		return origin
	case origin.module == nil:
		return object{state: unknown}
	case origin.module.file == "" || !s.outlineOf(origin.module.file).exportsToStar(name):
		return object{state: missing}
	}
	return s.member(origin.module, name)
}

func lastPart(dotted string) string { return dotted[strings.LastIndex(dotted, ".")+1:] }

func isDunder(name string) bool {
	return strings.HasPrefix(name, "__") && strings.HasSuffix(name, "__")
}
