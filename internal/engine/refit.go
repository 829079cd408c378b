package engine

import (
	"errors"
	"slices"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/text"
	"shadowlens/internal/finding"
	"shadowlens/internal/patch"
)

// fit returns what is left to write of a proposal, for its files as they are now.
func (e *engine) fit(p *api.Proposal) ([]patch.Change, error) {
	opened, _, _ := e.rules.Open(p.Basis.Target) // only the limits matter here, and a recheck reports any fault
	opened.Root = p.Root
	return patch.Refit(p.Changes, opened.ReadTarget)
}

// isWritten reports whether a fit says that all of a proposal is on disk.
func isWritten(p *api.Proposal, left []patch.Change, err error) bool {
	return err == nil && len(left) == 0 && len(p.Changes) > 0
}

// refit fits a proposal to the disk, and returns it as it is then. That is nil if it has been written, or no longer fits.
func (e *engine) refit(id string) *api.Proposal {
	for e.follower.life.Err() == nil {
		p := e.board.Proposal(id)
		if p == nil {
			return nil
		}
		switch left, err := e.fit(p); {
		case err != nil:
			e.board.End(p, misfitReason(err))
			return nil
		case isWritten(p, left, err):
			e.board.End(p, "")
			return nil
		case slices.EqualFunc(left, p.Changes, patch.Change.Equal):
			return p
		default:
			if next := refitted(p, left); e.board.Replace(p, next) {
				return next
			}
		}
	}
	return e.board.Proposal(id)
}

func misfitReason(err error) string {
	if conflict, ok := errors.AsType[*patch.Error](err); ok {
		return "it no longer fits " + conflict.File + ": " + conflict.Reason
	}
	return "one of its files can no longer be read: " + err.Error()
}

// refitted returns the next revision of a proposal. Until the recheck it has the old findings, as far as their lines are still there.
func refitted(p *api.Proposal, changes []patch.Change) *api.Proposal {
	next := *p
	next.Changes = changes
	next.Revision++
	next.Rechecking = true
	next.Introduced = nil
	next.Suppressions = nil

	before, after := patchedTexts(p.Changes), patchedTexts(changes)
	lines := map[fspath.Rel]*text.LineMap{}
	follow := func(file fspath.Rel, line int) (int, bool) {
		if old, isPatched := before[file]; isPatched && lines[file] == nil {
			lines[file] = text.NewLineMap(text.Source(old), text.Source(after[file]))
		}
		moved, kept := lines[file].Forward(line - 1)
		return moved + 1, kept
	}
	for _, f := range p.Introduced {
		if line, kept := follow(f.File, f.Range.StartLine); kept {
			next.Introduced = append(next.Introduced, movedTo(line, f))
		}
	}
	for _, s := range p.Suppressions {
		if line, kept := follow(s.File, s.Line); kept {
			s.Line = line
			next.Suppressions = append(next.Suppressions, s)
		}
	}
	return &next
}

func patchedTexts(changes []patch.Change) map[fspath.Rel][]byte {
	texts := map[fspath.Rel][]byte{}
	for _, c := range changes {
		texts[c.NewPath] = c.New
	}
	return texts
}

func movedTo(line int, f finding.Finding) finding.Finding {
	f.Range.EndLine += line - f.Range.StartLine
	f.Range.StartLine = line
	return f
}
