package lsp

import (
	"slices"
	"strings"

	"go.lsp.dev/protocol"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
)

type appliedSummary struct {
	verdictSummary

	ID      string       `json:"id"`
	Author  string       `json:"author"`
	Root    fspath.Abs   `json:"root"`
	Title   string       `json:"title"`
	Unsaved []fspath.Rel `json:"unsaved"`
	// Reverted says that the patch is only listed for its unsaved files.
	Reverted bool `json:"reverted"`
}

// openTraces returns the applied patches with something left to save or to revert.
func (v *view) openTraces() []trace {
	var open []trace
	for _, a := range v.applied {
		if t := v.traceOf(a); !t.isSettled() {
			open = append(open, t)
		}
	}
	return open
}

func (v *view) appliedSummaries() []appliedSummary {
	summaries := []appliedSummary{}
	for _, t := range v.openTraces() {
		summaries = append(summaries, appliedSummary{
			verdictSummary: verdictSummary{t.level(), t.outcome(), v.folderName(t.Root)},
			ID:             t.ID,
			Author:         v.distinctAuthor(t.Root, t.Author),
			Root:           t.Root,
			Title:          v.appliedTitle(t),
			Unsaved:        t.unsaved(),
			Reverted:       t.reverted,
		})
	}
	return summaries
}

func (a *appliedPatch) verb() string {
	if a.reverted {
		return "Reverted"
	}
	return "Applied"
}

// halfDone says how the patch is half done, or is "".
func (t trace) halfDone() string {
	var ways []string
	if !t.reverted && t.isPresent() && t.isPartlyUndone() {
		ways = append(ways, "undone in part")
	}
	if unsaved := t.unsaved(); len(unsaved) > 0 {
		ways = append(ways, "not saved: "+listFiles(unsaved))
	}
	return strings.Join(ways, ", ")
}

func (t trace) level() level {
	if t.halfDone() != "" {
		return levelWarning
	}
	return levelIdle
}

func (t trace) outcome() string {
	verb := t.verb()
	if !t.reverted && !t.isPresent() {
		verb = "Undone"
	}
	if how := t.halfDone(); how != "" {
		return verb + ", " + how
	}
	return verb
}

func (v *view) appliedTitle(t trace) string {
	title := t.outcome() + " · Patch " + v.byWhom(t.Root, t.Author)
	if t.level() == levelIdle {
		return title
	}
	return t.level().sign() + " " + title
}

func (t trace) hasFile(path fspath.Abs) bool {
	return slices.ContainsFunc(t.traces, func(f fileTrace) bool { return f.name != "" && t.Root.Join(f.name) == path })
}

// appliedLenses stand on the first line of a patch's files for as long as it is half done.
func (v *view) appliedLenses(doc document) []protocol.CodeLens {
	var lenses []protocol.CodeLens
	for _, t := range v.openTraces() {
		if !t.hasFile(doc.path) || t.halfDone() == "" {
			continue
		}
		lenses = append(lenses, lensesAt(0, v.label(v.appliedTitle(t)))...)
		if !t.reverted {
			lenses = append(lenses, lensesAt(0, v.newCommand("Revert", commandRevert, target{ProposalID: t.ID}))...)
		}
	}
	return lenses
}

// appliedActions are offered in a patch's files, the latest first. One that has left no file has them all over the workspace.
func (v *view) appliedActions(doc document) []protocol.Command {
	var actions []protocol.Command
	for _, t := range slices.Backward(v.openTraces()) {
		hasNoFile := !slices.ContainsFunc(t.traces, func(f fileTrace) bool { return f.name != "" })
		isOffered := t.hasFile(doc.path) || hasNoFile && t.Root.Contains(doc.path)
		if t.reverted || !isOffered {
			continue
		}
		detail := t.halfDone()
		if detail == "" {
			detail = listFiles(t.paths())
		}
		title := "Revert the patch " + v.byWhom(t.Root, t.Author) + " (" + detail + ")"
		actions = append(actions, v.newCommand(title, commandRevert, target{ProposalID: t.ID}))
	}
	return actions
}

func (a *appliedPatch) paths() []fspath.Rel {
	return lists.Map(a.files, func(f *appliedFile) fspath.Rel { return f.Path })
}
