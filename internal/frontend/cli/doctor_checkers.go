package cli

import (
	"strings"

	"shadowlens/internal/api"
	"shadowlens/internal/frontend/cli/format"
)

// diagnoseCheckers lists the checkers that will run, and gives each obstacle a row of its own.
func diagnoseCheckers(checkers []api.CheckerState) []format.Diagnosis {
	var running []string
	var warnings []format.Diagnosis
	for _, c := range checkers {
		title := strings.TrimSpace(string(c.Name) + " " + c.Version)
		switch {
		case c.Runs:
			running = append(running, title+describeOrigin(c))
			if c.Reason != "" {
				warnings = append(warnings, format.Warning.Row("other version", title+" will run; "+c.Reason))
			}
		case !c.Default: // a default checker that is missing has its fault among the tools
			warnings = append(warnings, format.Warning.Row("will not run", title+", which the project configures: "+c.Reason))
		}
	}
	if len(running) == 0 {
		return warnings
	}
	return append([]format.Diagnosis{format.Healthy.Row("will run", strings.Join(running, "\n"))}, warnings...)
}

func describeOrigin(c api.CheckerState) string {
	switch {
	case c.Own && !c.Default:
		return "  (configured by the project, from its environment)"
	case c.Own:
		return "  (from the project's environment)"
	case !c.Default:
		return "  (configured by the project)"
	}
	return ""
}
