package references

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/text"
	"shadowlens/internal/check"
	"shadowlens/internal/finding"
	"shadowlens/internal/python/env"
	"shadowlens/internal/python/imports"
	"shadowlens/internal/python/requirements"
	"shadowlens/internal/python/symbols"
	"shadowlens/internal/vfs"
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

// declaration is a requirement, and the file that has it.
type declaration struct {
	requirements.Requirement
	file fspath.Abs
}

// declarationsFor returns what the projects around a source declare, and what the files that the patch changes do.
func declarationsFor(job *check.Job, snapshot *vfs.Snapshot, source fspath.Abs) (list []declaration) {
	paths := job.Touched(requirements.IsFile)
	for dir := range source.Dir().Ancestors() {
		if !job.Root.Contains(dir) {
			break
		}
		for _, entry := range slices.Concat(snapshot.List(dir), snapshot.List(dir.Child(requirements.Directory))) {
			if requirements.IsFile(entry.Path) && !job.Hides(job.Root, entry.Path) {
				paths = append(paths, entry.Path)
			}
		}
	}
	for _, path := range paths {
		for _, r := range requirementsIn(snapshot, path) {
			list = append(list, declaration{r, path})
		}
	}
	return list
}

func requirementsIn(snapshot *vfs.Snapshot, path fspath.Abs) []requirements.Requirement {
	file, _ := snapshot.File(path) // a file that is not there declares nothing
	return requirements.Read(path, sourceOf(file))
}

// isDeclaredAnew reports whether the patch makes a requirement of a top-level module, as when it gives up a copy of its own.
func isDeclaredAnew(job *check.Job, source fspath.Abs, name string) bool {
	offers := func(d declaration) bool { return d.Match([]string{name}) > 0 }
	return job.Touches(requirements.IsFile) &&
		slices.ContainsFunc(declarationsFor(job, job.After, source), offers) &&
		!slices.ContainsFunc(declarationsFor(job, job.Before, source), offers)
}

// excuseUninstalled replaces the findings about an import of a package that is declared, and not installed, by one piece of advice.
// That also stands for the types which a strict checker then cannot infer in the file.
func excuseUninstalled(job *check.Job, environment *env.Env, introduced []finding.Finding) (reviewed []finding.Finding) {
	before, after := newSides(job, environment, outlines{})
	excused := map[fspath.Rel][]string{}
	for _, f := range introduced {
		declared, ok := uninstalledPackage(job, before, after, f)
		if !ok {
			reviewed = append(reviewed, f)
			continue
		}
		if slices.Contains(excused[f.File], declared.Name) {
			continue
		}
		excused[f.File] = append(excused[f.File], declared.Name)
		reviewed = append(reviewed, finding.Finding{
			Source: Name, Severity: finding.Info, Code: notInstalled, File: f.File, Range: f.Range,
			Message: fmt.Sprintf("%s is declared in %s but not installed yet, so its uses were not checked: install it and check again",
				declared.Name, job.After.Rel(declared.file)),
		})
	}
	return slices.DeleteFunc(reviewed, func(f finding.Finding) bool {
		return excused[f.File] != nil && unknownType.MatchString(f.Code+" "+f.Message)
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
	for s := range everyStatement(o.file.Body) {
		if !isImport(s) || !(lineRange{s.Span.FirstLine, s.Span.LastLine}).contains(f.Range.StartLine) {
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

// unverifiedRequirements says, for each file in which the patch changes a requirement, how the environment differs from it.
func unverifiedRequirements(job *check.Job, environment *env.Env) map[fspath.Abs]string {
	const mostNamed = 3
	paths := job.Touched(requirements.IsFile)
	var allBefore, allAfter []requirements.Requirement
	for _, path := range paths {
		allBefore = append(allBefore, requirementsIn(job.Before, path)...)
		allAfter = append(allAfter, requirementsIn(job.After, path)...)
	}
	reasons := map[fspath.Abs]string{}
	for _, path := range paths {
		var differences []string
		for _, r := range requirementsIn(job.After, path) {
			switch version, isInstalled := environment.Installed(r.Name); {
			case slices.Contains(allBefore, r):
			case !isInstalled:
				differences = append(differences, r.Name+" is not installed yet")
			case !r.IsMetBy(version):
				differences = append(differences, strings.TrimSpace(r.Name+" "+version)+" is installed, which may not be what is now required")
			}
		}
		for _, r := range requirementsIn(job.Before, path) {
			isKept := slices.ContainsFunc(allAfter, func(other requirements.Requirement) bool { return other.Name == r.Name })
			if _, isInstalled := environment.Installed(r.Name); isInstalled && !isKept {
				differences = append(differences, r.Name+" is no longer required, but still installed")
			}
		}
		if len(differences) > 0 {
			reasons[path] = "the code was not checked against its changed requirements: " + text.Listed(lists.Union(differences), mostNamed)
		}
	}
	return reasons
}
