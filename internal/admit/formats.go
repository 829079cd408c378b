package admit

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/config"
	"shadowlens/internal/patch"
)

// parse reads the request's patch, in whichever argument it came.
// An empty argument gives way to another, since some clients fill in every one.
func (t *Task) parse(req api.Request) (*patch.Draft, error) {
	var input string
	if req.Patch != nil {
		input = *req.Patch
	}
	options := patch.Options{
		Strict: t.Config.StrictPatches, MaxFileBytes: t.Config.MaxChangedFileBytes, RootName: cmp.Or(req.Origin, t.Root).Base(),
		Relative: func(path string) string { return relativeTo(t.Root, path) },
		Exists: func(name string) bool {
			rel := fromOrigin(t.Root, req.Origin, name)
			return osutil.Exists(t.Root.Resolve(rel)) || writes(req.Base, fspath.Rel(rel))
		},
		FromOrigin: func(name string) string { return fromOrigin(t.Root, req.Origin, name) },
	}
	switch {
	case input != "" && len(req.Edits) > 0:
		return nil, api.Failf(api.BadArgument, "Give patch_unified_diff or edits, not both.")
	case len(req.Changes) > 0 && (input != "" || len(req.Edits) > 0):
		return nil, api.Failf(api.BadArgument, "Give changes alone, without a patch or edits.")
	case len(req.Changes) > 0:
		return patch.FromChanges(req.Changes, options)
	case len(req.DiffOrigins) > 0 && len(req.Edits) == 0:
		return t.parseRepository(input, req.DiffOrigins)
	}

	size := len(input)
	for _, edit := range req.Edits {
		size += edit.Size()
	}
	if err := t.setPatchBytes(size); err != nil {
		return nil, err
	}
	if req.Edits == nil || req.Patch != nil && len(req.Edits) == 0 {
		return patch.Parse(input, options)
	}
	draft, err := patch.FromEdits(req.Edits, options)
	if errors.Is(err, patch.ErrBadEdit) {
		return nil, api.Failf(api.BadArgument, "Bad argument: %v.", err)
	}
	return draft, err
}

func (t *Task) parseRepository(input string, origins []fspath.Rel) (*patch.Draft, error) {
	repo := newRepository(t.Project)
	draft, err := repo.parse(input, origins)
	if err != nil {
		return nil, err
	}
	draft, err = repo.filter(draft, origins, &t.Result)
	if err != nil {
		return nil, err
	}
	return draft, t.setPatchBytes(draft.Size())
}

func (t *Task) setPatchBytes(size int) error {
	t.Result.PatchBytes = size
	if limit := t.Config.MaxPatchBytes; size > limit {
		return &config.LimitError{Subject: "The patch", Key: "max_patch_bytes", Limit: int64(limit)}
	}
	return nil
}

// relativeTo returns a clean absolute path as seen from the root, or unchanged if it is not inside. Symlinks are followed
// only on the way to the root, so that those within it are still there to be refused.
func relativeTo(root fspath.Abs, path string) string {
	inside := string(root) + "/"
	if rel, ok := strings.CutPrefix(path, inside); ok {
		return rel
	}
	parts := strings.Split(path, "/")
	for i := 2; i < len(parts) && !slices.Contains(parts[:i], ".."); i++ {
		dir, err := filepath.EvalSymlinks(strings.Join(parts[:i], "/"))
		if err != nil {
			break
		}
		if below, ok := strings.CutPrefix(dir+"/", inside); ok {
			return below + strings.Join(parts[i:], "/")
		}
	}
	return path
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
	twins := patch.Twins(draft.Targets())
	return func(rel string) (patch.Original, error) {
		// Where the file system ignores case, both names of a file that is renamed to its twin would find it.
		if slices.Contains(twins, rel) && !isSpeltAsOnDisk(t.Root, rel) {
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
