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
	about    ruleText
	message  string
	// file is from the repository's top, or "" for an annotation on the run as a whole.
	file string
	// at has no columns if the annotation is on a whole line.
	at finding.Range
}

// ruleText explains a rule to a reader who sees its annotation far from the command that made it.
type ruleText struct{ title, full, help string }

// annotate returns all that a result says of places in the code, and of the run.
// root is the workspace's path from the repository's top, or "".
func annotate(r *api.Result, root fspath.Rel) (located, general []annotation) {
	for _, note := range notes(r) {
		general = append(general, annotation{severity: finding.Warning, rule: "note", message: note})
	}
	for _, line := range summary.GapLines(r.NotChecked, len(r.NotChecked)) {
		general = append(general, annotation{severity: finding.Warning, rule: "note", message: "not checked: " + line})
	}
	if failure, ok := failureAnnotation(r); ok {
		general = append(general, failure)
	}
	if r.Effect == nil {
		return nil, general
	}
	fromTop := func(file fspath.Rel) string { return path.Join(string(root), string(file)) }
	for _, f := range summary.SevereFirst(r.Effect.Introduced) {
		located = append(located, annotation{
			severity: f.Severity, message: f.Message, file: fromTop(f.File), at: f.Range,
			rule:  strings.TrimSuffix(string(f.Source)+"/"+f.Code, "/"),
			about: findingRule(f),
		})
	}
	for _, s := range r.Effect.Suppressions {
		at := finding.Range{StartLine: s.Line, EndLine: s.Line}
		located = append(located, annotation{
			severity: finding.Info, message: "This may hide findings: " + s.Text, file: fromTop(s.File), at: at,
			rule: "suppression",
			about: ruleText{
				title: "The change silences a checker",
				full:  "The change adds a comment or a setting that may hide a checker's findings.",
				help:  "See that it hides no real fault. It does not fail the check.",
			},
		})
	}
	return located, general
}

func findingRule(f finding.Finding) ruleText {
	name := summary.Rule(f)
	return ruleText{
		title: name,
		full:  "The change introduces a finding of " + name + ", in a file that it edits or in one that depends on it.",
		help: "Mend the marked line, or the part of the change that breaks it. " +
			"The documentation of " + string(f.Source) + " explains the rule.",
	}
}

// failureAnnotation says why the check did not finish, and reports whether that is so.
func failureAnnotation(r *api.Result) (annotation, bool) {
	failure := r.Unanswered()
	if failure == nil {
		return annotation{}, false
	}
	_, unchecked := summary.Verdict(r)
	message := unchecked + " " + failure.Detail
	if remedy := summary.Remedy(failure); len(remedy) > 0 {
		message += "\nRun: " + commandLine(remedy)
	}
	return annotation{severity: finding.Error, rule: string(r.Decision()), message: message, about: ruleText{
		title: "The check did not finish",
		full:  "The change may break more than is reported, since its check did not finish.",
		help:  "Remove the cause that the message names, and check again. `shadowlens doctor` examines the set-up.",
	}}, true
}
