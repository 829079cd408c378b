package reply

import (
	"cmp"
	"slices"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/finding"
)

// ranked reorders findings that are in order of position, so that any prefix says as much as it can: errors come
// before warnings, each cause appears once before any appears twice, and causes are taken from each file in turn.
func (r *facts) ranked(findings []finding.Finding) []finding.Finding {
	type entry struct {
		finding.Finding
		repeat, turn int
	}
	entries := make([]entry, len(findings))
	repeats, turns, causesInFile := map[cause]int{}, map[cause]int{}, map[fspath.Rel]int{}
	for i, f := range slices.SortedStableFunc(slices.Values(findings), bySeverity) {
		c := r.causeOf(f)
		if repeats[c] == 0 {
			turns[c] = causesInFile[f.File]
			causesInFile[f.File]++
		}
		entries[i] = entry{f, repeats[c], turns[c]}
		repeats[c]++
	}
	slices.SortStableFunc(entries, func(a, b entry) int {
		return cmp.Or(bySeverity(a.Finding, b.Finding), cmp.Compare(a.repeat, b.repeat), cmp.Compare(a.turn, b.turn))
	})
	return mapped(entries, func(e entry) finding.Finding { return e.Finding })
}

func bySeverity(a, b finding.Finding) int {
	mildestLast := []finding.Severity{finding.Error, finding.Warning, finding.Info}
	return cmp.Compare(slices.Index(mildestLast, a.Severity), slices.Index(mildestLast, b.Severity))
}

func countSeverity(findings []finding.Finding, severity finding.Severity) (n int) {
	for _, f := range findings {
		if f.Severity == severity {
			n++
		}
	}
	return n
}

// repeatedGroups returns the findings that do not block and occur more than once in a file, and how many those are in all.
func repeatedGroups(findings []finding.Finding) (groups []Group, total int) {
	counts := map[Group]int{}
	var distinct []Group
	for _, f := range findings {
		if f.Blocks() {
			continue
		}
		group := Group{Source: f.Source, Code: f.Code, Message: f.Message, File: string(f.File), Severity: f.Severity}
		if counts[group]++; counts[group] == 1 {
			distinct = append(distinct, group)
		}
	}
	for _, group := range distinct {
		if group.Count = counts[group]; group.Count > 1 {
			groups = append(groups, group)
			total += group.Count
		}
	}
	return groups, total
}

// distinctFiles returns the files of findings, in order of first appearance.
func distinctFiles(findings []finding.Finding) (files []string) {
	seen := map[string]bool{}
	for _, f := range findings {
		if !seen[string(f.File)] {
			seen[string(f.File)] = true
			files = append(files, string(f.File))
		}
	}
	return files
}

// mapped never returns nil.
func mapped[T, U any](items []T, convert func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}
