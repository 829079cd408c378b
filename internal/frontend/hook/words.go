package hook

import (
	"fmt"
	"slices"
	"strings"

	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/redact"
	"shadowlens/internal/base/text"
)

// The text states facts. An order can look like an injection, or make an agent think that its edit failed.
const (
	opening    = "shadowlens: "
	editWould  = "this edit introduces"
	editDid    = "the edit was made, and introduced"
	turnDid    = "this turn's changes introduced"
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

func (r *run) list(subject string, problems []string, count int) string {
	lines := []string{opening + subject + " " + text.Counted(count, "problem") + ":"}
	listed := problems[:min(len(problems), maxProblems)]
	for _, problem := range listed {
		lines = append(lines, r.line(problem))
	}
	if rest := count - len(listed); rest > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", rest))
	}
	return strings.Join(lines, "\n")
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
	clean, _ := redact.New(r.judge.Literals).Redact(redact.Printable(raw))
	runes := []rune(strings.Join(strings.Fields(clean), " "))
	if len(runes) > maxLineRunes {
		return string(runes[:maxLineRunes]) + "…"
	}
	return string(runes)
}
