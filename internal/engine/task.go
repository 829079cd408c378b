package engine

import (
	"context"
	"strings"
	"time"

	"shadowlens/internal/admit"
	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/redact"
	"shadowlens/internal/base/text"
	"shadowlens/internal/check"
	"shadowlens/internal/finding"
	"shadowlens/internal/vfs"
)

// toolLookupTime bounds the search for the tools that a result lists.
const toolLookupTime = 10 * time.Second

// Task is an admitted request on its way to an answer.
type Task struct {
	*admit.Task
	started  time.Time
	author   api.Author
	setting  check.Setting
	proposal *api.Proposal
}

// Deadline is when the task runs out of time, waiting for its workspace included.
func (t *Task) Deadline() time.Time { return t.started.Add(t.Config.RequestTimeout()) }

// Fail ends a task without an answer.
func (t *Task) Fail(ctx context.Context, err error) *api.Result {
	admit.Fail(&t.Result, err)
	return t.finish(ctx)
}

// finish returns the answer to a task that has ended.
func (t *Task) finish(ctx context.Context) *api.Result {
	// A deadline that ended the check must not make the tools look absent.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), toolLookupTime)
	defer cancel()
	t.Result.Tools = t.setting.Tools.Available(ctx)
	t.Result.Audit.PermissionDecisions = append(t.Result.Audit.PermissionDecisions, t.setting.Tools.Decisions()...)
	t.Result.Duration = time.Since(t.started)
	return t.Result.Finish(t.Config)
}

// sourceLines returns, by id, the redacted line of the patched workspace on which each finding starts.
func sourceLines(patched *vfs.Snapshot, findings []finding.Finding, literals []string) map[string]string {
	redactor := redact.New(literals)
	lines := map[string]string{}
	byFile := map[fspath.Rel][]string{}
	for _, f := range findings {
		if _, ok := byFile[f.File]; !ok {
			source := text.Source([]byte(patched.Files()[patched.Root()+"/"+string(f.File)]))
			byFile[f.File] = text.PythonLines(strings.TrimPrefix(source, text.BOM))
		}
		if i := f.Range.StartLine - 1; i >= 0 && i < len(byFile[f.File]) {
			lines[f.ID], _ = redactor.Redact(strings.TrimRight(byFile[f.File][i], "\r\n"))
		}
	}
	return lines
}
