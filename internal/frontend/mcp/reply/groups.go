package reply

import (
	"shadowlens/internal/finding"
)

// repeatedGroups returns the findings that do not block and occur more than once in a file, and how many those are in all.
func repeatedGroups(findings []finding.Finding) (groups []Group, total int) {
	counts := map[Group]int{}
	var distinct []Group
	for _, f := range findings {
		if f.Blocks() {
			continue
		}
		group := Group{Source: f.Source, Code: f.Code, Message: f.Message, File: string(f.File), Severity: f.Severity}
		counts[group]++
		if counts[group] == 1 {
			distinct = append(distinct, group)
		}
	}
	for _, group := range distinct {
		group.Count = counts[group]
		if group.Count > 1 {
			groups = append(groups, group)
			total += group.Count
		}
	}
	return groups, total
}
