package report

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	"shadowlens/internal/finding"
)

// Listing returns all the findings of an effect, in order of position, redacted and with the ids that its report gives them.
func Listing(effect *Effect, literals []string) (introduced, fixed []finding.Finding) {
	return newScrubber(literals).listing(effect)
}

func (s *scrubber) listing(effect *Effect) (introduced, fixed []finding.Finding) {
	return s.findings("i", effect.Introduced), s.findings("f", effect.Fixed)
}

// findings derives ids from redacted text, so that they reveal nothing of a secret, and not from
// positions, so that a finding keeps its id when a revised patch moves it.
func (s *scrubber) findings(prefix string, raw []finding.Finding) []finding.Finding {
	findings, ids := slices.SortedFunc(slices.Values(raw), finding.ByPosition), newIDs()
	for i := range findings {
		f := &findings[i]
		f.Code, f.Message, f.File, f.Fix = s.text(f.Code), s.text(f.Message), s.text(f.File), nil
		f.ID = ids.next(prefix, string(f.Source), f.Code, f.File, f.Message)
	}
	return findings
}

// ids hands out short ids that depend on content and on how often that content came before. It never repeats one.
type ids struct {
	repeats map[string]int
	taken   map[string]bool
}

func newIDs() ids { return ids{map[string]int{}, map[string]bool{}} }

func (s ids) next(prefix string, content ...string) string {
	key := fmt.Sprintf("%q", content)
	for {
		s.repeats[key]++
		sum := sha256.Sum256(fmt.Append(nil, key, s.repeats[key]))
		if id := fmt.Sprintf("%s-%x", prefix, sum[:4]); !s.taken[id] {
			s.taken[id] = true
			return id
		}
	}
}

// ranked reorders findings that are in order of position, so that any prefix says as much as it can: errors come
// before warnings, each cause appears once before any appears twice, and causes are taken from each file in turn.
func ranked(findings []finding.Finding) []finding.Finding {
	type entry struct {
		finding.Finding
		repeat, turn int
	}
	entries := make([]entry, len(findings))
	repeats, turns, causesInFile := map[cause]int{}, map[cause]int{}, map[string]int{}
	for i, f := range slices.SortedStableFunc(slices.Values(findings), bySeverity) {
		c := causeOf(f)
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
		group := Group{Source: f.Source, Code: f.Code, Message: f.Message, File: f.File, Severity: f.Severity}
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
		if !seen[f.File] {
			seen[f.File] = true
			files = append(files, f.File)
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
