package around

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/google/uuid"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/finding"
	"shadowlens/internal/frontend/judge"
	"shadowlens/internal/patch"
)

// merger adds the answers of other workspaces to the result for root.
type merger struct {
	root   fspath.Abs
	result *api.Result
	ids    finding.IDs
	// changed is set once the result says something that its proposal does not.
	changed bool
}

// addInner takes all that a project within the workspace says of its own files.
func (m *merger) addInner(inner fspath.Abs, answer *api.Result) {
	name := string(m.fromRoot(inner))
	if failure := answer.Unanswered(); failure != nil && m.result.Failure == nil {
		m.result.Failure = &api.Failure{Code: failure.Code, Detail: "In " + name + ": " + failure.Detail, Remedy: failure.Remedy}
		m.changed = true
	}
	for _, note := range answer.Notes {
		m.addNote(inner, note)
	}
	for _, gap := range answer.NotChecked {
		if gap.File != "" {
			gap.File = m.fromRoot(inner.Join(gap.File))
		}
		if !slices.Contains(m.result.NotChecked, gap) {
			m.result.NotChecked = append(m.result.NotChecked, gap)
		}
	}
	if answer.Effect != nil {
		m.result.Effect.NoneCovered = m.result.Effect.NoneCovered && answer.Effect.NoneCovered
		m.addFindings(inner, answer, func(finding.Finding) bool { return true })
	}
}

// addOuter takes what a project around the workspace finds outside the directories of beyond, and reports whether it finished.
func (m *merger) addOuter(outer fspath.Abs, beyond []fspath.Rel, answer *api.Result) bool {
	handedOver := m.handOverImports(answer)
	m.addCallers(outer, answer, func(f finding.Finding) bool {
		file := outer.Join(f.File)
		isJudged := slices.ContainsFunc(beyond, func(rel fspath.Rel) bool { return outer.Join(rel).Contains(file) })
		return !isJudged || handedOver[file]
	})
	return answer.Unanswered() == nil
}

// addCallers takes the wanted findings of a project that only uses the patched code, and says where it may have missed some.
func (m *merger) addCallers(other fspath.Abs, answer *api.Result, wanted func(finding.Finding) bool) {
	if failure := answer.Unanswered(); failure != nil {
		m.addGap(other, "callers in this project may be broken; "+failure.Detail)
	}
	for _, note := range answer.Notes {
		if note.Code == api.NoteUnresolvedImporter || note.Code == api.NoteNarrowed {
			m.addNote(other, note)
		}
	}
	if answer.Effect != nil {
		m.addFindings(other, answer, wanted)
	}
}

func (m *merger) addNote(other fspath.Abs, note api.Note) {
	m.result.Notes = append(m.result.Notes, api.Notef(note.Code, "in %s: %s", m.fromRoot(other), note.Text))
}

func (m *merger) addGap(other fspath.Abs, reason string) {
	m.result.NotChecked = append(m.result.NotChecked, api.Gap{File: m.fromRoot(other), Reason: reason})
	m.changed = true
}

// handOverImports drops the findings about imports that may mean code around the workspace, and returns their files.
// The outer answer judges those files instead, provided that it has checked all types.
func (m *merger) handOverImports(outer *api.Result) map[fspath.Abs]bool {
	if !judge.ChecksAllTypes(outer) {
		return nil
	}
	files := map[fspath.Abs]bool{}
	for _, file := range judge.HandOverImports(m.result) {
		files[m.root.Join(file)] = true
		m.changed = true
	}
	m.result.Effect.OuterImports = nil
	return files
}

// addFindings adds the wanted findings of another workspace's answer, unless the result has them already.
func (m *merger) addFindings(other fspath.Abs, answer *api.Result, wanted func(finding.Finding) bool) {
	type problem struct {
		file    fspath.Rel
		at      finding.Range
		message string
		blocks  bool
	}
	effect := m.result.Effect
	known := map[problem]bool{}
	for _, f := range effect.Introduced {
		known[problem{f.File, f.Range, f.Message, f.Blocks()}] = true
	}
	lines := map[string]string{}
	maps.Copy(lines, effect.SourceLines)
	introduced := slices.Clone(effect.Introduced) // the proposal may share the list
	for _, f := range answer.Effect.Introduced {
		file := m.fromRoot(other.Join(f.File))
		if !wanted(f) || known[problem{file, f.Range, f.Message, f.Blocks()}] {
			continue
		}
		id := m.ids.Next("o", f.ID)
		lines[id] = answer.Effect.SourceLines[f.ID]
		f.ID = id
		f.File = file
		introduced = append(introduced, f)
		m.changed = true
	}
	slices.SortFunc(introduced, finding.ByPosition)
	effect.Introduced = introduced
	effect.SourceLines = lines
	effect.FilesChecked = max(effect.FilesChecked, answer.Effect.FilesChecked) // the workspaces overlap
	for _, check := range answer.Checks {
		isListed := slices.ContainsFunc(m.result.Checks, func(listed api.CheckStatus) bool { return listed.Tool == check.Tool })
		if check.Completed && !isListed {
			m.result.Checks = append(m.result.Checks, check)
		}
	}
}

func (m *merger) fromRoot(path fspath.Abs) fspath.Rel { return m.root.RelTo(path) }

// republish replaces the patch's proposal, so that no editor shows a tick which the result has taken back.
func (m *merger) republish(ctx context.Context, service Service) error {
	effect := m.result.Effect
	if !m.changed || effect.ProposalID == "" {
		return nil
	}
	first, err := service.Proposal(ctx, effect.ProposalID)
	if first == nil {
		return err
	}
	p := *first
	p.ID = uuid.NewString()
	p.Made = time.Now()
	p.Basis.Once = true // a recheck of this workspace alone would lose what the others have found
	p.Introduced = effect.Introduced
	p.NotChecked = m.result.NotChecked
	p.Decision = api.RevisePatch
	if m.result.Decision() == api.ApplyPatch {
		p.Decision = api.ApplyPatch
	}
	p.Sources = map[fspath.Rel][]byte{}
	maps.Copy(p.Sources, first.Sources)
	for _, f := range p.Introduced {
		isWritten := slices.ContainsFunc(p.Changes, func(c patch.Change) bool { return c.NewPath == f.File })
		if !isWritten && p.Sources[f.File] == nil {
			p.Sources[f.File], _ = osutil.ReadFile(m.root.Join(f.File)) // an editor marks nothing in a file that is gone
		}
	}
	effect.ProposalID = p.ID
	return service.Publish(ctx, &p)
}
