package pyright

import (
	"slices"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/check"
	"shadowlens/internal/finding"
	"shadowlens/internal/python"
)

// skipped says why each unreported source is left out.
func skipped(job *check.Job, v *view) map[fspath.Abs]string {
	reasons := map[fspath.Abs]string{}
	for _, path := range unreported(job, v) {
		reasons[path] = "its configuration leaves the file out" + v.whyUnreported(path)
	}
	return reasons
}

// whyUnreported returns a clause that names the setting which keeps pyright quiet about a file, or "" if no setting does.
func (v *view) whyUnreported(path fspath.Abs) string {
	switch {
	case v.countTracked() == 0:
		return ", and selects no file at all"
	case v.config.Excludes(path):
		return `, since "exclude" or one of its defaults covers it`
	case !v.config.Tracks(path):
		return `, since "include" does not select it`
	case v.config.Ignores(path):
		return `, since "ignore" covers it`
	}
	return ""
}

// unreported returns the changed sources on which the project's own configuration has the checker keep quiet.
func unreported(job *check.Job, after *view) []fspath.Abs {
	return job.Touched(func(path fspath.Abs) bool {
		return python.IsSource(path) && after.files.Has(path) && !slices.ContainsFunc(after.snapshot.Names(path), after.isReported)
	})
}

// unreportedNotes warns of the unreported sources, which another checker may cover though their types go unchecked.
func unreportedNotes(name finding.Source, job *check.Job, after *view) []api.Note {
	skipped := unreported(job, after)
	if len(skipped) == 0 {
		return nil
	}
	return []api.Note{api.Notef(api.NoteNotTypeChecked, "%s's configuration leaves out %d of the changed files, first %s%s",
		name, len(skipped), job.After.Rel(skipped[0]), after.whyUnreported(skipped[0]))}
}
