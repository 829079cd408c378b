package hook

import (
	"slices"
	"strings"

	"shadowlens/internal/api"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/redact"
	"shadowlens/internal/base/text"
	"shadowlens/internal/frontend/summary"
)

// The text states facts. An order can look like an injection, or make an agent think that its edit failed.
const (
	opening    = "shadowlens: "
	editWould  = "this edit introduces"
	editDid    = "the edit was made, and introduced"
	turnDid    = "this turn's changes introduced"
	turnLeaves = "this turn ends with"
	earlierDid = "earlier edits introduced"

	maxProblems  = 8
	maxGaps      = 3
	maxLineRunes = 300
)

// breakage describes the problems that were found, or returns "".
func (r *run) breakage() string {
	if r.count == 0 {
		return ""
	}
	subject := editWould
	switch r.event.moment {
	case afterEdit, afterBatch:
		subject = editDid
	case atStop:
		subject = turnDid
	default:
	}
	return joined(r.list(subject, r.problems, r.count), joined(r.help...))
}

// lateBreakage describes what a slow checker has found in earlier edits, or returns "".
func (r *run) lateBreakage() string {
	if len(r.late) == 0 {
		return ""
	}
	return r.list(earlierDid, r.late, len(r.late))
}

// list describes the first few problems, which may themselves be only some of count.
func (r *run) list(subject string, problems []string, count int) string {
	listed := lists.Map(problems[:min(len(problems), maxProblems)], r.line)
	heading := opening + subject + " " + text.Counted(count, "problem") + ":"
	return joined(heading, joined(summary.WithRest(listed, count)...))
}

func (r *run) listSuppressions(all []api.Suppression) string {
	listed := summary.FirstOf(all, maxProblems, func(s api.Suppression) string { return r.line(summary.SuppressionLine(s)) })
	return joined(opening+"this turn added "+text.Counted(len(all), "suppression")+":", joined(listed...))
}

// unchecked describes what was cut short or could not run, or returns "".
func (r *run) unchecked() string {
	what := "this edit was not fully checked: "
	switch r.event.moment {
	case atPrompt:
		what = "the turn's starting state was not recorded: "
	case atStop:
		what = "this turn was not fully checked: "
	default:
	}
	var gaps []string
	for _, gap := range r.gaps {
		if !slices.Contains(gaps, gap) {
			gaps = append(gaps, gap)
		}
	}
	var lines []string
	for _, gap := range gaps[:min(len(gaps), maxGaps)] {
		lines = append(lines, opening+what+r.line(gap))
	}
	return strings.Join(lines, "\n")
}

// joined puts each part that is not empty on lines of its own.
func joined(parts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" }), "\n")
}

// joinLines puts a checker's message on one line, and keeps its sentences apart.
func joinLines(message string) string {
	lines := lists.Map(strings.Split(message, "\n"), strings.TrimSpace)
	return strings.ReplaceAll(strings.ReplaceAll(joined(lines...), ":\n", ": "), "\n", "; ")
}

// line makes one short, printable and redacted line of any text.
func (r *run) line(raw string) string {
	runes := []rune(strings.Join(strings.Fields(r.verbatim(raw)), " "))
	if len(runes) > maxLineRunes {
		return string(runes[:maxLineRunes]) + "…"
	}
	return string(runes)
}

// verbatim makes a line of code printable and redacted, and keeps its spacing.
func (r *run) verbatim(code string) string {
	clean, _ := redact.New(r.judge.Literals).Redact(redact.Printable(code))
	return clean
}

// notify tells the person something that the model need not hear.
func (r *run) notify(sentence string) { r.notices = append(r.notices, opening+r.line(sentence)) }
