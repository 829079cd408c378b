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
	// leading holds the changed files, and those that decide what is inferred in them. They are always checked together.
	leading []fspath.Abs
	// narrowed says that the scope rests on the model of pyright's inference.
	narrowed bool
}

// scopeOf chooses what to check. Narrowing only saves time, so a bug in it costs time and not the answer.
func (s *session) scopeOf(ctx context.Context, job *check.Job, before, after *view) (chosen scope) {
	defer func() {
		if cause := recover(); cause != nil {
			s.backend.Log.Error().Bytes("stack", debug.Stack()).Msgf("panic in choosing the scope: %v", cause)
			chosen = everything(before, after)
		}
	}()
	switch {
	case job.AsIs:
		return scope{width: api.ScopeChangedFiles, files: job.Changed}
	case job.Mode == config.Strict:
		return everything(before, after)
	case before.setup != after.setup:
		chosen = everything(before, after)
	case job.Depth == api.ImportBound, after.installation.mayBeNewer(ctx):
		chosen = importBound(before, after)
	default:
		chosen = s.narrowed(ctx, job.Env, before, after)
	}
	if job.Mode == config.Quick {
		return scope{width: api.ScopeChangedFiles, files: job.Changed, functions: chosen.functions}
	}
	recursions := narrow.Recursions(ctx, before.program, after.program, changedModules(before, after), !chosen.narrowed)
	chosen.lead(job.Changed, absolute(recursions))
	return chosen
}

// importBound returns the changed files and all that import them. No other file's findings can differ between the views.
func importBound(before, after *view) scope {
	return newScope(narrow.Bound(before.program, after.program, changedModules(before, after)), before, after)
}

// narrowed returns the files and functions that, by the model, can see the difference between the views.
func (s *session) narrowed(ctx context.Context, caller check.Env, before, after *view) scope {
	changed := changedModules(before, after)
	var found narrow.Scope
	if s.variant.Narrows {
		found = narrow.Narrow(ctx, before.program, after.program, changed, narrow.Options{
			Libraries:     func() *narrow.LibraryFacts { return s.libraryFacts(ctx, caller, requestReading, before, after) },
			ReportsUnused: after.config.ReportsUnused,
			ReportsCycles: after.config.ReportsCycles,
		})
	} else {
		found = narrow.Reach(before.program, after.program, changed)
	}
	chosen := newScope(found, before, after)
	chosen.narrowed = true
	return chosen
}

func changedModules(before, after *view) (changed []string) {
	for _, change := range vfs.Diff(before.files, after.files) {
		if change.IsDir {
			changed = append(changed, asPackage(change.Path))
		} else if python.IsImportable(change.Path) {
			changed = append(changed, string(change.Path))
		}
	}
	return changed
}

// asPackage returns the file that stands for a directory in the import graph, since any directory is a namespace package.
func asPackage(dir fspath.Abs) string { return string(dir.Child("__init__.py")) }

func newScope(found narrow.Scope, before, after *view) scope {
	// Scripts are few and nothing can import them, so they are checked every time and not traced.
	files := lists.Union(absolute(found.Files), before.scripts, after.scripts)
	s := scope{width: api.ScopeReachable, files: files, functions: map[fspath.Abs][]narrow.Function{}}
	if found.All {
		s.width = api.ScopeWorkspace
	}
	for file, functions := range found.Functions {
		s.functions[fspath.Abs(file)] = functions
	}
	return s
}

func absolute(files []string) []fspath.Abs {
	return lists.Map(files, func(file string) fspath.Abs { return fspath.Abs(file) })
}

// lead sets the leading files, and makes sure that the scope has them.
func (s *scope) lead(changed, recursions []fspath.Abs) {
	s.leading = lists.Union(changed, recursions)
	s.files = lists.Union(s.files, recursions)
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
