package uv

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/config"
)

var (
	// directReference matches a requirement that gives a location: `name @ url`, or a bare path or URL.
	directReference = regexp.MustCompile(`^[^;]*[@/\\]`)
	remoteIndex     = regexp.MustCompile(`^https?://`)
	// indexName matches the name in front of an index's URL, in a variable.
	indexName = regexp.MustCompile(`^[\w.-]+=`)
	// unclearPath matches a path that uv may expand, and a glob that may match "..".
	unclearPath = regexp.MustCompile(`^[/~]|[$:\\]|(?:^|/)\.+[*?[]`)
	archiveName = regexp.MustCompile(`\.(?:whl|zip|tar|tgz|tbz|txz|tlz|gz|bz2|xz|lz|lzma|zst)$`)
)

// hazard says why uv cannot judge the project from a copy of its metadata alone, or returns "". Each cause would have uv
// build something, run git, or read files that the copy lacks.
func (p *lockedProject) hazard(lock table) string {
	tables := p.tables()
	for _, path := range slices.Sorted(maps.Keys(tables)) {
		content := tables[path]
		var cause string
		if p.settings[path] != nil {
			cause = settingsHazard(content, path.Dir())
		} else {
			cause = manifestHazard(content, path.Dir())
		}
		if cause != "" {
			return p.name(path) + " " + cause
		}
	}
	for _, locked := range tablesIn(lock["package"]) {
		if locked.Table("source") != nil && !p.isSafeSource(locked) {
			return fmt.Sprintf("%s takes %s from a file, a URL or git, which uv might have to build", p.name(p.lock), locked.Text("name"))
		}
	}
	return environHazard(p.environ)
}

func (p *lockedProject) isSafeSource(locked table) bool {
	if len(locked.Table("source")) != 1 {
		return false
	}
	dir := lockedDirectory(locked)
	return remoteIndex.MatchString(locked.Text("source", "registry")) || dir != "" && staysInCopy(p.dir(), dir)
}

// lockedDirectory returns where a locked package's source lies, if that is a directory.
func lockedDirectory(locked table) string {
	return cmp.Or(locked.Text("source", "editable"), locked.Text("source", "virtual"), locked.Text("source", "directory"))
}

// staysInCopy reports whether a path, written in a file in dir, leads from the copy of that file to no real one.
func staysInCopy(dir fspath.Abs, written string) bool {
	return !unclearPath.MatchString(written) && filepath.IsLocal(filepath.Join("."+dir.OS(), written))
}

// buildHazard says why only a build backend knows a project's requirements, or returns "".
func buildHazard(manifest table) string {
	for _, field := range stringsIn(manifest.Get("project", "dynamic")) {
		if slices.Contains([]string{"dependencies", "optional-dependencies", "requires-python"}, field) {
			return fmt.Sprintf("has dynamic %s, which only its build backend can supply", field)
		}
	}
	if manifest.Get("tool", "poetry") != nil && manifest.Get("project", "dependencies") == nil {
		return "leaves its dependencies to Poetry's build backend"
	}
	return ""
}

// hasDynamicVersion reports whether a build backend supplies any version. Uv accepts a current lock without asking for it.
func (p *lockedProject) hasDynamicVersion() bool {
	return slices.ContainsFunc(p.directories(), func(dir fspath.Abs) bool {
		return slices.Contains(stringsIn(p.manifests[dir].Get("project", "dynamic")), "version")
	})
}

// asksForUpgrades reports whether the settings have uv consult the index even about a current lock.
func (p *lockedProject) asksForUpgrades() bool {
	asks := func(settings table) bool {
		return settings["upgrade"] == true || len(stringsIn(settings["upgrade-package"])) > 0
	}
	return slices.ContainsFunc(slices.Collect(maps.Values(p.tables())), func(content table) bool {
		return asks(content) || asks(content.Table("tool", "uv"))
	})
}

func manifestHazard(manifest table, dir fspath.Abs) string {
	return cmp.Or(buildHazard(manifest), requirementHazard(requirementsOf(manifest)), settingsHazard(manifest.Table("tool", "uv"), dir))
}

func settingsHazard(settings table, dir fspath.Abs) string {
	for _, member := range stringsIn(settings.Get("workspace", "members")) {
		if !staysInCopy(dir, member) {
			return fmt.Sprintf("has members that a copy cannot hold (%s)", member)
		}
	}
	for _, source := range sourcesOf(settings) {
		path := source.Text("path")
		switch {
		case !staysInCopy(dir, path) || source.Text("workspace") != "":
			return fmt.Sprintf("takes %s from a path that a copy cannot hold", source.name)
		case archiveName.MatchString(path) || source.Get("git") != nil || source.Get("url") != nil:
			return fmt.Sprintf("takes %s from a file, a URL or git, which uv might have to build", source.name)
		}
	}
	indexes := stringsIn([]any{settings["index-url"], settings["extra-index-url"], settings["find-links"]})
	for _, index := range tablesIn(settings["index"]) {
		indexes = append(indexes, index.Text("url"))
	}
	if slices.ContainsFunc(indexes, isLocalIndex) {
		return "uses a package index on the local disk"
	}
	listed := stringsIn([]any{
		settings["override-dependencies"], settings["constraint-dependencies"], settings["build-constraint-dependencies"],
		settings["upgrade-package"],
	})
	for _, metadata := range tablesIn(settings["dependency-metadata"]) {
		listed = append(listed, stringsIn(metadata["requires-dist"])...)
	}
	return requirementHazard(listed)
}

func environHazard(environ []string) string {
	for _, variable := range []string{"UV_INDEX", "UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL", "UV_FIND_LINKS"} {
		for index := range strings.FieldsSeq(strings.ReplaceAll(config.Lookup(environ, variable), ",", " ")) {
			if isLocalIndex(indexName.ReplaceAllString(index, "")) {
				return variable + " names a package index on the local disk"
			}
		}
	}
	return ""
}

func isLocalIndex(index string) bool { return !remoteIndex.MatchString(index) }

func requirementHazard(requirements []string) string {
	if slices.ContainsFunc(requirements, directReference.MatchString) {
		return "requires a package by path or URL, which uv might have to build"
	}
	return ""
}
