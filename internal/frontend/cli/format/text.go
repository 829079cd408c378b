package format

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"shadowlens/internal/api"
	"shadowlens/internal/base/text"
	"shadowlens/internal/finding"
	"shadowlens/internal/frontend/summary"
)

// Result adds the answer to a check. The verdict comes last, where the eye rests when the output has scrolled.
func (p *Page) Result(r *api.Result) {
	omissions := ""
	if r.Effect != nil {
		omissions = p.effect(r)
	}
	if failure := r.Unanswered(); failure != nil {
		p.Item(Red.Of("error: "), Plain.Of(failure.Detail))
		p.Item(Blue.Of("run: "), Bold.Of(commandLine(summary.Remedy(failure))))
	}
	for _, line := range summary.GapLines(r.NotChecked, summary.MaxListed) {
		p.Item(Yellow.Of("not checked: "), Plain.Of(line))
	}
	for _, note := range notes(r) {
		p.Item(Yellow.Of("note: "), Plain.Of(note))
	}
	p.Gap()
	p.verdict(r, omissions)
}

// effect lists what a patch does, and returns the sentences that say what it left out.
func (p *Page) effect(r *api.Result) (omissions string) {
	e := r.Effect
	introduced := summary.SevereFirst(summary.Sample(r, e.Introduced))
	for _, f := range introduced {
		mark := styleOf(f.Severity)
		p.Line(Bold.Of(summary.Place(f)+": "), mark.Of(string(f.Severity)), Dim.Of(origin(f)))
		if source, ok := e.SourceLines[f.ID]; ok {
			p.excerpt(source, f.Range, mark)
		}
		p.Item(Plain.Of("  "), Plain.Of(f.Message))
		p.Gap()
	}
	p.unlisted(len(e.Introduced)-len(introduced), "introduced")
	p.Gap()
	for _, fix := range summary.ReadyFixes(r) {
		p.Line(Green.Of("safe fix: "), Plain.Of(string(fix.File)), Dim.Of(fmt.Sprintf(" [%s %s]", fix.Tool, strings.Join(fix.Codes, " "))))
		p.Item(Plain.Of("  "), Plain.Of(strings.Join(fix.Hunks, "\n")))
		p.Gap()
	}

	fixed := summary.Sample(r, e.Fixed)
	for _, f := range fixed {
		message, _, _ := strings.Cut(f.Message, "\n")
		p.Line(Green.Of("fixed: "), Plain.Of(summary.Place(f)+": "+message), Dim.Of(origin(f)))
	}
	p.unlisted(len(e.Fixed)-len(fixed), "fixed")

	suppressions := e.Suppressions[:min(len(e.Suppressions), summary.MaxListed)]
	for _, s := range suppressions {
		p.Line(Yellow.Of("suppression: "), Plain.Of(fmt.Sprintf("%s:%d: %s", s.File, s.Line, s.Text)))
	}
	for _, repair := range e.Repairs {
		p.Item(Blue.Of("repaired: "), Plain.Of(repair))
	}
	return summary.Omissions(e, len(introduced), len(fixed), len(suppressions))
}

func (p *Page) unlisted(count int, kind string) {
	if count > 0 {
		p.Line(Dim.Of(fmt.Sprintf("… and %d more %s, not listed", count, kind)))
	}
}

// notes returns what weakens the answer, as in "passed over: logo.png (binary)".
func notes(r *api.Result) (lines []string) {
	all := r.Notes
	if note, cut := summary.OutputCut(r); cut {
		all = append([]api.Note{note}, all...)
	}
	for _, note := range all {
		lines = append(lines, strings.ReplaceAll(note.Code, "_", " ")+": "+note.Text)
	}
	return lines
}

func (p *Page) verdict(r *api.Result, omissions string) {
	title, detail := summary.Verdict(r)
	headline := Red.Of("✗ " + title + ".")
	if r.NothingChecked() {
		headline = Yellow.Of("? " + title + ".")
	} else if r.Decision() == api.ApplyPatch {
		headline = Green.Of("✓ " + title + ".")
	}
	p.Line(headline, Plain.Of(" "+detail+omissions))
}

func origin(f finding.Finding) string { return " [" + summary.Rule(f) + "]" }

func styleOf(severity finding.Severity) Style {
	switch severity {
	case finding.Error:
		return Red
	case finding.Warning:
		return Yellow
	default:
		return Blue
	}
}

// commandLine quotes a command so that it can be pasted into a shell.
func commandLine(command []string) string {
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_./:=@+,", r)
	}
	words := slices.Clone(command)
	for i, word := range words {
		if word == "" || strings.ContainsFunc(word, special) {
			words[i] = text.ShellQuote(word)
		}
	}
	return strings.Join(words, " ")
}
