package pyright

import (
	"sync"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/check"
)

// skipped gives, for each unreported source, the setting that is the cause.
func skipped(job *check.Job, v *view) map[fspath.Abs]string {
	reasons := map[fspath.Abs]string{}
	seesNothing := sync.OnceValue(func() bool { return v.countTracked() == 0 })
	for _, path := range unreported(job, v) {
		reason := "its configuration leaves the file out"
		switch {
		case v.config.Excludes(path):
			reason += ` through "exclude" or its defaults`
		case !v.config.Tracks(path):
			reason += ` of "include"`
		case v.config.Ignores(path):
			reason += ` through "ignore"`
		}
		if seesNothing() {
			reason += ", and selects no file at all"
		}
		reasons[path] = reason
	}
	return reasons
}
