package pyright

import (
	"fmt"
	"slices"
	"strings"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/check"
	"shadowlens/internal/config"
	"shadowlens/internal/finding"
	"shadowlens/internal/python"
	"shadowlens/internal/python/imports"
)

// maxNamed bounds both the notes about unresolved importers and the files that each names.
const maxNamed = 3

// unresolvedImporters names the files with an import that does not resolve, and that could mean a module which the patch alters.
// Python may well find the module, through a path that is computed or an import hook, but pyright does not tie the two.
func unresolvedImporters(job *check.Job, answer *check.Answer, v *view) (all []fspath.Rel, notes []api.Note) {
	altered := job.Changed
	if answer.Scope == api.ScopeReachable {
		altered = slices.Concat(altered, answer.Checked)
	}
	asked := map[imports.Spelling]bool{}
	for _, module := range altered {
		if !python.IsSource(module) || !v.files.Has(module) {
			continue
		}
		for _, spelling := range v.program.Graph().Spellings(imports.Address(string(module))) {
			// The root may itself be a package, which is imported from the directory above it.
			base := fspath.Abs(spelling.Under)
			if base == "" || !job.Root.Contains(base) && base != job.Root.Dir() || asked[spelling] {
				continue
			}
			asked[spelling] = true
			importers := slices.DeleteFunc(v.failedImporters(spelling.Key), func(path fspath.Abs) bool {
				return !job.After.Tree().Has(path) || isJudgedElsewhere(job, path, module) || v.hasOwnCopy(path, spelling.Key, base)
			})
			all = append(all, lists.Map(importers, v.snapshot.Rel)...)
			if len(importers) > 0 && len(notes) < maxNamed {
				notes = append(notes, v.importerNote(importers, spelling.Key, module, base))
			}
		}
	}
	return lists.Union(all), notes
}

// isJudgedElsewhere reports whether a nested project's own check sees the importer, and the module where the patch leaves it.
func isJudgedElsewhere(job *check.Job, importer, module fspath.Abs) bool {
	for _, r := range job.Revisions {
		if r.NewFile != "" && r.OldFile == job.Before.Rel(module) {
			module = job.Root.Join(r.NewFile)
			break
		}
	}
	return !job.Wants(importer) || job.ProjectOf(importer) != "" && job.ProjectOf(importer) == job.ProjectOf(module)
}

func (v *view) importerNote(importers []fspath.Abs, key string, module, base fspath.Abs) api.Note {
	named := lists.Map(importers[:min(len(importers), maxNamed)], func(path fspath.Abs) string { return string(v.snapshot.Rel(path)) })
	if more := len(importers) - len(named); more > 0 {
		named = append(named, fmt.Sprintf("%d more", more))
	}
	dir := v.config.ProjectRoot.RelTo(base)
	return api.Notef(api.NoteUnresolvedImporter,
		"the import of %s in %s does not resolve in the workspace, but could mean %s; "+
			"if so, add %q to pyright's extraPaths to see what breaks there",
		strings.ReplaceAll(key, "/", "."), strings.Join(named, ", "), v.snapshot.Rel(module), dir)
}

// failedImporters returns the workspace's files that import a module, such as "a/b", and find none of that name.
func (v *view) failedImporters(key string) []fspath.Abs {
	top, _, _ := strings.Cut(key, "/")
	if imports.IsStandard(top) {
		return nil
	}
	var failed []fspath.Abs
	for file := range v.program.Graph().Importers(imports.Spelling{Key: key}) {
		if path := fspath.Abs(file); v.snapshot.Tree().Has(path) && !v.resolvesNear(path, key) {
			failed = append(failed, path)
		}
	}
	inRoot := func(dir string) bool { return offers(v.files.Has, fspath.FromOS(dir), key) }
	// An installed copy of the workspace's own package hides the patch just as well as a missing one.
	isCopy := slices.Contains(v.environment.Own, top)
	inLibrary := func(dir string) bool { return !isCopy && offers(osutil.Exists, fspath.FromOS(dir), key) }
	if len(failed) == 0 || slices.ContainsFunc(v.roots, inRoot) || slices.ContainsFunc(v.libraries, inLibrary) {
		return nil
	}
	return lists.Union(failed)
}

// resolvesNear follows pyright's last resort, which is to search the directories above the importer.
func (v *view) resolvesNear(importer fspath.Abs, key string) bool {
	for dir := range importer.Dir().Ancestors() {
		if v.config.ProjectRoot.Contains(dir) && offers(v.files.Has, dir, key) {
			return true
		}
	}
	return false
}

// hasOwnCopy reports whether the importer's own project has a module of that name under src, other than the one under base.
func (v *view) hasOwnCopy(importer fspath.Abs, key string, base fspath.Abs) bool {
	for dir := range importer.Dir().Ancestors() {
		if src := dir.Child("src"); offers(v.files.Has, src, key) {
			return src != base
		}
	}
	return false
}

// offers reports whether a directory settles what an import means: it holds that module, or a regular package on the way to it.
// A mere directory of that name does not, since it gives way to a package anywhere else.
func offers(exists func(fspath.Abs) bool, dir fspath.Abs, key string) bool {
	for name := range strings.SplitSeq(key, "/") {
		for _, ending := range []string{".py", ".pyi", "/__init__.py", "/__init__.pyi", "-stubs/__init__.pyi"} {
			if exists(dir.Resolve(name + ending)) {
				return true
			}
		}
		dir = dir.Child(name)
	}
	return false
}

// unresolvedImports warns of imports that were broken already: nothing is known of them, so they hide breakage.
func unresolvedImports(original []finding.Finding) []api.Note {
	unresolved := lists.Filter(original, func(f finding.Finding) bool { return f.Code == "reportMissingImports" })
	if len(unresolved) == 0 {
		return nil
	}
	first := unresolved[0]
	return []api.Note{api.Notef(api.NoteUnresolvedImports,
		"%d in the checked files, first at %s:%d, may hide breakage; install their packages (see shadowlens doctor)",
		len(unresolved), first.File, first.Range.StartLine)}
}

// unscannedImports warns of imports from a directory that is never scanned, such as node_modules.
// They do not resolve on either side, so they hide whatever breaks through them.
func unscannedImports(before, after *view) (notes []api.Note) {
	for _, dir := range after.snapshot.Excluded() {
		if !config.IsAlwaysExcluded(dir.Base()) || after.files.HasDir(dir) {
			continue
		}
		var importers []string
		for _, spelling := range before.program.Graph().Spellings(imports.Address(dir.Child("__init__.py").OS())) {
			importers = slices.AppendSeq(importers, before.program.Graph().Importers(spelling))
		}
		if len(importers) > 0 && len(notes) < maxNamed {
			notes = append(notes, api.Notef(api.NoteUnresolvedImporter,
				"%s imports from %s, which is never read, so that may hide breakage",
				after.snapshot.Rel(fspath.Abs(slices.Min(importers))), after.snapshot.Rel(dir)))
		}
	}
	return notes
}
