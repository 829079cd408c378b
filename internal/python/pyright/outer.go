package pyright

import (
	"regexp"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/check"
	"shadowlens/internal/finding"
	pyrightconfig "shadowlens/internal/python/pyright/config"
)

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
		if missing == nil || !job.InChanged(f) {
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
