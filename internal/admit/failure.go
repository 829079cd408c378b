package admit

import (
	"context"
	"errors"
	"io/fs"

	"shadowlens/internal/api"
	"shadowlens/internal/config"
	"shadowlens/internal/patch"
	"shadowlens/internal/project"
	"shadowlens/internal/toolchain"
)

// Classify turns any error of a validation into the failure that the caller is shown.
func Classify(err error) *api.Failure {
	if known, ok := errors.AsType[*api.Failure](err); ok {
		return known
	}
	if root, ok := errors.AsType[*project.RootError](err); ok {
		return api.Failf(api.BadRoot, "%v", root)
	}
	if unsafe, ok := errors.AsType[*patch.PathError](err); ok {
		return api.Failf(api.UnsafePath, "%v", unsafe).In(unsafe.Path)
	}
	if misfit, ok := errors.AsType[*patch.Error](err); ok {
		failure := api.Failf(api.PatchRejected, "%v", misfit)
		if misfit.File != "" {
			return failure.In(misfit.File)
		}
		return failure
	}
	if limit, ok := errors.AsType[*config.LimitError](err); ok {
		return api.Failf(api.OverLimit, "%v.", limit)
	}
	if missing, ok := errors.AsType[*toolchain.MissingError](err); ok {
		return &api.Failure{Code: api.MissingTool, Detail: missing.Error(), Remedy: missing.Remedy}
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return api.Failf(api.TimedOut, "The check ran out of time (%v). Try a smaller patch or quick mode, "+
			"or raise SHADOWLENS_REQUEST_TIMEOUT_SECONDS and SHADOWLENS_SUBPROCESS_TIMEOUT_SECONDS.", err)
	case errors.Is(err, fs.ErrPermission):
		return api.Failf(api.Unreadable, "The patch could not be checked: %v.", err)
	}
	return api.Failf(api.ToolFailed, "The check did not finish: %v.", err)
}

// Fail ends a raw result without an answer, and leaves a trace in its audit.
func Fail(result *api.Result, err error) {
	result.Failure = Classify(err)
	if limit, ok := errors.AsType[*config.LimitError](err); ok {
		result.Audit.LimitDecisions = append(result.Audit.LimitDecisions, "refused: over "+limit.Key)
	}
	if result.Failure.Code == api.UnsafePath {
		result.Audit.DeniedPaths = append(result.Audit.DeniedPaths, result.Failure.Files...)
	}
}
