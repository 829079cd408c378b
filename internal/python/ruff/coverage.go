package ruff

import (
	"slices"
	"unicode/utf8"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/check"
	"shadowlens/internal/python/notebook"
)

// addCoverage tells an answer which files ruff has linted, and why it left out any of the changed code.
func addCoverage(answer *check.Answer, job *check.Job, changed []fspath.Abs, before, after *side) {
	answer.Skipped = map[fspath.Abs]string{}
	for _, path := range changed {
		part := after
		file, err := job.After.File(path)
		if err != nil {
			part = before // the patch deletes the file
			file, err = job.Before.File(path)
		}
		switch {
		case err != nil:
			answer.Skipped[path] = "it cannot be read"
		case !slices.Contains(part.opened, path):
			answer.Skipped[path] = "its settings or an ignore file leave the file out"
		case !utf8.ValidString(file.Content):
			answer.Skipped[path] = "it reads only UTF-8"
		case path.Ext() == notebookExtension && notebook.IsForeign(file.Content):
			answer.Skipped[path] = "the notebook is not in Python"
		default:
			answer.Checked = append(answer.Checked, path)
		}
	}
	for _, path := range after.opened {
		if _, skipped := answer.Skipped[path]; !skipped {
			answer.Checked = append(answer.Checked, path)
		}
	}
	if len(after.unreadable) > 0 {
		answer.Notes = append(answer.Notes, api.Notef("unreadable_files",
			"%d could not be read and went unchecked, first %s", len(after.unreadable), job.After.Rel(after.unreadable[0])))
	}
}
