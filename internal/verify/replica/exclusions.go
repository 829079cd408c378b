package replica

import (
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/config"
)

// What tools leave behind, beyond the excluded directories.
var (
	artefactDirs  = strings.Fields(`htmlcov .hypothesis .benchmarks .cache .gradle .next .nuxt .nyc_output .parcel-cache .turbo .idea .jj`)
	artefactFiles = strings.Fields(`.coverage coverage.xml coverage.json coverage.out cover.out lcov.info junit.xml .eslintcache .DS_Store`)
	artefactTypes = strings.Fields(`.pyc .pyo .o .class .log .prof .profraw .tsbuildinfo .swp .swo .swx .tmp`)
)

// exclusionBase returns the directory from which the exclusions see a path.
func (b *builder) exclusionBase(path fspath.Abs) fspath.Abs {
	if b.root.Contains(path) {
		return b.root
	}
	return b.top
}

func (b *builder) excludesFile(file fspath.Abs) bool {
	rel, _ := b.exclusionBase(file).Rel(file)
	return b.opts.Config.ExcludesFile(string(rel))
}

// excludesDir does not look for the marks of an environment, which is layered or linked before this is asked.
func (b *builder) excludesDir(dir fspath.Abs) bool {
	if dir.Base() == "target" && (has(dir.Dir(), "Cargo.toml") || has(dir.Dir(), "pom.xml") || has(dir, "CACHEDIR.TAG")) {
		return true
	}
	return ExcludesDir(b.opts.Config, b.exclusionBase(dir), dir, nil)
}

// ExcludesDir reports whether the settings leave out a directory of the project at root, given the directory's entries.
func ExcludesDir(settings config.Config, root, dir fspath.Abs, entries []fs.DirEntry) bool {
	rel, _ := root.Rel(dir)
	return settings.ExcludesDir(string(rel), func(name string) bool { return isListed(entries, name) }) ||
		config.IsOutputDir(root, string(rel)) && (!has(root, "go.mod") || !holdsGo(dir))
}

func isListed(entries []fs.DirEntry, name string) bool {
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == name })
}

// holdsGo reports whether there is Go source anywhere under a directory.
func holdsGo(dir fspath.Abs) (found bool) {
	_ = filepath.WalkDir(dir.OS(), func(path string, _ fs.DirEntry, _ error) error { // the function returns no error
		found = strings.HasSuffix(path, ".go")
		if found {
			return fs.SkipAll
		}
		return nil
	})
	return found
}

// IsArtefactDir reports whether a directory holds a tool's output.
// "target" and "coverage" are also names for packages, so they count only beside the manifest of a tool that writes them.
func IsArtefactDir(dir fspath.Abs) bool {
	beside := func(name string) bool { return has(dir.Dir(), name) }
	switch name := dir.Base(); name {
	case "target":
		return beside("Cargo.toml") || beside("pom.xml") || beside("build.sbt")
	case "coverage":
		return beside("package.json")
	default:
		return slices.Contains(artefactDirs, name) || strings.HasSuffix(name, ".egg-info")
	}
}

// IsArtefact reports whether a file's name is that of a tool's output.
func IsArtefact(name string) bool {
	return slices.Contains(artefactFiles, name) || slices.Contains(artefactTypes, path.Ext(name)) ||
		strings.HasPrefix(name, ".coverage.") || strings.HasSuffix(name, "~")
}
