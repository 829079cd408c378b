package narrow

import (
	"context"
	"slices"

	"shadowlens/internal/python/imports"
	"shadowlens/internal/python/pyright/outline"
)

// Options say what Narrow must allow for.
type Options struct {
	// Libraries returns the facts of all the libraries that either program imports. It is called only if they are needed.
	Libraries func() *LibraryFacts
	// ReportsUnused says that a rule may be on that looks for a name's uses across its file, such as reportUnusedImport.
	ReportsUnused bool
	// ReportsCycles says that reportImportCycles may be on. A blanked function would lose its imports, and with them a cycle.
	ReportsCycles bool
}

// Narrow returns the part of Reach's scope that can see the change.
// For each of its files it also says which functions can. It returns all of that scope if ctx ends, or if the work is too much.
func Narrow(ctx context.Context, before, after *Program, changed []string, options Options) Scope {
	bound := Reach(before, after, changed)
	cannotTrace := func(file string) bool {
		return imports.ChangesPackages(before.graph, after.graph, file) ||
			options.ReportsCycles && !sameImports(before.Module(file), after.Module(file))
	}
	if bound.All || imports.ImportedThroughLibrary(before.graph, after.graph, bound.Files) || slices.ContainsFunc(changed, cannotTrace) {
		return bound
	}
	t := newTrace(ctx, before, after, bound.Files, options.Libraries)
	kept := map[string]map[int]int{}
	for _, file := range changed {
		kept[file] = t.start(file)
	}
	for _, file := range bound.Files {
		// An importer with a syntax error may pass the change on under any name.
		if len(bound.Files) > len(changed) && slices.ContainsFunc(t.versions(file), isUnparsed) {
			t.changeName(file, outline.AnyName, anyChange)
		}
	}
	if !t.run(ctx) {
		return bound
	}

	scope := Scope{Functions: map[string][]Function{}}
	for _, file := range bound.Files {
		pairs, isChanged := kept[file]
		versions := t.versions(file)
		if !isChanged && !slices.ContainsFunc(versions, func(v *version) bool { return v.reached || isUnparsed(v) }) {
			continue
		}
		scope.Files = append(scope.Files, file)
		if !options.ReportsCycles && (!isChanged || pairs != nil) {
			scope.Functions[file] = pairFunctions(versions[0], versions[len(versions)-1], pairs, options.ReportsUnused)
		}
	}
	return scope
}

// start touches what differs in one changed file. It returns difference.kept, or nil if the versions cannot be compared.
func (t *trace) start(file string) map[int]int {
	if t.before.Module(file) == nil || t.after.Module(file) == nil {
		t.addOrRemoveModule(file)
		return nil
	}
	versions := t.versions(file)
	old, current := versions[0], versions[len(versions)-1]
	if isUnparsed(old) || isUnparsed(current) || old.Pragmas != current.Pragmas {
		t.changeName(file, outline.AnyName, anyChange)
		return nil
	}
	touchChanged := func(v *version, parts []int) {
		for _, part := range parts {
			t.touch(v, part)
			if v.Parts[part].Is(outline.FutureImport) {
				t.touchForwardReferences(old)
				t.touchForwardReferences(current)
			}
		}
	}
	d := compare(old.Outline, current.Outline)
	touchChanged(old, d.removed)
	touchChanged(current, d.added)
	return d.kept
}

// touchForwardReferences follows a change to an import from __future__. That can alter any finding in the file.
// But it alters the meaning of an annotation only if its name is bound later, twice, or in a class.
//
//	from __future__ import annotations
//	def make() -> Cart: ...    # without the import, Cart is unbound here
//	class Cart: ...
func (t *trace) touchForwardReferences(v *version) {
	// settledAt gives the part from which each name has its only meaning.
	settledAt := map[string]int{}
	for i := range v.Parts {
		v.reach(i)
		p := &v.Parts[i]
		for _, name := range p.Defines {
			switch _, again := settledAt[name]; {
			case p.Kind == outline.LocalImport, p.Kind == outline.Store:
			case again, !p.Global:
				settledAt[name] = len(v.Parts)
			case p.Kind == outline.ClassHeader:
				settledAt[name] = v.Classes[p.HeaderOf].Parts.To
			default:
				settledAt[name] = i + 1
			}
		}
	}
	_, hasStar := settledAt[outline.AnyName]
	for _, m := range v.Mentions {
		if m.Is(outline.UnquotedType) && !m.Is(outline.Attribute) && (hasStar || int(m.Part) < settledAt[m.Name]) {
			t.touch(v, int(m.Part))
		}
	}
}

// pairFunctions matches the functions of two versions by their kept parts. A single version is paired with itself.
func pairFunctions(old, current *version, kept map[int]int, reportsUnused bool) (list []Function) {
	if isUnparsed(old) {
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
		pair := Function{Before: f, After: current.Functions[j], Reached: old.reachedFunctions[i] || current.reachedFunctions[j]}
		if reportsUnused {
			pair.Before = old.module.functionsWithUses()[i]
			pair.After = current.module.functionsWithUses()[j]
			pair.Reached = pair.Reached || pair.Before.InDoubt || pair.After.InDoubt
		}
		list = append(list, pair)
	}
	return list
}
