package config

import (
	"path"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
)

var (
	// outputNames are also ordinary names for a directory of source, and to leave one out would hide breakage.
	outputNames = []string{"env", "venv", "build", "dist"}
	// outputMarkers are the entries that show that a tool has made a directory.
	outputMarkers = []string{"CMakeCache.txt", "CACHEDIR.TAG", "meson-info", "*.dist-info", "bin/activate", "Scripts/activate"}
	// setuptoolsOutput names the directories in build that hold stale copies of the project's own code.
	setuptoolsOutput = []string{"build/lib", "build/lib.*", "build/bdist.*", "build/temp.*", "build/scripts-*"}
)

// IsOutputDir reports whether the directory rel, a clean path from the root, is taken for an environment or a build's output.
// That goes by its name, unless it is a package or shows Python source of its own.
func IsOutputDir(root fspath.Abs, rel string) bool {
	isCopy := isSetuptoolsOutput(rel)
	if !isCopy && !slices.Contains(outputNames, rel) {
		return false
	}
	dir := root.Join(fspath.Rel(rel))
	if osutil.Exists(dir.Child("__init__.py")) {
		return false
	}
	if isCopy {
		return !osutil.Exists(dir.Dir().Child("__init__.py"))
	}
	if slices.ContainsFunc(outputMarkers, func(marker string) bool { return len(osutil.Glob(dir, marker)) > 0 }) {
		return true
	}
	// A build's output can be vast, so source is sought only one level down. An unpacked shop-1.0 is no package.
	return len(osutil.Glob(dir, "*.py")) == 0 && !slices.ContainsFunc(osutil.Glob(dir, "*/*.py"), func(file string) bool {
		parent := path.Dir(file)
		return !strings.ContainsAny(parent, ".-") && !isSetuptoolsOutput(path.Join(rel, parent))
	})
}

func isSetuptoolsOutput(rel string) bool {
	matchesRel := func(pattern string) bool { return matches(pattern, rel) }
	return strings.HasPrefix(rel, "build/") && slices.ContainsFunc(setuptoolsOutput, matchesRel)
}
