package uv

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var (
	// directReference matches a requirement that gives a location: `name @ url`, or a bare path or URL.
	directReference = regexp.MustCompile(`^[^;]*[@/\\]`)
	remoteIndex     = regexp.MustCompile(`^https?://`)
)

// hazard says why uv cannot judge the project from a copy of its metadata alone, or returns "". Each cause would have uv
// build something, run git, or read files that the copy lacks. prefix leads from the workspace's root to the project.
func (p *lockedProject) hazard(prefix string) string {
	for _, member := range p.members() {
		if cause := manifestHazard(p.manifests[member]); cause != "" {
			return filepath.Join(prefix, member, manifestName) + " " + cause
		}
	}
	if cause := settingsHazard(p.settings); cause != "" {
		return filepath.Join(prefix, settingsName) + " " + cause
	}
	for _, locked := range tablesIn(p.lock["package"]) {
		if source := locked.table("source"); source != nil && !isSafeSource(locked) {
			return fmt.Sprintf("%s takes %s from a path, a URL or git, which uv might have to build",
				filepath.Join(prefix, lockName), locked.text("name"))
		}
	}
	return ""
}

func isSafeSource(locked table) bool {
	if len(locked.table("source")) != 1 {
		return false
	}
	return remoteIndex.MatchString(locked.text("source", "registry")) || filepath.IsLocal(memberDirectory(locked))
}

func manifestHazard(manifest table) string {
	for _, field := range stringsIn(manifest.get("project", "dynamic")) {
		if slices.Contains([]string{"version", "dependencies", "optional-dependencies", "requires-python"}, field) {
			return fmt.Sprintf("has dynamic %s, which only its build backend can supply", field)
		}
	}
	if manifest.get("tool", "poetry") != nil && manifest.get("project", "dependencies") == nil {
		return "leaves its dependencies to Poetry's build backend"
	}
	if cause := requirementHazard(requirements(manifest)); cause != "" {
		return cause
	}
	return settingsHazard(manifest.table("tool", "uv"))
}

func settingsHazard(settings table) string {
	if settings["managed"] == false {
		return "tells uv not to manage the project"
	}
	for _, member := range stringsIn(settings.get("workspace", "members")) {
		if !filepath.IsLocal(member) || slices.Contains(strings.Split(member, "/"), "..") {
			return fmt.Sprintf("has members outside its directory (%s)", member)
		}
	}
	sources := settings.table("sources")
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		for _, source := range tablesIn(sources[name]) {
			_, otherWorkspace := source["workspace"].(string)
			if otherWorkspace || source["path"] != nil || source["git"] != nil || source["url"] != nil {
				return fmt.Sprintf("takes %s from a path, a URL or git, which uv might have to build", name)
			}
		}
	}
	indexes := stringsIn([]any{settings["index-url"], settings["extra-index-url"], settings["find-links"]})
	for _, index := range tablesIn(settings["index"]) {
		indexes = append(indexes, index.text("url"))
	}
	if slices.ContainsFunc(indexes, func(index string) bool { return !remoteIndex.MatchString(index) }) {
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

func requirementHazard(requirements []string) string {
	if slices.ContainsFunc(requirements, directReference.MatchString) {
		return "requires a package by path or URL, which uv might have to build"
	}
	return ""
}
