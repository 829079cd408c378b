package lsp

import (
	"os"
	"slices"
	"sync"

	"go.lsp.dev/protocol"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/base/rundir"
	"shadowlens/internal/frontend/lsp/overlay"
	"shadowlens/internal/patch"
)

// previewFiles keeps the read-only files that an editor without our extension opens. It is safe for concurrent use.
type previewFiles struct {
	runtimeDir fspath.Abs

	mu      sync.Mutex // guards scratch and files
	scratch *rundir.Scratch
	files   []writtenPreview
}

// writtenPreview is alone in its directory, so that it can keep its base name.
type writtenPreview struct {
	path     fspath.Abs
	proposal *overlay.Proposal
	file     *overlay.File
}

// write returns the path of a file's preview: its patched content or, for a deletion, the diff.
func (ps *previewFiles) write(p *overlay.Proposal, file *overlay.File) (fspath.Abs, error) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	if i := slices.IndexFunc(ps.files, func(w writtenPreview) bool { return w.file == file }); i >= 0 {
		return ps.files[i].path, nil
	}
	if err := ps.open(); err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(ps.scratch.Dir.OS(), "proposed-")
	if err != nil {
		return "", err
	}
	path := fspath.FromOS(dir).Child(file.Path.Base())
	content := file.Content
	if file.Status == overlay.Deleted {
		path = path.Dir().Child("deletion.diff")
		content = []byte(patch.Diff([]patch.Change{{OldPath: file.Path, Old: []byte(file.Original.String())}}))
	}
	if err := os.WriteFile(path.OS(), content, 0o400); err != nil {
		return "", err
	}
	ps.files = append(ps.files, writtenPreview{path, p, file})
	return path, nil
}

// writeText returns the path of a file with some text, which lasts as long as the server.
func (ps *previewFiles) writeText(name, content string) (fspath.Abs, error) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	if err := ps.open(); err != nil {
		return "", err
	}
	path := ps.scratch.Dir.Child(name)
	return path, osutil.WriteAtomic(path, []byte(content), 0o400)
}

// open makes the scratch directory on first use. ps.mu is held.
func (ps *previewFiles) open() (err error) {
	if ps.scratch == nil {
		ps.scratch, err = rundir.NewScratch(ps.runtimeDir, "preview")
	}
	return err
}

// prune removes the previews of proposals that have ended.
// It takes the view under the lock, since an older view might lack the proposal of a preview that was just written.
func (ps *previewFiles) prune(newView func() *view) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	live := newView().proposals
	ps.files = slices.DeleteFunc(ps.files, func(w writtenPreview) bool {
		return !slices.Contains(live, w.proposal) && os.RemoveAll(w.path.Dir().OS()) == nil
	})
}

func (ps *previewFiles) close() error {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	if ps.scratch == nil {
		return nil
	}
	return ps.scratch.Remove()
}

// livePreviews lists the previews of the view's proposals.
func (v *view) livePreviews() []writtenPreview {
	v.previews.mu.Lock()
	defer v.previews.mu.Unlock()
	return lists.Filter(v.previews.files, func(w writtenPreview) bool { return slices.Contains(v.proposals, w.proposal) })
}

func (v *view) previewDiagnostics(add addDiagnostic) {
	for _, w := range v.livePreviews() {
		doc := v.document(w.path)
		for _, d := range v.patchedDiagnostics(w.proposal, w.file) {
			add(doc, d)
		}
	}
}

func (v *view) previewLenses(doc document) []protocol.CodeLens {
	for _, w := range v.livePreviews() {
		if w.path == doc.path {
			lenses := v.lensesFor(w.proposal, w.file.Path, w.file.FirstChange().Line)
			return slices.DeleteFunc(lenses, func(l protocol.CodeLens) bool { return l.Command.Command == commandPreview })
		}
	}
	return nil
}

func (v *view) previewActions(doc document) []protocol.Command {
	for _, w := range v.livePreviews() {
		if w.path == doc.path {
			return v.actionsFor(w.proposal, w.file.Path)
		}
	}
	return nil
}
