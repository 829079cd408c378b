package admit

import (
	"cmp"
	"path"
	"slices"
	"strings"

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
	root, stray := s.commonRoot(roots)
	switch {
	case root != "":
	case base != nil:
		return req, foreign(base, stray)
	case !slices.ContainsFunc(roots, func(other fspath.Abs) bool { return !s.dir.Contains(other) }):
		root = s.dir
	default:
		return req, api.Failf(api.BadArgument, "The patch has files in %s and in %s, and no project holds both. Send one patch for each.", roots[0], stray)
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
		return req, foreign(base, root)
	}
	req.Base, _ = Restate(base.Changes, base.Root, root)
	return req, nil
}

func foreign(base *api.Proposal, root fspath.Abs) error {
	return api.Failf(api.BadArgument, "base_proposal_id names a proposal for %s, and this patch is for %s. Send it without a base.", base.Root, root)
}

// commonRoot returns the nearest workspace that holds all the roots or, if there is none, a root that lies apart from the first.
func (s Surroundings) commonRoot(roots []fspath.Abs) (common, stray fspath.Abs) {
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
	if draft := s.peek(req); draft != nil {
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

// peek returns the request's patch with its paths as they were written, or nil if it has none that can be read.
func (s Surroundings) peek(req api.Request) (draft *patch.Draft) {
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
	isGits := !slices.ContainsFunc(draft.Sections(), func(section *patch.Section) bool { return !canMove(section) })
	if top, found := project.GitTop(s.dir); found && isGits && !holdsAny(s.dir) && holdsAny(top) {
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

// fromOrigin turns a path that starts at the real directory origin into one from the root.
// It cleans only a leading "..", and leaves in a form that is refused any path that does not end up in the root.
func fromOrigin(root, origin fspath.Abs, name string) string {
	if origin == "" || path.IsAbs(name) {
		return name
	}
	dir, rest := origin, patch.Clean(name)
	for strings.HasPrefix(rest, "../") {
		dir = dir.Dir()
		rest = strings.TrimPrefix(rest, "../")
	}
	whole := string(dir) + "/" + rest
	if rel, inside := strings.CutPrefix(whole, string(root)+"/"); inside {
		return rel
	}
	if dir != origin {
		return name
	}
	return whole
}

// Restate returns changes in one root as another root sees them, and the rest by paths from the top of the file system.
// A file that moves across the edge is deleted on one side and created on the other.
func Restate(changes []patch.Change, from, to fspath.Abs) (inside, outside []patch.Change) {
	holds := func(rel fspath.Rel) bool { return to.Contains(from.Join(rel)) }
	add := func(c patch.Change) {
		start, list := fspath.Top, &outside
		if holds(c.Path()) {
			start, list = to, &inside
		}
		for _, rel := range []*fspath.Rel{&c.OldPath, &c.NewPath} {
			if *rel != "" {
				*rel, _ = start.Rel(from.Join(*rel))
			}
		}
		*list = append(*list, c)
	}
	for _, c := range changes {
		if holds(cmp.Or(c.OldPath, c.NewPath)) == holds(c.Path()) {
			add(c)
			continue
		}
		if !c.Copy {
			add(c.Deletion())
		}
		add(c.Creation())
	}
	return inside, outside
}
