package references

import (
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/text"
	"shadowlens/internal/check"
	"shadowlens/internal/python/env"
	"shadowlens/internal/python/requirements"
	"shadowlens/internal/vfs"
)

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

// unverifiedRequirements says, for each file in which the patch changes a requirement, how the environment differs from it.
func unverifiedRequirements(job *check.Job, environment *env.Env) map[fspath.Abs]string {
	const maxNamed = 3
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
				installed := strings.TrimSpace(r.Name + " " + version)
				differences = append(differences, installed+" is installed, which may not be what is now required")
			}
		}
		for _, r := range requirementsIn(job.Before, path) {
			isKept := slices.ContainsFunc(allAfter, func(other requirements.Requirement) bool { return other.Name == r.Name })
			if _, isInstalled := environment.Installed(r.Name); isInstalled && !isKept {
				differences = append(differences, r.Name+" is no longer required, but still installed")
			}
		}
		if len(differences) > 0 {
			reasons[path] = "the code was not checked against its changed requirements: " + text.Listed(lists.Union(differences), maxNamed)
		}
	}
	return reasons
}
