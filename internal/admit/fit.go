package admit

import (
	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/redact"
	"shadowlens/internal/config"
	"shadowlens/internal/patch"
	"shadowlens/internal/project"
)

// Fit applies a request's patch or edits in memory, under the rules of a validation.
// It returns the workspace's real path and the changes, or a redacted *api.Failure.
func Fit(req api.Request, files project.FileTypes) (fspath.Abs, []patch.Change, error) {
	if !req.HasPatch() {
		req.Edits = []patch.Edit{}
	}
	task := Rules{RuntimeDir: config.RuntimeDir(req.Caller.Environ), Files: files}.Admit(req)
	if task.Refused() {
		task.Result.Failure.Detail = redact.Printable(task.Result.Failure.Detail)
		return "", nil, task.Result.Finish(task.Config).Failure
	}
	return task.Root, task.Patch.Changes, nil
}
