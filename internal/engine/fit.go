package engine

import (
	"errors"

	"github.com/rs/zerolog"

	"shadowlens/internal/base/redact"
	"shadowlens/internal/config"
	"shadowlens/internal/patch"
)

// Fit applies a patch in memory under the rules of a validation, and runs no checker. It returns the workspace's real path
// and the changes, or a redacted error that says why a validation would stop.
func Fit(target Target, text string) (root string, changes []patch.Change, err error) {
	return fitRequest(Request{Target: target, Patch: &text})
}

// FitEdits is Fit for a list of edits.
func FitEdits(target Target, edits []patch.Edit) (root string, changes []patch.Change, err error) {
	return fitRequest(Request{Target: target, Edits: append([]patch.Edit{}, edits...)})
}

func fitRequest(req Request) (root string, changes []patch.Change, err error) {
	task := New(config.RuntimeDir(req.Caller.Environ), zerolog.Nop()).Admit(req)
	if task.Refused() {
		detail, _ := redact.New(task.setting.Config.RedactionLiterals()).Redact(redact.Printable(task.outcome.Stop.Detail))
		return "", nil, errors.New(detail)
	}
	return task.Root(), task.patch.Changes, nil
}
