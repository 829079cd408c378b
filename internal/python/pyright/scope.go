package pyright

import (
	"context"
	"runtime/debug"
	"slices"

	"shadowlens/internal/api"
	"shadowlens/internal/check"
	"shadowlens/internal/config"
	"shadowlens/internal/python/pyright/narrow"
	"shadowlens/internal/vfs"
)

// scopeOf picks the files and functions to check.
func (c *Checker) scopeOf(ctx context.Context, job *check.Job, before, after *view) (narrow.Scope, api.Scope) {
	switch {
	case job.AsIs:
		return narrow.Scope{Files: job.Changed}, api.ScopeChangedFiles
	case job.Mode == config.Strict:
		return everything(before, after), api.ScopeWorkspace
	}
	scope := c.reach(ctx, job.Setting, before, after)
	switch {
	case job.Mode == config.Quick:
		return narrow.Scope{Files: job.Changed, Functions: scope.Functions}, api.ScopeChangedFiles
	case scope.All:
		return scope, api.ScopeWorkspace
	}
	return scope, api.ScopeReachable
}

// reach returns the files and functions whose findings can differ between two views.
// Narrowing only saves time, so a bug in it costs time and not the answer.
func (c *Checker) reach(ctx context.Context, setting check.Setting, before, after *view) (scope narrow.Scope) {
	defer func() {
		if cause := recover(); cause != nil {
			c.backend.log.Error().Bytes("stack", debug.Stack()).Msgf("panic in choosing the scope: %v", cause)
			scope = everything(before, after)
		}
	}()
	if before.setup != after.setup {
		return everything(before, after)
	}
	var changed []string
	for _, path := range vfs.Diff(before.files, after.files) {
		if vfs.IsDir(path) {
			changed = append(changed, path+"__init__.py") // a directory is a namespace package
		} else if vfs.IsImportable(path) {
			changed = append(changed, path)
		}
	}
	scope = narrow.Narrow(before.program, after.program, changed, narrow.Options{
		Vocabulary:     func() *narrow.Vocabulary { return c.vocabulary(ctx, setting, requestReading, before, after) },
		WholeFileRules: after.config.WholeFileRules,
	})
	// Scripts are few and nothing can import them, so they are checked every time and not traced.
	scope.Files = union(scope.Files, before.scripts, after.scripts)
	return scope
}

func everything(before, after *view) narrow.Scope {
	return narrow.Scope{All: true, Files: union(before.snapshot.Paths(), after.snapshot.Paths(), before.scripts, after.scripts)}
}

func union(lists ...[]string) []string {
	all := slices.Concat(lists...)
	slices.Sort(all)
	return slices.Compact(all)
}
