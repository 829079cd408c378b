package lsp

import (
	"slices"
	"strings"

	"shadowlens/internal/base/lists"
)

// status is the worst state in the window, for a status bar.
type status struct {
	Level level `json:"level"`
	// Text holds only counts and fixed words, so it needs no escaping.
	Text string `json:"text"`
	// Lines are the titles of all that is shown, worst first.
	Lines []string `json:"lines"`
}

// statusItem is one thing that the status stands for.
type statusItem struct {
	level    level
	title    string
	counts   counts
	failures int
	// halfApplied counts patches that are saved or undone in part.
	halfApplied int
	// ended counts proposals that the person has lost.
	ended int
}

func (v *view) status(s stateSummary) status {
	var items []statusItem
	for _, p := range v.problems {
		items = append(items, statusItem{level: p.level, title: v.problemTitle(p)})
	}
	for _, p := range s.Proposals {
		item := statusItem{level: p.Level, title: p.Title}
		if !p.Rechecking { // otherwise the counts are of files that have changed since
			item.counts = p.Counts
		}
		items = append(items, item)
	}
	items = append(items, v.turnStatusItems()...)
	for _, r := range v.runs {
		vd := v.runVerdict(r, r.Profiles)
		items = append(items, statusItem{level: vd.level(), title: v.runTitle(r, r.Profiles), failures: len(v.markedFailures(r))})
	}
	for _, a := range s.Applied {
		if a.Level != levelIdle {
			items = append(items, statusItem{level: a.Level, title: a.Title, halfApplied: 1})
		}
	}
	for _, e := range v.ended {
		vd := verdict{{levelUnchecked, "ended"}, {levelIdle, oneLine(e.Reason, maxMessageRunes)}}
		items = append(items, statusItem{level: vd.level(), title: vd.title("Patch " + v.byWhom(e.Root, e.Author)), ended: 1})
	}
	for _, c := range v.checks {
		items = append(items, statusItem{level: levelRunning, title: "… Checking a patch " + v.byWhom(c.Root, c.Author)})
	}
	slices.SortStableFunc(items, func(a, b statusItem) int { return worstFirst(a.level, b.level) })
	overall := worst(lists.Map(items, func(item statusItem) level { return item.level })...)
	lines := lists.Map(items, func(item statusItem) string { return item.title })
	return status{overall, statusText(overall, items), lines}
}

// statusText counts what makes the window's level, or else names that level.
func statusText(overall level, items []statusItem) string {
	var sum counts
	var failures, halfApplied, ended int
	for _, item := range items {
		sum.Errors += item.counts.Errors
		sum.Warnings += item.counts.Warnings
		sum.Suppressions += item.counts.Suppressions
		failures += item.failures
		halfApplied += item.halfApplied
		ended += item.ended
	}
	var counted verdict
	counted.addCount(levelFailed, sum.Errors, "error%s")
	counted.addCount(levelFailed, sum.Warnings, "warning%s")
	counted.addCount(levelFailed, failures, "failure%s")
	counted.addCount(levelWarning, sum.Suppressions, "suppression%s")
	counted.addCount(levelWarning, halfApplied, "half-applied change%s")
	counted.addCount(levelUnchecked, ended, "proposal%s ended")
	if phrases, _ := counted.phrases(); len(phrases) > 0 && counted.level() == overall {
		return strings.Join(phrases, ", ")
	}
	return map[level]string{
		levelPassed: "passed", levelRunning: "checking", levelUnchecked: "not fully checked",
		levelWarning: "old failures", levelFailed: "failed", levelBroken: "cannot check",
	}[overall]
}
