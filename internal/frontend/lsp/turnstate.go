package lsp

import (
	"slices"
	"time"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/finding"
	"shadowlens/internal/frontend/judge"
	"shadowlens/internal/frontend/lsp/overlay"
)

type turnSummary struct {
	verdictSummary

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

func (v *view) turnSummary(t *shownTurn) turnSummary {
	s := turnSummary{
		verdictSummary: v.verdictSummary(t.Root, t.verdict()),
		ID:             t.ID,
		Author:         v.distinctAuthor(t.Root, t.author()),
		Root:           t.Root,
		Started:        t.Started,
		Active:         t.IsActive,
		Checking:       t.isChecking,
		Title:          v.turnTitle(t),
		Counts:         count(t.diff),
		Suppressions:   v.turnSuppressions(t),
		NotChecked:     t.gaps(),
		Tests:          []failureSummary{},
	}
	s.Files = lists.Map(t.diff.Files, func(file *overlay.File) fileSummary {
		return fileSummary{v.fileNameOf(t.diff, file), v.findingSummaries(t.diff, file.Applied())}
	})
	if t.tests != nil {
		s.Tests = v.runSummary(t.tests).Failures
	}
	return s
}

func (t *shownTurn) gaps() []gapSummary {
	gaps := lists.Map(t.diff.NotChecked, gapSummaryOf)
	for _, doubt := range t.allDoubts() {
		gaps = append(gaps, gapSummary{Reason: doubt})
	}
	return gaps
}

func (v *view) turnSuppressions(t *shownTurn) []suppressionSummary {
	return lists.Map(t.diff.Suppressions, func(s api.Suppression) suppressionSummary {
		file := t.fileAt(t.Root.Join(s.File))
		if file != nil {
			file = file.Applied()
		}
		return v.suppressionSummary(s, t.Root, file)
	})
}

// turnStatusItems counts a problem or a suppression once, though several turns have it.
func (v *view) turnStatusItems() (items []statusItem) {
	counted := map[judge.Problem]bool{}
	for _, t := range v.turns {
		rest := *t.diff.Proposal
		rest.Introduced = uncounted(rest.Introduced, t.identify, counted)
		rest.Suppressions = uncounted(rest.Suppressions, t.identifySuppression, counted)
		items = append(items, statusItem{
			level: t.verdict().level(), title: v.turnTitle(t),
			counts: count(&overlay.Proposal{Proposal: &rest}), failures: len(v.markedTests(t).failures),
		})
	}
	return items
}

func (t *shownTurn) identifySuppression(s api.Suppression) judge.Problem {
	return judge.Problem{File: t.Root.Join(s.File), At: finding.Range{StartLine: s.Line}, Message: s.Text}
}

// uncounted returns the items that are not in counted yet, and adds them to it.
func uncounted[T any](items []T, identify func(T) judge.Problem, counted map[judge.Problem]bool) []T {
	rest := slices.DeleteFunc(slices.Clone(items), func(item T) bool { return counted[identify(item)] })
	for _, item := range rest {
		counted[identify(item)] = true
	}
	return rest
}
