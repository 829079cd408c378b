package engine

import (
	"context"
	"errors"
	"io/fs"
	"strings"
	"time"

	"shadowlens/internal/base/redact"
	"shadowlens/internal/base/text"
	"shadowlens/internal/config"
	"shadowlens/internal/finding"
	"shadowlens/internal/patch"
	"shadowlens/internal/report"
	"shadowlens/internal/toolchain"
	"shadowlens/internal/vfs"
)

// classify turns any error into the stop that the caller is shown.
func classify(err error) *report.Stop {
	if err == nil {
		return &report.Stop{}
	}
	if known, ok := errors.AsType[*report.Stop](err); ok {
		return known
	}
	if unsafe, ok := errors.AsType[*patch.PathError](err); ok {
		return &report.Stop{Kind: report.KindSecurity, Detail: unsafe.Error(), Files: []string{unsafe.Path}}
	}
	if unfit, ok := errors.AsType[*patch.Error](err); ok {
		result := &report.Stop{Kind: report.KindPatch, Detail: unfit.Error()}
		if unfit.File != "" {
			result.Files = []string{unfit.File}
		}
		return result
	}
	if limit, ok := errors.AsType[*config.LimitError](err); ok {
		return stop(report.KindRequest, "%v.", limit)
	}
	if missing, ok := errors.AsType[*toolchain.MissingError](err); ok {
		return &report.Stop{Kind: report.KindTooling, Detail: missing.Error(), Remedy: missing.Remedy}
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return stop(report.KindTimeout, "The check ran out of time (%v). Try a smaller patch or quick mode, "+
			"or raise SHADOWLENS_REQUEST_TIMEOUT_SECONDS and SHADOWLENS_SUBPROCESS_TIMEOUT_SECONDS.", err)
	case errors.Is(err, fs.ErrPermission):
		return stop(report.KindHumanReview, "The patch could not be checked: %v.", err)
	}
	return stop(report.KindTooling, "The check did not finish: %v.", err)
}

// fail ends the task without an answer, and leaves a trace in the audit.
func (t *Task) fail(err error) {
	t.outcome.Stop, t.outcome.Effect = classify(err), nil
	if limit, ok := errors.AsType[*config.LimitError](err); ok {
		t.outcome.LimitDecisions = append(t.outcome.LimitDecisions, "refused: over "+limit.Key)
	}
	if t.outcome.Stop.Kind == report.KindSecurity {
		t.outcome.DeniedPaths = append(t.outcome.DeniedPaths, t.outcome.Stop.Files...)
	}
}

// Fail ends a task that could not reach its workspace.
func (t *Task) Fail(ctx context.Context, err error) *Result {
	t.fail(err)
	return t.Result(ctx)
}

// Result returns the answer to a task that has ended.
func (t *Task) Result(ctx context.Context) *Result {
	// A deadline that ended the check must not make the tools look absent.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), toolLookupTime)
	defer cancel()
	t.outcome.Tools = t.setting.Tools.Available(ctx)
	t.outcome.PermissionDecisions = append(t.outcome.PermissionDecisions, t.setting.Tools.Decisions()...)
	t.outcome.Duration = time.Since(t.started)
	return &Result{Report: report.Build(t.outcome)}
}

const toolLookupTime = 10 * time.Second

// sourceLines returns, by id, the redacted line of the patched workspace on which each finding starts.
func sourceLines(patched *vfs.Snapshot, findings []finding.Finding, literals []string) map[string]string {
	redactor := redact.New(literals)
	lines := map[string]string{}
	byFile := map[string][]string{}
	for _, f := range findings {
		if _, ok := byFile[f.File]; !ok {
			source := text.Source([]byte(patched.Files()[patched.Root()+"/"+f.File]))
			byFile[f.File] = text.PythonLines(strings.TrimPrefix(source, text.BOM))
		}
		if i := f.Range.StartLine - 1; i >= 0 && i < len(byFile[f.File]) {
			lines[f.ID], _ = redactor.Redact(strings.TrimRight(byFile[f.File][i], "\r\n"))
		}
	}
	return lines
}
