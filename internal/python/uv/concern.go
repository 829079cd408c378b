package uv

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/check"
	"shadowlens/internal/vfs"
)

// A change is one lock that a patch concerns, with its project on each side. A side is nil if uv would not look for the lock.
type change struct {
	before, after *lockedProject
	// files holds the changed files that bear on the lock.
	files []fspath.Abs
}

// changesOf returns the locks whose check a patch can alter.
func changesOf(ctx context.Context, job *check.Job) ([]change, error) {
	var changes []change
	for _, lock := range candidateLocks(job) {
		c := change{before: load(ctx, job.Before, job.Environ, formerPath(job, lock)), after: load(ctx, job.After, job.Environ, lock)}
		if c.after == nil || !c.after.isLocked() && !c.losesLock() {
			continue
		}
		c.files = job.Touched(func(path fspath.Abs) bool { return c.before.dependsOn(path) || c.after.dependsOn(path) })
		if len(c.files) > 0 || !c.after.sameAs(c.before) {
			changes = append(changes, c)
		}
	}
	return changes, ctx.Err()
}

// formerPath returns where a lock lay before the patch, which may have moved it along with its project.
func formerPath(job *check.Job, lock fspath.Abs) fspath.Abs {
	for _, revision := range job.Revisions {
		if former := job.Root.Join(revision.OldFile); job.Root.Join(revision.NewFile) == lock && former.Base() == lock.Base() {
			return former
		}
	}
	return lock
}

// losesLock reports whether the patch deletes the lock, and keeps what it locked.
func (c change) losesLock() bool {
	return c.before.isLocked() && !c.after.isLocked() && c.after.hasInput(c.after.subject())
}

// candidateLocks returns the locks that are worth loading. For most patches there is none.
func candidateLocks(job *check.Job) []fspath.Abs {
	var locks []fspath.Abs
	for _, path := range job.Changed {
		if script := fspath.Abs(strings.TrimSuffix(path.OS(), scriptLockSuffix)); isScript(job, script) {
			locks = append(locks, lockOfScript(script))
		}
		// Any file that comes or goes can make a directory, or empty one, where a uv workspace looks for members.
		if mayBeInput(path) || exists(job.Before, path) != exists(job.After, path) {
			for dir := range path.Dir().Ancestors() {
				locks = append(locks, dir.Child(lockName))
			}
		}
	}
	if job.Touches(mayBeInput) {
		locks = append(locks, possibleLocks(job.After)...)
	}
	return slices.DeleteFunc(lists.Union(locks), func(lock fspath.Abs) bool {
		return !exists(job.Before, lock) && !exists(job.After, lock)
	})
}

// isScript tells a Python script from the likes of a Pipfile, whose lock is named in the same way.
func isScript(job *check.Job, path fspath.Abs) bool {
	return path.Ext() == ".py" || slices.ContainsFunc([]*vfs.Snapshot{job.Before, job.After}, func(tree *vfs.Snapshot) bool {
		content, _ := tree.Read(path) // A file that is absent has no metadata.
		return strings.Contains(string(content), scriptOpening)
	})
}

// possibleLocks returns where each project and script of the workspace would have its lock.
func possibleLocks(tree *vfs.Snapshot) []fspath.Abs {
	var locks []fspath.Abs
	for path, file := range tree.Tree().Files() {
		switch {
		case !tree.Owns(path):
		case path.Base() == manifestName:
			locks = append(locks, path.Dir().Child(lockName))
		case strings.Contains(file.Content, scriptOpening):
			locks = append(locks, lockOfScript(path))
		}
	}
	return locks
}

func mayBeInput(path fspath.Abs) bool {
	isNamed := slices.Contains([]string{lockName, pinName, pinsName}, path.Base())
	return isNamed || path.Ext() == ".toml" || isIgnoreFile(path) || mayFeedBuild(path)
}

// mayFeedBuild reports whether a file is of a kind from which build backends take dynamic requirements.
func mayFeedBuild(path fspath.Abs) bool {
	isScript := slices.Contains([]string{"setup.py", "hatch_build.py", "pdm_build.py"}, path.Base())
	return isScript || slices.Contains([]string{".txt", ".in", ".cfg", ".toml"}, path.Ext())
}

// dependsOn reports whether uv, or a build backend that it would call, reads a file.
func (p *lockedProject) dependsOn(path fspath.Abs) bool {
	if p == nil {
		return false
	}
	return p.hasInput(path) || mayFeedBuild(path) && slices.ContainsFunc(p.directories(), func(dir fspath.Abs) bool {
		return dir.Contains(path) && buildHazard(p.manifests[dir]) != ""
	})
}

// sameAs reports whether uv would be given the same files for both projects.
func (p *lockedProject) sameAs(other *lockedProject) bool {
	return other != nil && maps.Equal(p.inputs, other.inputs) && slices.Equal(p.placeholders, other.placeholders) &&
		reflect.DeepEqual(p.settings, other.settings)
}
