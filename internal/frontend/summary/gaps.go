package summary

import (
	"shadowlens/internal/api"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/text"
)

// GapNames names the first few gaps in a phrase of bounded length, as in "by mypy, page.ts and 3 more". It is "" for none.
func GapNames(gaps []api.Gap) string {
	const nameBytes = 60
	return text.Listed(lists.Map(gaps, func(gap api.Gap) string {
		if gap.File == "" {
			return "by " + string(gap.Checker)
		}
		return text.ClipJSON(string(gap.File), nameBytes)
	}), MaxNamed)
}

// GapReason returns a gap's reason in words that need nothing beside them but the name of its file, if it has one.
func GapReason(gap api.Gap) string {
	if gap.File == "" {
		return string(gap.Checker) + " gave no answer: " + gap.Reason
	}
	return gap.Reason
}

// GapLines describes the gaps that the rest of a result does not tell of.
// Files with the same reason share a line, which names at most so many of them.
func GapLines(gaps []api.Gap, mostNamed int) (lines []string) {
	var reasons []string
	files := map[string][]string{}
	for _, gap := range gaps {
		switch {
		case gap.Repeated:
		case gap.File == "":
			lines = append(lines, GapReason(gap))
		default:
			if files[gap.Reason] == nil {
				reasons = append(reasons, gap.Reason)
			}
			files[gap.Reason] = append(files[gap.Reason], string(gap.File))
		}
	}
	for _, reason := range reasons {
		lines = append(lines, text.Listed(files[reason], mostNamed)+" ("+reason+")")
	}
	return lines
}
