package references

import (
	"fmt"
	"regexp"
	"slices"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/check"
	"shadowlens/internal/finding"
	"shadowlens/internal/python/env"
	"shadowlens/internal/python/imports"
	"shadowlens/internal/python/symbols"
	"shadowlens/internal/python/syntax"
)

const notInstalled = "not-installed"

// These list the rules of pyright, mypy, ty and pyrefly.
const (
	// unresolvedRules are about an import that finds nothing, or only stubs.
	unresolvedRules = " reportMissingImports reportMissingModuleSource reportAttributeAccessIssue import import-not-found attr-defined " +
		" unresolved-import import-error missing-import missing-module-attribute missing-source missing-source-for-stubs " + untypedRules
	// untypedRules are about an import that finds no types.
	untypedRules = " reportMissingTypeStubs import-untyped untyped-import "
)

// unknownType matches the rules and messages with which a strict checker follows up an import that it cannot resolve.
var unknownType = regexp.MustCompile(`^(?:reportUnknown\w+|reportUntyped\w+|reportAny|no-any-\w+|untyped-decorator) ` +
	`|^misc (?:Untyped decorator|Class cannot subclass .*"Any")`)

// explainUninstalled replaces the findings about an import of a package that is declared, and not installed, by one piece of advice.
// That also stands for the types which a strict checker then cannot infer in the file.
func explainUninstalled(job *check.Job, environment *env.Env, introduced []finding.Finding) (reviewed []finding.Finding) {
	before, after := newSides(job, environment, outlines{})
	explained := map[fspath.Rel][]string{}
	for _, f := range introduced {
		declared, ok := uninstalledPackage(job, before, after, f)
		if !ok {
			reviewed = append(reviewed, f)
			continue
		}
		if slices.Contains(explained[f.File], declared.Name) {
			continue
		}
		explained[f.File] = append(explained[f.File], declared.Name)
		reviewed = append(reviewed, finding.Finding{
			Source: Name, Severity: finding.Info, Code: notInstalled, File: f.File, Range: f.Range,
			Message: fmt.Sprintf("%s is declared in %s but not installed yet, so its uses were not checked: install it and check again",
				declared.Name, job.After.Rel(declared.file)),
		})
	}
	return slices.DeleteFunc(reviewed, func(f finding.Finding) bool {
		return explained[f.File] != nil && unknownType.MatchString(f.Code+" "+f.Message)
	})
}

// uninstalledPackage returns the declared package for want of which a finding says that an import does not resolve.
func uninstalledPackage(job *check.Job, before, after *side, f finding.Finding) (declaration, bool) {
	path := job.Root.Join(f.File)
	if !isListed(unresolvedRules, f.Code) {
		return declaration{}, false
	}
	for _, imported := range importsAt(after.outlineOf(path), f) {
		top := imported.prefix(1)
		// The workspace may declare its own packages. A module that the patch takes from one of those is not for installing.
		if own, _ := before.resolve(path, top); own.isRegular() && own.module != nil && !own.module.isLibrary {
			if now, _ := after.resolve(path, imported); now.state == missing {
				continue
			}
		}
		for _, d := range declarationsFor(job, job.After, path) {
			if _, isInstalled := after.environment.Installed(d.Name); !isInstalled && wouldResolve(after, d, imported, f.Code) {
				return d, true
			}
		}
	}
	return declaration{}, false
}

// wouldResolve reports whether installing a package would give an import what a finding with that code says it lacks.
func wouldResolve(after *side, d declaration, imported dottedName, code string) bool {
	if stubbed, isStubs := d.Stubbed(); isStubs {
		return stubbed.Match(imported.parts) > 0 && isListed(untypedRules, code)
	}
	count := d.Match(imported.parts)
	if count == 0 {
		return false
	}
	// The module may be there under another distribution's name, and then the fault lies in the rest of the import.
	dirs := after.libraries
	for _, part := range imported.parts[:count] {
		installed := after.moduleIn(dirs, part, true)
		if installed.module == nil {
			return installed.state == absent
		}
		dirs = installed.module.dirs
	}
	return false
}

// importsAt returns the absolute imports on a finding's line that its message names.
func importsAt(o *outline, f finding.Finding) (list []dottedName) {
	if o.file == nil {
		return nil
	}
	for s := range syntax.All(o.file.Body) {
		if !s.IsImport() || !(lineRange{s.Span.FirstLine, s.Span.LastLine}).contains(f.Range.StartLine) {
			continue
		}
		for _, i := range symbols.Imports(s) {
			name := importedName(i)
			if i.Level > 0 || imports.IsStandard(name.parts[0]) {
				continue
			}
			if hasWord(f.Message, name.parts[0]) || hasWord(f.Message, name.parts[len(name.parts)-1]) {
				list = append(list, name)
			}
		}
	}
	return list
}
