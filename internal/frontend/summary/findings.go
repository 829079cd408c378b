package summary

import (
	"cmp"
	"slices"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/finding"
)

// MaxListed bounds each list that a person or a model reads. The formats for CI have no bound.
const MaxListed = 200

// ListLimit returns the most findings that a list may hold under the workspace's settings.
func ListLimit(r *api.Result) int { return min(MaxListed, cmp.Or(r.MaxDiagnostics, MaxListed)) }

// Sample returns the most useful findings that a list has room for, in order of position.
func Sample(r *api.Result, findings []finding.Finding) []finding.Finding {
	sample := Ranked(r, findings)[:min(len(findings), ListLimit(r))]
	slices.SortStableFunc(sample, finding.ByPosition)
	return sample
}

// Cause is what findings share if they probably have one cure.
type Cause struct {
	Kind api.Kind
	Code string
	File fspath.Rel
}

// CauseOf returns the cause of one of a result's findings.
func CauseOf(r *api.Result, f finding.Finding) Cause {
	return Cause{r.KindOf(f.Source), f.Code, f.File}
}

// Ranked reorders findings that are in order of position, so that any prefix says as much as it can.
// One finding of each checker that blocks comes first. After that errors come before warnings, each cause appears once
// before any appears twice, and causes are taken from each file in turn.
func Ranked(r *api.Result, findings []finding.Finding) []finding.Finding {
	type entry struct {
		finding.Finding
		// repeat counts the earlier findings of its cause, and round the earlier causes in its file.
		repeat, round int
	}
	entries := make([]entry, len(findings))
	repeats := map[Cause]int{}
	rounds := map[Cause]int{}
	causesInFile := map[fspath.Rel]int{}
	for i, f := range SevereFirst(findings) {
		c := CauseOf(r, f)
		if repeats[c] == 0 {
			rounds[c] = causesInFile[f.File]
			causesInFile[f.File]++
		}
		entries[i] = entry{f, repeats[c], rounds[c]}
		repeats[c]++
	}
	slices.SortStableFunc(entries, func(a, b entry) int {
		return cmp.Or(BySeverity(a.Finding, b.Finding), cmp.Compare(a.repeat, b.repeat), cmp.Compare(a.round, b.round))
	})
	var first, rest []finding.Finding
	for _, e := range entries {
		if e.Blocks() && !slices.ContainsFunc(first, func(f finding.Finding) bool { return f.Source == e.Source }) {
			first = append(first, e.Finding)
		} else {
			rest = append(rest, e.Finding)
		}
	}
	return append(first, rest...)
}

// SevereFirst returns a copy with errors before warnings, and otherwise in the same order. It is never nil.
func SevereFirst(findings []finding.Finding) []finding.Finding {
	sorted := append([]finding.Finding{}, findings...)
	slices.SortStableFunc(sorted, BySeverity)
	return sorted
}

// BySeverity orders errors before warnings, and those before the rest.
func BySeverity(a, b finding.Finding) int {
	order := []finding.Severity{finding.Error, finding.Warning, finding.Info}
	return cmp.Compare(slices.Index(order, a.Severity), slices.Index(order, b.Severity))
}

// Blocking returns the findings that block a patch.
func Blocking(findings []finding.Finding) []finding.Finding {
	return lists.Filter(findings, finding.Finding.Blocks)
}

// Count returns the number of findings with a severity.
func Count(findings []finding.Finding, severity finding.Severity) (n int) {
	for _, f := range findings {
		if f.Severity == severity {
			n++
		}
	}
	return n
}

// Files returns the files of findings, in order of first appearance.
func Files(findings []finding.Finding) (files []string) {
	seen := map[fspath.Rel]bool{}
	for _, f := range findings {
		if !seen[f.File] {
			seen[f.File] = true
			files = append(files, string(f.File))
		}
	}
	return files
}
