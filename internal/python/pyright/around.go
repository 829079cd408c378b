package pyright

import (
	"slices"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/check"
	"shadowlens/internal/finding"
	"shadowlens/internal/python/pyright/narrow"
	"shadowlens/internal/python/pyright/outline"
)

// linesByFile holds line numbers in no order.
type linesByFile map[fspath.Rel][]int

func linesOf(findings []finding.Finding) linesByFile {
	lines := linesByFile{}
	for _, f := range findings {
		lines[f.File] = append(lines[f.File], f.Range.StartLine)
	}
	return lines
}

func startLines(findings []finding.Finding) []int {
	return lists.Map(findings, func(f finding.Finding) int { return f.Range.StartLine })
}

func holdsAny(function outline.Function, lines []int) bool {
	return slices.ContainsFunc(lines, func(line int) bool { return compareToLine(function, line) == 0 })
}

// around returns the part of the comparison that holds some lines of each side, with the leading files.
func (c *comparison) around(job *check.Job, oldLines, newLines linesByFile) *comparison {
	files := map[fspath.Rel]bool{}
	for _, lines := range []linesByFile{oldLines, newLines} {
		for file := range lines {
			files[file] = true
		}
	}
	for _, r := range job.Revisions {
		if files[r.OldFile] || files[r.NewFile] {
			files[r.OldFile] = true
			files[r.NewFile] = true
		}
	}
	for _, path := range c.scope.leading {
		files[c.after.view.snapshot.Rel(path)] = true
	}
	around := scope{functions: map[fspath.Abs][]narrow.Function{}}
	for file := range files {
		path := job.Root.Join(file)
		around.files = append(around.files, path)
		for _, f := range c.scope.functions[path] {
			mustStay := f.Reached && (f.Before.InDoubt || f.After.InDoubt)
			f.Reached = mustStay || holdsAny(f.Before, oldLines[file]) || holdsAny(f.After, newLines[file])
			around.functions[path] = append(around.functions[path], f)
		}
	}
	small := newComparison(job, around, c.before.view, c.after.view)
	small.useShortcut(c.before.shortcut)
	return small
}
