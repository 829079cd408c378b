package pyright

import (
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/python/imports"
)

// dropUnseenDirs takes out the directories that hold no module, and that neither an import nor a setting leads to.
// So data is not mirrored, and a new directory of it causes no reload and leaves the baseline as it is.
func (v *view) dropUnseenDirs() {
	configured := append(slices.Clone(v.config.Named()), v.config.ProjectRoot)
	for _, dir := range v.environment.SearchPaths {
		configured = append(configured, fspath.FromOS(dir))
	}
	for _, link := range v.environment.Links {
		configured = append(configured, v.replaced(link.Path))
	}
	inScripts := map[string]bool{}
	for _, script := range v.scripts {
		for _, name := range imports.Parse(v.source(script)).Names() {
			inScripts[name] = true
		}
	}
	v.files = v.files.Pruned(func(dir fspath.Abs) bool {
		return v.program.Graph().MayEnter(string(dir)) || inScripts[strings.TrimSuffix(dir.Base(), "-stubs")] ||
			slices.ContainsFunc(configured, dir.Contains)
	})
}
