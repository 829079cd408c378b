package engine

import (
	"context"
	"strings"
	"time"

	"shadowlens/internal/admit"
	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/redact"
	"shadowlens/internal/base/text"
	"shadowlens/internal/check"
	"shadowlens/internal/finding"
	"shadowlens/internal/patch"
	"shadowlens/internal/vfs"
)

// maxSourceLineBytes bounds all the source lines of one result. A generated module can have very long ones.
const maxSourceLineBytes = 4 << 20

// toolLookupTime bounds the search for the tools that a result lists.
const toolLookupTime = 10 * time.Second

// task is an admitted request on its way to an answer.
type task struct {
	*admit.Task
	env     check.Env
	author  api.Author
	started time.Time
	// changes are the patch's, with each deletion and creation that amount to a rename joined. newJob sets them.
	changes []patch.Change
}

// proposes reports whether the task's patch becomes a proposal, if its check completes.
func (t *task) proposes() bool { return t.Patch != nil && !t.Result.AlreadyApplied }

// finish returns the answer to a task that has ended.
func (t *task) finish(ctx context.Context) *api.Result {
	// A deadline that ended the check must not make the tools look absent.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), toolLookupTime)
	defer cancel()
	t.Result.Tools = t.env.Tools.Available(ctx)
	t.Result.Audit.PermissionDecisions = append(t.Result.Audit.PermissionDecisions, t.env.Tools.Decisions()...)
	t.Result.Duration = time.Since(t.started)
	return t.Result.Finish(t.Config)
}

// sourceLines returns, by id, the redacted line of the patched workspace on which each finding starts.
func (t *task) sourceLines(patched *vfs.Snapshot, findings []finding.Finding) map[string]string {
	redactor := redact.New(t.Config.RedactionLiterals())
	room := maxSourceLineBytes
	lines := map[string]string{}
	byFile := map[fspath.Rel][]string{}
	for _, f := range findings {
		if _, ok := byFile[f.File]; !ok {
			source := text.Source([]byte(patched.Tree().Content(t.Root.Join(f.File))))
			byFile[f.File] = text.PythonLines(strings.TrimPrefix(source, text.BOM))
		}
		fileLines, i := byFile[f.File], f.Range.StartLine-1
		if i >= 0 && i < len(fileLines) && len(fileLines[i]) <= room {
			room -= len(fileLines[i])
			lines[f.ID], _ = redactor.Redact(strings.TrimRight(fileLines[i], "\r\n"))
		}
	}
	return lines
}

// proposal describes a checked patch for the editors.
func (t *task) proposal(patched *vfs.Snapshot, result *api.Result) *api.Proposal {
	effect := result.Effect
	p := &api.Proposal{
		ID: effect.ProposalID, Author: t.author, Root: t.Root, Made: time.Now(), Changes: t.Patch.Changes,
		Decision: result.Decision(), Mode: result.Mode, FilesChecked: effect.FilesChecked,
		Introduced: effect.Introduced, Fixed: effect.Fixed, Suppressions: effect.Suppressions,
		Sources: map[fspath.Rel][]byte{},
	}
	held := map[fspath.Rel]bool{}
	for _, change := range p.Changes {
		held[change.NewPath] = true
	}
	for _, f := range effect.Introduced {
		if held[f.File] {
			continue
		}
		held[f.File] = true
		if content, err := patched.Read(t.Root.Join(f.File)); err == nil {
			p.Sources[f.File] = content
		}
	}
	return p
}
