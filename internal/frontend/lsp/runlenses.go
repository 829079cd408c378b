package lsp

import (
	"fmt"
	"slices"

	"go.lsp.dev/protocol"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/base/redact"
	"shadowlens/internal/frontend/lsp/overlay"
)

// runDiagnostics shows each failure in its real file.
func (v *view) runDiagnostics(add addDiagnostic) {
	for _, r := range v.runs {
		v.markFailures(v.markedFailures(r), add, func(f locatedFailure, at protocol.Range) protocol.Diagnostic {
			return v.failureDiagnostic(r, f, at)
		})
	}
}

// markFailures adds a diagnostic for each failure whose line is still in its real file.
func (v *view) markFailures(failures []locatedFailure, add addDiagnostic, mark func(locatedFailure, protocol.Range) protocol.Diagnostic) {
	for _, f := range failures {
		if f.path == "" {
			continue
		}
		for _, doc := range v.documents(f.path) {
			if at, ok := v.findingRange(doc, f.file, *f.line); ok {
				add(doc, mark(f, at))
			}
		}
	}
}

// previewedFailures marks, in the patched text of a proposal's file, the failures that its runs have there.
func (v *view) previewedFailures(p *overlay.Proposal, file *overlay.File) (diagnostics []protocol.Diagnostic) {
	for _, r := range v.runs {
		for _, f := range v.markedFailures(r) {
			if r.proposal == p && f.line != nil && f.file.Path == file.Path && f.file.Patched.String() == file.Patched.String() {
				diagnostics = append(diagnostics, v.failureDiagnostic(r, f, v.rangeIn(file.Patched, f.line.Patched)))
			}
		}
	}
	return diagnostics
}

func (v *view) failureDiagnostic(r *locatedRun, f locatedFailure, at protocol.Range) protocol.Diagnostic {
	return testDiagnostic(v.withOutdatedNote(r, r.prefix()+f.description()), at, !r.Patched && !v.isOutdated(r))
}

// testDiagnostic is an error only for what is known to be broken now.
func testDiagnostic(message string, at protocol.Range, isBrokenNow bool) protocol.Diagnostic {
	severity := protocol.DiagnosticSeverityWarning
	if isBrokenNow {
		severity = protocol.DiagnosticSeverityError
	}
	return protocol.Diagnostic{
		Range: at, Severity: severity, Source: protocol.NewOptional(name), Code: protocol.String("verify"),
		Message: protocol.String(redact.Printable(message)),
	}
}

// runLenses shows each profile's result at the top of its marker file, and each failure above its test.
func (v *view) runLenses(doc document) []protocol.CodeLens {
	var lenses []protocol.CodeLens
	add := func(r *locatedRun, line int, title, log string) {
		lenses = append(lenses, lensesAt(line, v.label(title))...)
		lenses = append(lenses, lensesAt(line, v.runCommands(r, "Run again", "Show log", log)...)...)
	}
	for _, r := range v.runs {
		for _, profile := range r.profilesMarkedBy(doc) {
			alone := []api.Profile{profile}
			add(r, 0, v.lensTitle(r, alone), mostRelevantLog(alone))
		}
		for _, test := range v.failingTests(r, doc) {
			title := test.title(r.prefix() + oneLine(test.first.description(), maxFailureRunes))
			add(r, test.line, v.withOutdatedNote(r, title), test.first.command.Log)
		}
	}
	return lenses
}

// runActions are offered in the files where a run shows.
func (v *view) runActions(doc document) []protocol.Command {
	var actions []protocol.Command
	for _, r := range v.runs {
		profiles := r.profilesMarkedBy(doc)
		log := mostRelevantLog(profiles)
		if i := slices.IndexFunc(r.failures, func(f locatedFailure) bool { return f.path == doc.path }); i >= 0 {
			log = r.failures[i].command.Log
		} else if len(profiles) == 0 {
			continue
		}
		logTitle := "Show the log of " + v.lensTitle(r, r.Profiles)
		againTitle := "Verify " + v.folderName(r.Root) + " again"
		if r.Affected {
			againTitle = "Run the affected tests of " + v.folderName(r.Root) + " again"
		}
		for _, action := range v.runCommands(r, againTitle, logTitle, log) {
			if action.Command != commandVerify || r.proposal == nil { // the proposal offers that itself
				actions = append(actions, action)
			}
		}
	}
	return actions
}

func (v *view) runCommands(r *locatedRun, againTitle, logTitle, log string) []protocol.Command {
	var commands []protocol.Command
	running := slices.ContainsFunc(v.runs, func(other *locatedRun) bool { return !other.ended() && api.SameSubject(r.Run, other.Run) })
	if again, ok := r.rerunTarget(); ok && !running && !v.client.noVerify {
		commands = append(commands, v.newCommand(againTitle, commandVerify, again))
	}
	if log != "" {
		commands = append(commands, v.newCommand(logTitle, commandShowLog, target{RunID: r.ID, Log: log}))
	}
	return commands
}

// profilesMarkedBy returns the profiles whose marker is the document.
func (r *locatedRun) profilesMarkedBy(doc document) []api.Profile {
	return lists.Filter(r.Profiles, func(p api.Profile) bool {
		return osutil.RealPath(r.Root.Join(fspath.Rel(p.Marker))) == doc.path
	})
}

// failingTest stands for all the cases of one test function, or for a module that fails to import.
type failingTest struct {
	line  int
	first locatedFailure
	count int
}

// title is given the description of the first case, and counts the others.
func (t failingTest) title(first string) string {
	if t.count > 1 {
		return fmt.Sprintf("✗ %s, and %d more", first, t.count-1)
	}
	return "✗ " + first
}

func (v *view) failingTests(r *locatedRun, doc document) []failingTest {
	var tests []failingTest
	for _, f := range v.markedFailures(r) {
		if f.Test == "" && f.ID == "" || f.path != doc.path {
			continue
		}
		at, ok := v.findingRange(doc, f.file, *f.test)
		if !ok {
			continue
		}
		line := int(at.Start.Line)
		if i := slices.IndexFunc(tests, func(t failingTest) bool { return t.line == line }); i >= 0 {
			tests[i].count++
		} else {
			tests = append(tests, failingTest{line, f, 1})
		}
	}
	return tests
}
