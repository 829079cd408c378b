package admit

import (
	"errors"
	"slices"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/patch"
)

// putOnBase returns a draft that makes the changes of a proposal first. It refuses a base that no longer fits the disk.
func (t *Task) putOnBase(draft *patch.Draft, changes []patch.Change) (*patch.Draft, error) {
	if len(changes) == 0 {
		return draft, nil
	}
	options := patch.Options{Strict: t.Config.StrictPatches}
	base, err := patch.FromChanges(changes, options)
	if err != nil {
		return nil, err
	}
	if err := t.checkDraft(base); err != nil {
		return nil, err
	}
	read := t.reader(base)
	left, err := patch.Refit(changes, func(rel fspath.Rel) (patch.Original, error) { return read(string(rel)) })
	if misfit, ok := errors.AsType[*patch.Error](err); ok {
		return nil, baseEnded(misfit.File)
	} else if err != nil {
		return nil, err
	} else if len(left) == 0 {
		return nil, baseEnded(string(changes[0].Path()))
	}
	if base, err = patch.FromChanges(left, options); err != nil {
		return nil, err
	}
	return base.Then(draft), nil
}

func baseEnded(changed string) error {
	return api.Failf(api.BadArgument, "The proposal of base_proposal_id has ended, since %s has changed on disk. "+
		"Send what is not written yet, without a base.", changed)
}

func checkBaseArguments(req api.Request) error {
	switch {
	case len(req.Base) == 0:
	case req.AlreadyApplied:
		return api.Failf(api.BadArgument, "Give base_proposal_id or already_applied, not both: a proposal is not on disk.")
	case !req.HasPatch():
		return api.Failf(api.BadArgument, "base_proposal_id needs the edits or the patch_unified_diff that go on top of it.")
	}
	return nil
}

func writes(changes []patch.Change, rel fspath.Rel) bool {
	return slices.ContainsFunc(changes, func(c patch.Change) bool { return c.NewPath == rel })
}
