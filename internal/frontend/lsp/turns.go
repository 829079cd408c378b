package lsp

import (
	"slices"

	"go.lsp.dev/protocol"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/redact"
	"shadowlens/internal/finding"
	"shadowlens/internal/frontend/judge"
	"shadowlens/internal/frontend/lsp/overlay"
	"shadowlens/internal/frontend/turn"
)

// shownTurn is a turn as the editor shows it. It is immutable.
type shownTurn struct {
	*turn.Shown
	*turnResult
	// tests is nil if the turn has broken none.
	tests *locatedRun
	// isChecking says that the result is not the last word on the files as they are.
	isChecking          bool
	hasChangedSinceStop bool
}

func (t *shownTurn) looksLike(other *shownTurn) bool {
	isSameTurn := t.ID == other.ID && t.IsActive == other.IsActive && t.Stopped.Equal(other.Stopped)
	hasSameResults := t.turnResult == other.turnResult && t.tests == other.tests
	return isSameTurn && hasSameResults && t.isChecking == other.isChecking && t.hasChangedSinceStop == other.hasChangedSinceStop
}

func (t *shownTurn) author() api.Author { return t.Session.Author() }

// prefix starts a mark's message.
func (t *shownTurn) prefix() string { return "Turn by " + authorName(t.author()) + ": " }

// allDoubts adds what weakens the tests to what weakens the check.
func (t *shownTurn) allDoubts() []string { return slices.Concat(t.doubts, t.Tests.Gaps) }

func (t *shownTurn) verdict() verdict {
	var vd verdict
	if t.breaksSettings {
		vd.add(levelFailed, "settings broken")
	}
	vd = append(vd, checkersVerdict(t.diff)...)
	if t.tests != nil {
		vd.addCount(levelFailed, len(t.tests.failures), "broken test%s")
		if t.areTestsOutdated() {
			vd.add(levelIdle, "files have changed since the tests ran")
		}
	}
	if len(t.allDoubts()) > 0 && !t.diff.NothingChecked {
		vd.add(levelUnchecked, "not fully checked")
	}
	if t.isChecking {
		vd = slices.DeleteFunc(vd, func(f fact) bool { return f.level == levelPassed })
		vd.add(levelRunning, "checking")
	}
	if t.IsActive {
		vd.add(levelIdle, "under way")
	}
	return vd.withoutMisleadingPass()
}

func (v *view) turnTitle(t *shownTurn) string {
	return t.verdict().title("Turn " + v.byWhom(t.Root, t.author()))
}

func (t *shownTurn) identify(f finding.Finding) judge.Problem {
	return judge.Problem{File: t.Root.Join(f.File), At: f.Range, Message: f.Message}
}

// turnDiagnostics marks a problem once, though two agents in one tree both have it in their turns.
func (v *view) turnDiagnostics(add addDiagnostic) {
	type mark struct {
		uri     string
		at      protocol.Range
		message string
	}
	markedBy := map[mark]*shownTurn{}
	for _, t := range v.turns {
		for _, file := range t.diff.Files {
			if len(file.Findings) == 0 {
				continue
			}
			for _, doc := range v.documents(t.Root.Join(file.Path)) {
				for _, f := range file.Applied().Findings {
					at, isShown := v.findingRange(doc, file.Applied(), f)
					m := mark{string(doc.uri), at, f.Message}
					if by := markedBy[m]; isShown && (by == nil || by == t) {
						markedBy[m] = t
						add(doc, t.diagnostic(f, at))
					}
				}
			}
		}
		v.turnTestDiagnostics(t, add)
	}
}

// diagnostic has the finding's own severity, since the code on disk is broken.
func (t *shownTurn) diagnostic(f overlay.Finding, at protocol.Range) protocol.Diagnostic {
	d := diagnostic(f.Finding, at, ownSeverity(f.Finding))
	d.Message = protocol.String(t.prefix() + redact.Printable(f.Message))
	return d
}

// fileAt returns the file of the turn that is at a path today, or nil.
func (t *shownTurn) fileAt(path fspath.Abs) *overlay.File {
	for _, file := range t.diff.Files {
		if file.Status != overlay.Deleted && t.Root.Join(file.Path) == path {
			return file
		}
	}
	return nil
}

// turnLenses puts a turn's verdict and commands above the first finding of a file, or else above its first change.
func (v *view) turnLenses(doc document) (lenses []protocol.CodeLens) {
	for _, t := range v.turns {
		if file := t.fileAt(doc.path); file != nil {
			line := file.FirstChange().Line
			if len(file.Findings) > 0 {
				line = file.Findings[0].Patched.Start.Line
			}
			line = file.Applied().OverlayOn(doc.text).Line(line)
			lenses = append(lenses, lensesAt(line, v.label(v.turnTitle(t)))...)
			lenses = append(lenses, lensesAt(line, v.turnCommands(t, file, "Changes", "Copy for the agent", "Dismiss")...)...)
		}
		lenses = append(lenses, v.turnTestLenses(t, doc)...)
	}
	return lenses
}

// turnActions are offered all over the workspace, since a turn may only have deleted files.
func (v *view) turnActions(doc document) (actions []protocol.Command) {
	for _, t := range v.turns {
		if file := t.fileAt(doc.path); file != nil || t.Root.Contains(doc.path) {
			whose := "the turn " + v.byWhom(t.Root, t.author())
			previewTitle := "Show the changes of " + whose + " (" + t.verdict().outcome() + ")"
			actions = append(actions, v.turnCommands(t, file, previewTitle, "Copy the problems of "+whose, "Dismiss "+whose)...)
			actions = append(actions, v.turnTestCommands(t, " after "+whose)...)
		}
	}
	return actions
}

// turnCommands previews the file if the turn has changed it. file may be nil.
func (v *view) turnCommands(t *shownTurn, file *overlay.File, previewTitle, copyTitle, dismissTitle string) (commands []protocol.Command) {
	whole := target{TurnID: t.ID}
	previewed := whole
	if file != nil && file.Status != overlay.Untouched {
		previewed.Path = string(file.Path)
	}
	if len(t.diff.Changes) > 0 {
		commands = append(commands, v.newCommand(previewTitle, commandPreview, previewed))
	}
	if t.verdict().level().rank() > levelRunning.rank() {
		commands = append(commands, v.newCommand(copyTitle, commandCopyTurn, whole))
	}
	return append(commands, v.newCommand(dismissTitle, commandDismiss, whole))
}
