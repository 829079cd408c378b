package format

import (
	"path"
	"strings"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/finding"
	"shadowlens/internal/frontend/summary"
)

// annotation is one thing that a format for CI says.
type annotation struct {
	severity finding.Severity
	rule     string
	message  string
	// file is from the repository's top, or "" for an annotation on the run as a whole.
	file string
	// at has no columns if the annotation is on a whole line.
	at finding.Range
}

// annotate returns all that a result says of places in the code, and of the run.
// root is the workspace's path from the repository's top, or "".
func annotate(r *api.Result, root fspath.Rel) (located, general []annotation) {
	for _, note := range notes(r) {
		general = append(general, annotation{severity: finding.Warning, rule: "note", message: note})
	}
	if failure := r.Unanswered(); failure != nil {
		_, unchecked := summary.Verdict(r)
		message := unchecked + " " + failure.Detail
		if remedy := summary.Remedy(failure); len(remedy) > 0 {
			message += "\nRun: " + commandLine(remedy)
		}
		return nil, append(general, annotation{severity: finding.Error, rule: string(r.Decision()), message: message})
	}
	fromTop := func(file fspath.Rel) string { return path.Join(string(root), string(file)) }
	for _, f := range summary.SevereFirst(r.Effect.Introduced) {
		rule := strings.TrimSuffix(string(f.Source)+"/"+f.Code, "/")
		located = append(located, annotation{f.Severity, rule, f.Message, fromTop(f.File), f.Range})
	}
	for _, s := range r.Effect.Suppressions {
		at := finding.Range{StartLine: s.Line, EndLine: s.Line}
		located = append(located, annotation{finding.Info, "suppression", "This may hide findings: " + s.Text, fromTop(s.File), at})
	}
	return located, general
}
