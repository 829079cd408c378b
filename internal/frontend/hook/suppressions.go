package hook

import (
	"fmt"

	"shadowlens/internal/api"
	"shadowlens/internal/base/text"
)

func (r *run) listSuppressions(all []api.Suppression) string {
	listed := all[:min(len(all), maxProblems)]
	lines := []string{opening + "this turn added " + text.Counted(len(all), "suppression") + ":"}
	for _, s := range listed {
		lines = append(lines, r.line(fmt.Sprintf("%s:%d %s", s.File, s.Line, s.Text)))
	}
	if rest := len(all) - len(listed); rest > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", rest))
	}
	return joined(lines...)
}
