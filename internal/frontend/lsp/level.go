package lsp

import "slices"

// level says how things stand with a proposal, a run, a turn or the whole window.
type level string

const (
	// levelIdle says that there is nothing to show.
	levelIdle level = "idle"
	// levelPassed says that everything was checked and passed. It is the only level with a tick.
	levelPassed  level = "passed"
	levelRunning level = "running"
	// levelUnchecked is a pass of which something was not checked, is out of date, or may have missed the patch.
	levelUnchecked level = "unchecked"
	// levelWarning is for suppressions, and for a run with only old failures.
	levelWarning level = "warning"
	levelFailed  level = "failed"
	// levelBroken says that the set-up cannot check.
	levelBroken level = "broken"
)

func (l level) rank() int {
	return slices.Index([]level{levelIdle, levelPassed, levelRunning, levelUnchecked, levelWarning, levelFailed, levelBroken}, l)
}

// worstFirst orders levels for a sort.
func worstFirst(a, b level) int { return b.rank() - a.rank() }

// worst returns levelIdle for no levels.
func worst(levels ...level) level {
	return slices.MinFunc(append([]level{levelIdle}, levels...), worstFirst)
}

// sign starts a title.
func (l level) sign() string {
	switch l {
	case levelPassed:
		return "✓"
	case levelRunning:
		return "…"
	case levelWarning:
		return "⚠"
	case levelFailed, levelBroken:
		return "✗"
	}
	return "?"
}
