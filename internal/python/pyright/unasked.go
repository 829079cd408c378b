package pyright

import (
	"regexp"
	"slices"
	"sync"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/check"
	"shadowlens/internal/finding"
	"shadowlens/internal/python"
	"shadowlens/internal/python/django"
	"shadowlens/internal/python/symbols"
)

// unasked says which findings block in a project that does not configure pyright, and so does not run it.
func unasked(job *check.Job, after *view) *check.Unasked {
	models := sync.OnceValue(func() *django.Models { return readModels(after) })
	uses := sync.OnceValue(func() *symbols.Uses { return readUses(job) })
	isReal := func(f finding.Finding) bool { return !after.imported["django"] || !blamesDjango(f, models) }
	return &check.Unasked{
		BlocksAlone:  isReal,
		BlocksBeside: func(f finding.Finding) bool { return breaksUse(f, job, uses()) && isReal(f) },
	}
}

var (
	// lookupRules are about a name that is not there, or a call that does not fit a signature.
	lookupRules = []string{
		"reportAttributeAccessIssue", "reportFunctionMemberAccess", "reportCallIssue", "reportAbstractUsage",
		"reportUndefinedVariable", "reportMissingImports",
	}
	quotedName = regexp.MustCompile(`"(\w+)"`)
)

func readUses(job *check.Job) *symbols.Uses {
	uses := &symbols.Uses{}
	for _, path := range job.Touched(python.IsSource) {
		uses.Add(path, job.Before.Tree().File(path), job.After.Tree().File(path))
	}
	return uses
}

// breaksUse reports whether a finding is about a use of something that the patch removes, renames or gives another signature.
func breaksUse(f finding.Finding, job *check.Job, uses *symbols.Uses) bool {
	if uses.IsEmpty() {
		return false
	}
	path := job.Root.Join(f.File)
	isLookup := slices.Contains(lookupRules, f.Code)
	// A line that the patch leaves alone was broken from afar, perhaps through an alias or a variable.
	if isKept(job, path, f.Range.StartLine) {
		return isLookup || uses.InFunction(job.After.Tree().File(path), f.Range.StartLine)
	}
	// A new line may have faults of its own, on which pyright only advises.
	if missing := quotedName.FindStringSubmatch(f.Message); isLookup && missing != nil && uses.Has(missing[1]) {
		return true
	}
	isCall := f.Code == "reportCallIssue" || f.Code == "reportArgumentType" || f.Code == "reportMissingImports"
	return isCall && uses.InStatement(job.After.Tree().File(path), f.Range.StartLine)
}

func isKept(job *check.Job, path fspath.Abs, line int) bool {
	file := job.After.Rel(path)
	i := slices.IndexFunc(job.Revisions, func(r *finding.Revision) bool { return r.NewFile == file })
	return i < 0 || job.Revisions[i].Keeps(line)
}
