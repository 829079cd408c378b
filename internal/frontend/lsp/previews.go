package lsp

import (
	"os"
	"path/filepath"
	"slices"
	"sync"

	"go.lsp.dev/protocol"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/rundir"
	"shadowlens/internal/frontend/lsp/overlay"
	"shadowlens/internal/patch"
)

// previews keeps the read-only files that plain editors are shown, and is the source of what shows in them.
type previews struct {
	runtimeDir string

	mu      sync.Mutex // guards scratch and files
	scratch *rundir.Scratch
	files   []writtenPreview
}

// writtenPreview is alone in its directory, so that it can keep its base name.
type writtenPreview struct {
	path     string
	proposal *overlay.Proposal
	file     *overlay.File
}

// write returns the path of a file's preview: its patched content or, for a deletion, the diff.
func (ps *previews) write(p *overlay.Proposal, file *overlay.File) (string, error) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	if i := slices.IndexFunc(ps.files, func(w writtenPreview) bool { return w.file == file }); i >= 0 {
		return ps.files[i].path, nil
	}
	if ps.scratch == nil {
		scratch, err := rundir.NewScratch(fspath.Abs(ps.runtimeDir), "preview")
		if err != nil {
			return "", err
		}
		ps.scratch = scratch
	}
	dir, err := os.MkdirTemp(ps.scratch.Dir.OS(), "proposed-")
	if err != nil {
		return "", err
	}
	path, content := filepath.Join(dir, filepath.Base(file.Path)), file.Content
	if file.Status == overlay.Deleted {
		path = filepath.Join(dir, "deletion.diff")
		content = []byte(patch.Diff([]patch.Change{{OldPath: fspath.Rel(file.Path), Old: []byte(file.Original.String())}}))
	}
	if err := os.WriteFile(path, content, 0o400); err != nil {
		return "", err
	}
	ps.files = append(ps.files, writtenPreview{path, p, file})
	return path, nil
}

// prune removes the previews of proposals that have ended. It looks under the lock, so that its view is not older than a preview.
func (ps *previews) prune(look func() *view) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	live := look().proposals
	ps.files = slices.DeleteFunc(ps.files, func(w writtenPreview) bool {
		return !slices.Contains(live, w.proposal) && os.RemoveAll(filepath.Dir(w.path)) == nil
	})
}

func (ps *previews) close() error {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	if ps.scratch == nil {
		return nil
	}
	return ps.scratch.Remove()
}

// shown lists the previews of the view's proposals.
func (ps *previews) shown(v *view) []writtenPreview {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(ps.files), func(w writtenPreview) bool { return !slices.Contains(v.proposals, w.proposal) })
}

func (ps *previews) diagnose(v *view, add func(document, protocol.Diagnostic)) {
	for _, w := range ps.shown(v) {
		doc := v.document(w.path, "")
		for _, d := range v.patchedDiagnostics(w.file) {
			add(doc, d)
		}
	}
}

func (ps *previews) lenses(v *view, doc document) []protocol.CodeLens {
	for _, w := range ps.shown(v) {
		if w.path == doc.path {
			lenses := v.proposalLenses(w.proposal, w.file.Path, w.file.FirstChange().Line)
			return slices.DeleteFunc(lenses, func(l protocol.CodeLens) bool { return l.Command.Command == commandPreview })
		}
	}
	return nil
}

func (ps *previews) actions(v *view, doc document) []protocol.Command {
	for _, w := range ps.shown(v) {
		if w.path == doc.path {
			return v.proposalActions(w.proposal, w.file.Path)
		}
	}
	return nil
}

// lensKey never changes: a preview has its lenses before it opens, and they end with the proposal.
func (*previews) lensKey(*view) string { return "" }

func (*previews) commands(s *server) map[string]commandHandler {
	return map[string]commandHandler{commandPreview: s.preview}
}
