package lsp

import (
	"slices"
	"time"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/redact"
	"shadowlens/internal/finding"
	"shadowlens/internal/frontend/judge"
	"shadowlens/internal/frontend/lsp/overlay"
)

type turnSummary struct {
	standing

	ID           string               `json:"id"`
	Author       string               `json:"author"`
	Root         fspath.Abs           `json:"root"`
	Started      time.Time            `json:"started"`
	Active       bool                 `json:"active"`
	Checking     bool                 `json:"checking"`
	Title        string               `json:"title"`
	Counts       counts               `json:"counts"`
	Files        []fileSummary        `json:"files"`
	Suppressions []suppressionSummary `json:"suppressions"`
	NotChecked   []gapSummary         `json:"notChecked"`
	Tests        []failureSummary     `json:"tests"`
}

func (v *view) turnSummaries() []turnSummary {
	summaries := []turnSummary{}
	for _, t := range v.turns {
		s := turnSummary{
			standing: v.standing(t.Root, t.verdict()), Title: v.turnTitle(t), Counts: count(t.diff),
			ID: t.ID, Author: v.distinctAuthor(t.Root, t.author()), Root: t.Root, Started: t.Started, Active: t.IsActive, Checking: t.isChecking,
			Files: []fileSummary{}, Suppressions: v.turnSuppressions(t), NotChecked: t.gaps(), Tests: []failureSummary{},
		}
		for _, file := range t.diff.Files {
			s.Files = append(s.Files, fileSummary{v.fileNameOf(t.diff, file), v.findingSummaries(t.diff, file.Applied())})
		}
		if t.tests != nil {
			s.Tests = v.runSummary(t.tests).Failures
		}
		summaries = append(summaries, s)
	}
	return summaries
}

func (t *shownTurn) gaps() []gapSummary {
	gaps := append([]gapSummary{}, lists.Map(t.diff.NotChecked, gapSummaryOf)...)
	for _, doubt := range t.allDoubts() {
		gaps = append(gaps, gapSummary{Reason: doubt})
	}
	return gaps
}

func (v *view) turnSuppressions(t *shownTurn) []suppressionSummary {
	summaries := []suppressionSummary{}
	for _, s := range t.diff.Suppressions {
		entry := suppressionSummary{Path: s.File, Text: redact.Printable(s.Text)}
		path := t.Root.Join(s.File)
		if file := t.fileAt(path); file != nil {
			if line := file.Applied().LocateLine(s.Line - 1); line != nil {
				entry.Location = v.findingLocation(path, file.Applied(), *line)
			}
		}
		summaries = append(summaries, entry)
	}
	return summaries
}

// turnStatusItems counts a problem once, though several turns have it.
func (v *view) turnStatusItems() (items []statusItem) {
	counted := map[judge.Problem]bool{}
	for _, t := range v.turns {
		rest := *t.diff.Proposal
		rest.Introduced = slices.DeleteFunc(slices.Clone(rest.Introduced), func(f finding.Finding) bool { return counted[t.identify(f)] })
		for _, f := range rest.Introduced {
			counted[t.identify(f)] = true
		}
		items = append(items, statusItem{
			level: t.verdict().level(), title: v.turnTitle(t),
			counts: count(&overlay.Proposal{Proposal: &rest}), failures: len(v.markedTests(t).failures),
		})
	}
	return items
}
