package pyright

import (
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/check"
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
	case !v.tracksAny():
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

func (v *view) tracksAny() bool {
	for path := range v.files.Files() {
		if v.isCode(path) && v.config.Tracks(path) {
			return true
		}
	}
	return false
}
