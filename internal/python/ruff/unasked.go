package ruff

import (
	"slices"

	"shadowlens/internal/check"
	"shadowlens/internal/finding"
	"shadowlens/internal/python/usage"
	"shadowlens/internal/vfs"
)

// syntaxError is the code of a syntax error. Some versions of ruff give it none.
const syntaxError = "invalid-syntax"

// isFatal reports whether a finding is about code that does not compile, or about a name that is not defined.
func isFatal(f finding.Finding) bool {
	return slices.Contains([]string{
		syntaxError, "E999", "E902", "F404", "F406", "F407", "F621", "F622", "F701", "F702", "F704", "F706", "F707", "F821", "F822", "F823",
	}, f.Code)
}

// unasked says which findings block in a project that shows no sign of ruff. It is nil for any other.
// A project that runs pyflakes's rules through another tool has asked for them too.
func unasked(executable Executable, sides ...*side) *check.Unasked {
	if executable.installed != nil || slices.ContainsFunc(sides, (*side).asksForLint) {
		return nil
	}
	return &check.Unasked{BlocksAlone: func(finding.Finding) bool { return true }, BlocksBeside: isFatal}
}

func (part *side) asksForLint() bool {
	return part.config == nil || part.config.HasSettings || usesLinter(part.snapshot)
}

func usesLinter(workspace *vfs.Snapshot) bool {
	isPresent := func(name string) bool {
		_, err := workspace.File(workspace.Root().Child(name))
		return err == nil
	}
	isMentioned := func(tool string) bool { return usage.Mentions(workspace, tool) }
	return slices.ContainsFunc([]string{".flake8", ".pylintrc", "pylintrc"}, isPresent) ||
		slices.ContainsFunc([]string{string(Program), "flake8", "pyflakes", "pylint"}, isMentioned)
}
