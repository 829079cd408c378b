package check

import (
	"slices"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/config"
	"shadowlens/internal/finding"
	"shadowlens/internal/project"
	"shadowlens/internal/toolchain"
	"shadowlens/internal/vfs"
)

// Env is the caller's side of a check: its project, environment variables and tools.
type Env struct {
	project.Project
	Environ []string
	Tools   *toolchain.Set
}

// Job is one comparison of a workspace with and without a patch. Checkers share it, and must not change it.
type Job struct {
	Env
	Before, After *vfs.Snapshot
	// Changed holds the paths that the patch writes or removes.
	Changed   []fspath.Abs
	Revisions []*finding.Revision
	// AsIs says that there is no patch: all findings in Changed count as introduced.
	AsIs bool
	Mode config.Mode
	// Depth is the least that standard mode must check.
	Depth api.Depth
	// Background says that nobody waits for the answer, and that a request may interrupt the work.
	Background bool
	// Beyond lists projects in the workspace that have checks of their own. Findings are paired only within one project.
	Beyond []fspath.Abs
	// Outside holds the paths outside the workspace at which the two sides differ too.
	Outside []fspath.Abs
	// HasRoom, if set, reports whether there are free cores for a second process, and so many more bytes fit the memory budget.
	HasRoom func(memory int64) bool
	// Progress is told of each step. Total is 0 for a step that counts nothing.
	Progress func(message string, done, total int)
}

// ProjectOf returns the directory of Beyond that holds a path, or "".
func (j *Job) ProjectOf(path fspath.Abs) fspath.Abs {
	for _, dir := range j.Beyond {
		if dir.Contains(path) {
			return dir
		}
	}
	return ""
}

// Wants reports whether a checker must look at a file. It may pass over a project of Beyond that holds the whole patch.
func (j *Job) Wants(path fspath.Abs) bool {
	dir := j.ProjectOf(path)
	return dir == "" || j.Touches(func(changed fspath.Abs) bool { return !dir.Contains(changed) })
}

// Changes reports whether the patch writes or removes a path.
func (j *Job) Changes(path fspath.Abs) bool { return slices.Contains(j.Changed, path) }

// InChanged reports whether a finding is in a changed file.
func (j *Job) InChanged(f finding.Finding) bool { return j.Changes(j.Root.Join(f.File)) }

// Touches reports whether a changed path satisfies the test.
func (j *Job) Touches(test func(fspath.Abs) bool) bool { return slices.ContainsFunc(j.Changed, test) }

// Differs is like Touches, but also tries the paths of Outside.
func (j *Job) Differs(test func(fspath.Abs) bool) bool {
	return j.Touches(test) || slices.ContainsFunc(j.Outside, test)
}

// Touched returns the changed paths that satisfy the test.
func (j *Job) Touched(test func(fspath.Abs) bool) []fspath.Abs {
	return lists.Filter(j.Changed, test)
}

// findingsOf returns the findings in the files for which ProjectOf gives dir.
func (j *Job) findingsOf(dir fspath.Abs, findings []finding.Finding) []finding.Finding {
	if len(j.Beyond) == 0 {
		return findings
	}
	return lists.Filter(findings, func(f finding.Finding) bool { return j.ProjectOf(j.Root.Join(f.File)) == dir })
}
