package lsp

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"go.lsp.dev/protocol"

	"shadowlens/internal/api"
	"shadowlens/internal/base/redact"
)

const (
	commandVerify  = "shadowlens.verify"
	commandShowLog = "shadowlens.showLog"
)

// runSource shows verifications on their marker files and at their failures.
type runSource struct{ previews *previews }

func (runSource) commands(s *server) map[string]commandHandler {
	return map[string]commandHandler{commandVerify: s.verify, commandShowLog: s.showLog}
}

func (source runSource) diagnose(v *view, add func(document, protocol.Diagnostic)) {
	previewed := source.previews.shown(v)
	for _, r := range v.runs {
		for _, f := range r.failures {
			if f.line == nil {
				continue
			}
			for _, w := range previewed {
				if w.file == f.file {
					add(v.document(w.path, ""), v.failureDiagnostic(r, f, v.rangeIn(f.file.Patched, f.line.Patched)))
				}
			}
			if f.realPath() == "" {
				continue
			}
			for _, doc := range v.documents(f.realPath(), "") {
				if place, ok := v.mark(doc, f.file, *f.line); ok {
					add(doc, v.failureDiagnostic(r, f, place))
				}
			}
		}
	}
}

// failureDiagnostic is an error only for what is known to be broken now.
func (v *view) failureDiagnostic(r *run, f placedFailure, place protocol.Range) protocol.Diagnostic {
	severity := protocol.DiagnosticSeverityError
	if r.Patched || v.outdated[r.ID] {
		severity = protocol.DiagnosticSeverityWarning
	}
	return protocol.Diagnostic{
		Range: place, Severity: severity, Source: protocol.NewOptional(name), Code: protocol.String("verify"),
		Message: protocol.String(redact.Printable(v.qualified(r, r.prefix()+f.sentence()))),
	}
}

func (runSource) lensKey(v *view) string {
	var key strings.Builder
	for _, r := range v.runs {
		fmt.Fprintln(&key, r.ID, v.lensTitle(r, r.Profiles...))
	}
	return key.String()
}

func (runSource) lenses(v *view, doc document) []protocol.CodeLens {
	var lenses []protocol.CodeLens
	add := func(line uint32, commands ...protocol.Command) {
		start := protocol.Position{Line: line}
		for _, command := range commands {
			lenses = append(lenses, protocol.CodeLens{Range: protocol.Range{Start: start, End: start}, Command: command})
		}
	}
	for _, r := range v.runs {
		for _, profile := range r.markedBy(doc) {
			add(0, protocol.Command{Title: v.client.plainLabel(v.lensTitle(r, profile))})
			add(0, v.runOffers(r, "Run again", "Show log", tellingLog(profile))...)
		}
		for _, test := range v.failingTests(r, doc) {
			title := "✗ " + r.prefix() + oneLine(test.first.sentence(), maxFailureRunes)
			if test.count > 1 {
				title += fmt.Sprintf(", and %d more", test.count-1)
			}
			add(test.line, protocol.Command{Title: v.client.plainLabel(v.qualified(r, title))})
			add(test.line, v.runOffers(r, "Run again", "Show log", test.first.command.Log)...)
		}
	}
	return lenses
}

// actions are offered in the files where a run shows.
func (runSource) actions(v *view, doc document) []protocol.Command {
	var actions []protocol.Command
	for _, r := range v.runs {
		profiles := r.markedBy(doc)
		log := tellingLog(profiles...)
		if i := slices.IndexFunc(r.failures, func(f placedFailure) bool { return f.realPath() == doc.path }); i >= 0 {
			log = r.failures[i].command.Log
		} else if len(profiles) == 0 {
			continue
		}
		for _, offer := range v.runOffers(r, "Verify "+filepath.Base(string(r.Root))+" again", "Show the log of "+v.lensTitle(r, r.Profiles...), log) {
			if offer.Command != commandVerify || r.proposal == nil { // the proposal offers that itself
				actions = append(actions, offer)
			}
		}
	}
	return actions
}

func (v *view) runOffers(r *run, againTitle, logTitle, log string) []protocol.Command {
	var commands []protocol.Command
	underWay := slices.ContainsFunc(v.runs, func(other *run) bool { return !other.ended() && api.SameSubject(r.Run, other.Run) })
	if again, ok := r.again(); ok && !underWay && !v.client.noVerify {
		commands = append(commands, v.newCommand(againTitle, commandVerify, again))
	}
	if log != "" {
		commands = append(commands, v.newCommand(logTitle, commandShowLog, target{RunID: r.ID, Log: log}))
	}
	return commands
}

// markedBy returns the profiles whose marker is the document.
func (r *run) markedBy(doc document) []api.Profile {
	return slices.DeleteFunc(slices.Clone(r.Profiles), func(p api.Profile) bool { return resolve(filepath.Join(string(r.Root), p.Marker)) != doc.path })
}

// failingTest stands for all the cases of one test function.
type failingTest struct {
	line  uint32
	first placedFailure
	count int
}

func (v *view) failingTests(r *run, doc document) []failingTest {
	var tests []failingTest
	for _, f := range r.failures {
		if f.Test == "" || f.realPath() != doc.path {
			continue
		}
		place, ok := v.mark(doc, f.file, *f.test)
		if !ok {
			continue
		}
		if i := slices.IndexFunc(tests, func(t failingTest) bool { return t.line == place.Start.Line }); i >= 0 {
			tests[i].count++
		} else {
			tests = append(tests, failingTest{place.Start.Line, f, 1})
		}
	}
	return tests
}
