package admit

import (
	"path"
	"slices"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/patch"
	"shadowlens/internal/project"
)

// Place gives a request that names no root the project that holds its files. Its relative paths keep their meaning.
// With a base, which may be nil, the patch goes on top of that proposal.
//
// The error is an *api.Failure. A fault in the patch or the root is left for the validation to report.
func (s Surroundings) Place(req api.Request, base *api.Proposal) (api.Request, error) {
	if req.Root != "" {
		return onBaseInNamedRoot(req, base)
	}
	origin, files := s.filesOf(req)
	var roots []fspath.Abs
	if base != nil {
		roots = append(roots, base.Root)
	}
	for _, file := range files {
		roots = append(roots, s.RootOf(file))
	}
	if len(roots) == 0 {
		roots = append(roots, s.own)
	}
	root, outlier := s.commonRoot(roots)
	switch {
	case root != "":
	case base != nil:
		return req, baseIsElsewhere(base, outlier)
	case !slices.ContainsFunc(roots, func(other fspath.Abs) bool { return !s.dir.Contains(other) }):
		root = s.dir
	default:
		return req, api.Failf(api.BadArgument,
			"The patch has files in %s and in %s, and no project holds both. Send one patch for each.", roots[0], outlier)
	}
	if root != s.dir {
		req.Root = root.OS()
	}
	if root != origin {
		req.Origin = origin
	}
	if base != nil {
		req.Base, _ = Restate(base.Changes, base.Root, root)
	}
	return req, nil
}

func onBaseInNamedRoot(req api.Request, base *api.Proposal) (api.Request, error) {
	root, err := project.Locate(req.Root, req.Caller.Dir, req.Caller.Environ)
	if base == nil || err != nil {
		return req, nil //nolint:nilerr // the validation refuses the root, and says why
	}
	if !root.Contains(base.Root) || !inOneCheckout(root, base.Root) {
		return req, baseIsElsewhere(base, root)
	}
	req.Base, _ = Restate(base.Changes, base.Root, root)
	return req, nil
}

func baseIsElsewhere(base *api.Proposal, root fspath.Abs) error {
	return api.Failf(api.BadArgument,
		"base_proposal_id names a proposal for %s, and this patch is for %s. Send it without a base.", base.Root, root)
}

// commonRoot returns the nearest workspace that holds all the roots or, if there is none, a root that lies apart from the first.
func (s Surroundings) commonRoot(roots []fspath.Abs) (common, outlier fspath.Abs) {
	holders := func(root fspath.Abs) []fspath.Abs { return append([]fspath.Abs{root}, s.Around(root)...) }
	candidates := holders(roots[0])
	for _, root := range slices.Compact(roots)[1:] {
		others := holders(root)
		candidates = slices.DeleteFunc(candidates, func(candidate fspath.Abs) bool { return !slices.Contains(others, candidate) })
		if len(candidates) == 0 {
			return "", root
		}
	}
	return candidates[0], ""
}

// filesOf returns the directory at which a request's relative paths start, and the files that it names.
// A relative path never leads out of the caller's checkout, so one that tries to has no say in the choice of a root.
func (s Surroundings) filesOf(req api.Request) (origin fspath.Abs, files []fspath.Abs) {
	origin = s.dir
	names := slices.Clone(req.ChangedFiles)
	if draft := s.parseAsWritten(req); draft != nil {
		origin = s.originOf(draft, req.AlreadyApplied)
		names = slices.Concat(names, draft.Targets(), draft.Sources())
	}
	top, _ := project.RepositoryTop(s.dir)
	for _, name := range names[:min(len(names), s.settings.MaxChangedFiles)] {
		file := origin.Resolve(name)
		switch {
		case path.IsAbs(name):
			files = append(files, s.realFile(file))
		case s.own.Contains(file) || top.Contains(file):
			files = append(files, file)
		}
	}
	return origin, files
}

// parseAsWritten returns the request's patch with its paths as they were written, or nil if it has none that can be read.
func (s Surroundings) parseAsWritten(req api.Request) (draft *patch.Draft) {
	options := patch.Options{RootName: s.dir.Base(), Exists: func(rel string) bool { return osutil.Exists(s.dir.Resolve(rel)) }}
	if len(req.Edits) > 0 {
		draft, _ = patch.FromEdits(req.Edits, options)
	} else if req.Patch != nil && len(*req.Patch) <= s.settings.MaxPatchBytes {
		draft, _ = patch.Parse(*req.Patch, options)
	}
	return draft
}

// originOf allows for git, which starts its paths at the repository's top wherever it runs.
// That reading is taken only if the caller's directory has none of the files.
func (s Surroundings) originOf(draft *patch.Draft, applied bool) fspath.Abs {
	holdsAny := func(dir fspath.Abs) bool {
		return slices.ContainsFunc(draft.Sections(), func(section *patch.Section) bool {
			onDisk := section.OldPath
			if applied {
				onDisk = section.NewPath
			}
			return onDisk != "" && osutil.Exists(dir.Resolve(onDisk))
		})
	}
	isFromGit := !slices.ContainsFunc(draft.Sections(), func(section *patch.Section) bool { return !canMove(section) })
	if top, found := project.GitTop(s.dir); found && isFromGit && !holdsAny(s.dir) && holdsAny(top) {
		return top
	}
	return s.dir
}

// realFile resolves the symlinks in a file's directory. Those within the caller's own project stay, to be refused.
func (s Surroundings) realFile(file fspath.Abs) fspath.Abs {
	if rel := relativeTo(s.own, string(file)); !path.IsAbs(rel) {
		return s.own.Resolve(rel)
	}
	return osutil.RealPath(file.Dir()).Resolve(file.Base())
}
