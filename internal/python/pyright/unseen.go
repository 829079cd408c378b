package pyright

import (
	"regexp"
	"slices"
	"strings"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/check"
	"shadowlens/internal/config"
	"shadowlens/internal/finding"
	"shadowlens/internal/python/imports"
	pyrightconfig "shadowlens/internal/python/pyright/config"
)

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
		if len(importers) > 0 && len(notes) < mostNamed {
			notes = append(notes, api.Notef(api.NoteUnresolvedImporter, "%s imports from %s, which is never read, so that may hide breakage",
				after.snapshot.Rel(fspath.Abs(slices.Min(importers))), after.snapshot.Rel(dir)))
		}
	}
	return notes
}

var missingModule = regexp.MustCompile(`^Import "(\w[\w.]*)" could not be resolved$`)

// outerImports returns the lines that import a module which is missing here, and which a directory above the root offers.
// A project with type settings or an environment of its own has to resolve its imports by those.
func outerImports(job *check.Job, findings []finding.Finding, v *view) map[fspath.Rel][]int {
	hasSettings := slices.ContainsFunc(v.config.Layers, func(layer pyrightconfig.Layer) bool { return job.Root.Contains(layer.File) })
	sharesEnvironment := !v.environment.Isolated || fspath.FromOS(v.environment.Path).Dir().Contains(job.Root.Dir())
	if hasSettings || !sharesEnvironment {
		return nil
	}
	above := slices.Collect(job.Root.Dir().Ancestors())
	lines := map[fspath.Rel][]int{}
	for _, f := range findings {
		missing := missingModule.FindStringSubmatch(f.Message)
		if missing == nil || !slices.Contains(job.Changed, job.Root.Join(f.File)) {
			continue
		}
		key := strings.ReplaceAll(missing[1], ".", "/")
		hasModule := func(dir fspath.Abs) bool {
			return offers(osutil.Exists, dir, key) || offers(osutil.Exists, dir.Child("src"), key)
		}
		if slices.ContainsFunc(above, hasModule) {
			lines[f.File] = append(lines[f.File], f.Range.StartLine)
		}
	}
	return lines
}
