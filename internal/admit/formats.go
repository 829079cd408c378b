package admit

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/config"
	"shadowlens/internal/patch"
)

// parse reads the request's patch, in whichever argument it came. An empty argument gives way to the other,
// since some clients fill in every one.
func (t *Task) parse(req api.Request) (*patch.Draft, error) {
	cfg, root, input := t.Config, t.Root.OS(), ""
	if req.Patch != nil {
		input = *req.Patch
	}
	if input != "" && len(req.Edits) > 0 {
		return nil, api.Failf(api.BadArgument, "Give patch_unified_diff or edits, not both.")
	}
	t.Result.PatchBytes = len(input)
	for _, edit := range req.Edits {
		t.Result.PatchBytes += edit.Size()
	}
	if t.Result.PatchBytes > cfg.MaxPatchBytes {
		return nil, &config.LimitError{Subject: "The patch", Key: "max_patch_bytes", Limit: int64(cfg.MaxPatchBytes)}
	}
	options := patch.Options{
		Strict: cfg.StrictPatches, MaxFileBytes: cfg.MaxChangedFileBytes,
		Relative: func(path string) string { return relativeTo(root, path) },
		Exists: func(rel string) bool {
			_, err := os.Lstat(filepath.Join(root, rel))
			return filepath.IsLocal(rel) && err == nil
		},
	}
	if req.Patch != nil && len(req.Edits) == 0 {
		return patch.Parse(input, options)
	}
	draft, err := patch.FromEdits(req.Edits, options)
	if errors.Is(err, patch.ErrBadEdit) {
		return nil, api.Failf(api.BadArgument, "Bad argument: %v.", err)
	}
	return draft, err
}

// relativeTo returns a clean absolute path as seen from the root, or unchanged if it is not inside. Symlinks are followed
// only on the way to the root, so that those within it are still there to be refused.
func relativeTo(root, path string) string {
	if rel, ok := strings.CutPrefix(path, root+"/"); ok {
		return rel
	}
	parts := strings.Split(path, "/")
	for i := 2; i < len(parts) && !slices.Contains(parts[:i], ".."); i++ {
		dir, err := filepath.EvalSymlinks(strings.Join(parts[:i], "/"))
		if err != nil {
			break
		}
		if below, ok := strings.CutPrefix(dir+"/", root+"/"); ok {
			return below + strings.Join(parts[i:], "/")
		}
	}
	return path
}

// fit applies a draft in the direction that was asked for. If it fits only in the other, the error says so.
func (t *Task) fit(draft *patch.Draft) (*patch.Patch, error) {
	cfg := t.Config
	read := func(rel string) (patch.Original, error) {
		return t.ReadTarget(fspath.Rel(rel))
	}
	tooLarge := func(path string) error {
		return &config.LimitError{Subject: path, Key: "max_changed_file_bytes", Limit: int64(cfg.MaxChangedFileBytes)}
	}
	asked, other, hint := draft.Apply, draft.Revert, "the patch fits only in reverse; if it is on disk already, set already_applied"
	if t.Result.AlreadyApplied {
		asked, other, hint = other, asked, "the patch fits only as a new one; if it is not on disk yet, leave out already_applied"
	}
	fitted, err := asked(read)
	if grown, ok := errors.AsType[*patch.SizeError](err); ok {
		return nil, tooLarge(grown.Path)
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
		if max(len(change.Old), len(change.New)) > cfg.MaxChangedFileBytes {
			return nil, tooLarge(string(change.Path()))
		}
	}
	return fitted, nil
}
