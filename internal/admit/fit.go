package admit

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/redact"
	"shadowlens/internal/config"
	"shadowlens/internal/patch"
	"shadowlens/internal/project"
)

// Fit applies a request's patch or edits in memory, under the rules of a validation.
// It returns the workspace's real path and the changes, or a redacted *api.Failure.
func Fit(req api.Request, files project.FileTypes) (fspath.Abs, []patch.Change, error) {
	if !req.HasPatch() {
		req.Edits = []patch.Edit{}
	}
	task := Rules{RuntimeDir: config.RuntimeDir(req.Caller.Environ), Files: files}.Admit(req)
	if task.Refused() {
		task.Result.Failure.Detail = redact.Printable(task.Result.Failure.Detail)
		return "", nil, task.Result.Finish(task.Config).Failure
	}
	return task.Root, task.Patch.Changes, nil
}

// fit applies a draft in the direction that was asked for. If it fits only in the other, the error says so.
func (t *Task) fit(draft *patch.Draft) (*patch.Patch, error) {
	read := t.reader(draft)
	asked, other := draft.Apply, draft.Revert
	hint := "the patch fits only in reverse; if it is on disk already, set already_applied"
	if t.Result.AlreadyApplied {
		asked, other = other, asked
		hint = "the patch fits only as a new one; if it is not on disk yet, leave out already_applied"
	}
	fitted, err := asked(read)
	if grown, ok := errors.AsType[*patch.SizeError](err); ok {
		return nil, t.Config.FileTooLarge(grown.Path)
	}
	if misfit, ok := errors.AsType[*patch.Error](err); ok {
		if _, err := other(read); err == nil {
			// The hint goes first, since the reason may quote long lines and be cut.
			return nil, &patch.Error{File: misfit.File, Hunk: misfit.Hunk, Reason: hint + ". Otherwise: " + misfit.Reason}
		}
	}
	if err != nil {
		return nil, err
	}
	for _, change := range fitted.Changes {
		if max(len(change.Old), len(change.New)) > t.Config.MaxChangedFileBytes {
			return nil, t.Config.FileTooLarge(string(change.Path()))
		}
	}
	return fitted, nil
}

// readWithout reads a target as it was before the changes that neither side is to have.
func (t *Task) readWithout(rel fspath.Rel) (patch.Original, error) {
	fromTop, _ := fspath.Top.Rel(t.Root.Join(rel))
	i := slices.IndexFunc(t.Without, func(c patch.Change) bool { return c.Path() == fromTop })
	switch {
	case i < 0:
		return t.ReadTarget(rel)
	case t.Without[i].OldPath == "":
		return patch.Original{}, fs.ErrNotExist
	}
	return patch.Original{Content: t.Without[i].Old, Executable: t.Without[i].OldExecutable}, nil
}

// reader returns the function through which a draft reads its files.
func (t *Task) reader(draft *patch.Draft) func(string) (patch.Original, error) {
	colliding := patch.CaseCollisions(draft.Targets())
	return func(rel string) (patch.Original, error) {
		// Where the file system ignores case, both names of a file that is renamed only in case would find it.
		if slices.Contains(colliding, rel) && !isSpeltAsOnDisk(t.Root, rel) {
			return patch.Original{}, fs.ErrNotExist
		}
		return t.readWithout(fspath.Rel(rel))
	}
}

// isSpeltAsOnDisk reports whether each directory on the way to a path lists the next component letter for letter.
func isSpeltAsOnDisk(dir fspath.Abs, rel string) bool {
	for name := range strings.SplitSeq(rel, "/") {
		entries, _ := os.ReadDir(dir.OS()) // A directory that is not there lists nothing.
		if !slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == name }) {
			return false
		}
		dir = dir.Join(fspath.Rel(name))
	}
	return true
}
