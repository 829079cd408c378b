package pyright

import (
	"context"
	"runtime/debug"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/check"
	"shadowlens/internal/config"
	"shadowlens/internal/python"
	"shadowlens/internal/python/pyright/narrow"
	"shadowlens/internal/python/pyright/outline"
	"shadowlens/internal/vfs"
)

// scope is the files and functions to check.
type scope struct {
	width api.Scope
	files []fspath.Abs
	// functions lists, by file, the functions that are alike on both sides. Those that are not reached may be blanked.
	functions map[fspath.Abs][]narrow.Function
}

func (s *session) scopeOf(ctx context.Context, job *check.Job, before, after *view) scope {
	switch {
	case job.AsIs:
		return scope{width: api.ScopeChangedFiles, files: job.Changed}
	case job.Mode == config.Strict:
		return everything(before, after)
	}
	reached := s.reach(ctx, job.Env, before, after)
	if job.Mode == config.Quick {
		return scope{width: api.ScopeChangedFiles, files: job.Changed, functions: reached.functions}
	}
	return reached
}

// reach returns the files and functions whose findings can differ between two views.
// Narrowing only saves time, so a bug in it costs time and not the answer.
func (s *session) reach(ctx context.Context, caller check.Env, before, after *view) (reached scope) {
	defer func() {
		if cause := recover(); cause != nil {
			s.backend.Log.Error().Bytes("stack", debug.Stack()).Msgf("panic in choosing the scope: %v", cause)
			reached = everything(before, after)
		}
	}()
	if before.setup != after.setup {
		return everything(before, after)
	}
	var changed []string
	for _, change := range vfs.Diff(before.files, after.files) {
		if change.IsDir {
			changed = append(changed, string(change.Path.Child("__init__.py"))) // a directory is a namespace package
		} else if python.IsImportable(change.Path) {
			changed = append(changed, string(change.Path))
		}
	}

	var found narrow.Scope
	if s.variant.Narrows {
		found = narrow.Narrow(before.program, after.program, changed, narrow.Options{
			Libraries:      func() *narrow.LibraryFacts { return s.libraryFacts(ctx, caller, requestReading, before, after) },
			WholeFileRules: after.config.WholeFileRules,
		})
	} else {
		found = narrow.Reach(before.program, after.program, changed)
	}

	reached = scope{width: api.ScopeReachable, functions: map[fspath.Abs][]narrow.Function{}}
	if found.All {
		reached.width = api.ScopeWorkspace
	}
	for _, file := range found.Files {
		reached.files = append(reached.files, fspath.Abs(file))
	}
	for file, functions := range found.Functions {
		reached.functions[fspath.Abs(file)] = functions
	}
	// Scripts are few and nothing can import them, so they are checked every time and not traced.
	reached.files = lists.Union(reached.files, before.scripts, after.scripts)
	return reached
}

func everything(before, after *view) scope {
	files := lists.Union(before.snapshot.Paths(), after.snapshot.Paths(), before.scripts, after.scripts)
	return scope{width: api.ScopeWorkspace, files: files}
}

// cut returns the scope's slices of a view. pick chooses the view's version of a function.
func (s scope) cut(v *view, pick func(narrow.Function) outline.Function) side {
	part := wholeFiles(v, s.files)
	for i := range part.slices {
		for _, f := range s.functions[part.slices[i].path] {
			if !f.Reached {
				part.slices[i].blanked = append(part.slices[i].blanked, pick(f))
			}
		}
	}
	return part
}
