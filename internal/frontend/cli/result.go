package cli

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"shadowlens/internal/api"
	"shadowlens/internal/finding"
	"shadowlens/internal/frontend/mcp/reply"
)

// result adds the answer to a check. The verdict comes last, where the eye rests when the output has scrolled.
func (p *page) result(result *api.Result) {
	r := reply.Build(result, new(reply.MaxListed))
	if r.Impact == nil {
		p.stop(r)
	} else {
		p.introduced(r.Impact, result.Effect.SourceLines)
		p.fixed(r.Impact)
		for _, s := range r.Impact.SuppressionsAdded {
			p.line(yellow.of("suppression: "), plain.of(fmt.Sprintf("%s:%d: %s", s.File, s.Line, s.Text)))
		}
		for _, repair := range r.Impact.Repairs {
			p.item(blue.of("repaired: "), plain.of(repair))
		}
	}
	for _, note := range weakening(r.Confidence.Factors) {
		p.item(yellow.of("note: "), plain.of(note))
	}
	p.gap()
	p.verdict(r)
}

// stop adds the reason why a validation gave no answer.
func (p *page) stop(r *reply.Report) {
	for _, blocker := range r.Blockers {
		p.item(red.of("error: "), plain.of(blocker.Details))
	}
	for _, action := range r.NextActions {
		if len(action.Command) > 0 {
			p.item(blue.of("run: "), bold.of(commandLine(action.Command)))
		}
	}
}

func (p *page) introduced(impact *reply.Impact, sourceLines map[string]string) {
	for _, f := range impact.Introduced {
		mark := styleOf(f.Severity)
		p.line(bold.of(location(f)+": "), mark.of(string(f.Severity)), dim.of(origin(f)))
		if source, ok := sourceLines[f.ID]; ok {
			p.excerpt(source, f.Range, mark)
		}
		p.item(plain.of("  "), plain.of(f.Message))
		p.gap()
	}
	p.unlisted(impact.IntroducedCount-len(impact.Introduced), "introduced")
	p.gap()
}

func (p *page) fixed(impact *reply.Impact) {
	for _, f := range impact.Fixed {
		message, _, _ := strings.Cut(f.Message, "\n")
		p.line(green.of("fixed: "), plain.of(location(f)+": "+message), dim.of(origin(f)))
	}
	p.unlisted(impact.FixedCount-len(impact.Fixed), "fixed")
}

func (p *page) unlisted(count int, kind string) {
	if count > 0 {
		p.line(dim.of(fmt.Sprintf("… and %d more %s, not listed", count, kind)))
	}
}

// weakening returns what weakens the answer, less the factors that only restate the verdict to account for the score.
func weakening(factors []string) (notes []string) {
	restating := []string{"blockers", "risk", "quick_mode", "incomplete_check", "timeout"}
	for _, factor := range factors {
		if id, _, _ := strings.Cut(factor, ": "); !slices.Contains(restating, id) {
			notes = append(notes, strings.ReplaceAll(id, "_", " ")+factor[len(id):])
		}
	}
	return notes
}

func (p *page) verdict(r *reply.Report) {
	sign, colour := "✗ ", red
	if r.Decision == api.ApplyPatch {
		sign, colour = "✓ ", green
	}
	// Without an impact, the summary's detail only repeats the error above.
	detail := "The patch was not checked."
	if r.Impact != nil {
		detail = r.Summary.Detail
	}
	p.line(colour.of(sign+r.Summary.Title+"."), plain.of(" "+detail))
}

func location(f finding.Finding) string {
	return fmt.Sprintf("%s:%d:%d", f.File, f.Range.StartLine, f.Range.StartColumn)
}

func origin(f finding.Finding) string {
	return " [" + strings.TrimSpace(string(f.Source)+" "+f.Code) + "]"
}

func styleOf(severity finding.Severity) style {
	switch severity {
	case finding.Error:
		return red
	case finding.Warning:
		return yellow
	default:
		return blue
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
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}
