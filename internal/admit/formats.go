package admit

import (
	"cmp"
	"errors"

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
