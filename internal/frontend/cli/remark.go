package cli

import (
	"fmt"
	"strings"

	"shadowlens/internal/finding"
	"shadowlens/internal/frontend/mcp/reply"
)

// remark is one thing that a format for CI says.
type remark struct {
	severity finding.Severity
	rule     string
	message  string
	// file is from the repository's top, or "" for a remark on the run as a whole.
	file string
	// at has no columns if the remark is on a whole line.
	at finding.Range
}

// remarks returns what a report says of places in the code, and of the run. prefix leads from the repository's top to the root.
func remarks(r *reply.Report, prefix string) (located, general []remark) {
	for _, note := range weakening(r.Confidence.Factors) {
		general = append(general, remark{severity: finding.Warning, rule: "note", message: note})
	}
	if r.Impact == nil {
		message := "The patch was not checked."
		for _, blocker := range r.Blockers {
			message += " " + blocker.Details
		}
		for _, action := range r.NextActions {
			if len(action.Command) > 0 {
				message += "\nRun: " + commandLine(action.Command)
			}
		}
		return nil, append(general, remark{severity: finding.Error, rule: string(r.Decision), message: message})
	}
	for _, f := range r.Impact.Introduced {
		rule := strings.TrimSuffix(string(f.Source)+"/"+f.Code, "/")
		located = append(located, remark{f.Severity, rule, f.Message, prefix + string(f.File), f.Range})
	}
	for _, s := range r.Impact.SuppressionsAdded {
		at := finding.Range{StartLine: s.Line, EndLine: s.Line}
		located = append(located, remark{finding.Info, "suppression", "This may hide findings: " + s.Text, prefix + string(s.File), at})
	}
	if more := r.Impact.IntroducedCount - len(r.Impact.Introduced); more > 0 {
		message := fmt.Sprintf("%d of the %d introduced findings are not listed.", more, r.Impact.IntroducedCount)
		general = append(general, remark{severity: finding.Warning, rule: "unlisted", message: message})
	}
	return located, general
}
