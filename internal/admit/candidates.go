package admit

import (
	"cmp"
	"crypto/sha1"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/config"
	"shadowlens/internal/patch"
	"shadowlens/internal/project"
)

// Candidate is one way to read a patch. It has its Result already if it leaves nothing to check.
type Candidate struct {
	Request api.Request
	Result  *api.Result
}

// Candidates returns the requests that must all pass for a patch to pass, those that need a check first.
//
// There are several only for git's diff of a repository that holds it already, and only if the start of its paths is in doubt.
// A diff does not say whether git was given --relative: run in api/, a deleted "lib.py" may be lib.py or api/lib.py.
// The error is a refusal of the whole diff.
func Candidates(req api.Request, files project.FileTypes) ([]Candidate, error) {
	asGiven := []Candidate{{Request: req}}
	root, rootErr := project.Locate(req.Root, req.Caller.Dir, req.Caller.Environ)
	_, modeErr := config.ParseMode(cmp.Or(req.Mode, string(config.Standard)))
	if !req.AlreadyApplied || req.Patch == nil || rootErr != nil || modeErr != nil || !patch.IsRepositoryDiff(*req.Patch) {
		return asGiven, nil //nolint:nilerr // the validation refuses a bad request, and says why
	}
	// The validation also reports a fault in the settings.
	settings, _ := config.FromEnviron(req.Caller.Environ)
	opened, _ := project.Open(root, settings, files)
	repo := newRepository(opened)

	origins := []fspath.Rel{""}
	for _, dir := range []fspath.Abs{root, osutil.RealPath(req.Caller.Dir)} {
		if rel, below := repo.top.Rel(dir); below {
			origins = append(origins, rel)
		}
	}
	origins = lists.Union(origins)
	draft, err := repo.parse(*req.Patch, origins)
	if err != nil {
		asGiven[0].Request.DiffOrigins = origins
		return asGiven, nil //nolint:nilerr // as above
	}
	origins = likeliest(origins, draft, repo.holdsResult)
	origins = likeliest(origins, draft, func(origin fspath.Rel, s *patch.Section) bool { return repo.holds(origin, s.NewPath) })

	var toCheck, empty []Candidate
	for i, origin := range origins {
		req.DiffOrigins = slices.Concat([]fspath.Rel{origin}, origins[:i], origins[i+1:])
		result := api.NewResult(req)
		kept, err := repo.filter(draft, req.DiffOrigins, &result)
		if err != nil {
			return nil, err
		}
		if kept.Size() > 0 || len(kept.Sections()) > 0 {
			toCheck = append(toCheck, Candidate{Request: req})
			continue
		}
		empty = append(empty, repo.emptyCandidate(req, result))
	}
	return append(toCheck, empty...), nil
}

// emptyCandidate finishes the result of a request that leaves nothing to check.
func (r repository) emptyCandidate(req api.Request, result api.Result) Candidate {
	result.Root = r.Root.OS()
	result.Effect = &api.Effect{Scope: api.ScopeChangedFiles}
	return Candidate{Request: req, Result: result.Finish(r.Config)}
}

// likeliest rules out each origin that fits only some of the files that another fits. A deleted file fits none.
func likeliest(origins []fspath.Rel, draft *patch.Draft, fits func(fspath.Rel, *patch.Section) bool) []fspath.Rel {
	fitsMore := func(one, other fspath.Rel) bool {
		return slices.ContainsFunc(draft.Sections(), func(s *patch.Section) bool {
			return s.NewPath != "" && canMove(s) && fits(one, s) && !fits(other, s)
		})
	}
	return lists.Filter(origins, func(origin fspath.Rel) bool {
		beats := func(rival fspath.Rel) bool {
			return rival != origin && fitsMore(rival, origin) && !fitsMore(origin, rival)
		}
		return !slices.ContainsFunc(origins, beats)
	})
}

// holds reports whether a file exists under origin.
func (r repository) holds(origin fspath.Rel, name string) bool {
	return osutil.Exists(r.top.Join(origin).Join(fspath.Rel(name)))
}

// holdsResult reports whether the section's file under origin has the hash that the diff ends with.
func (r repository) holdsResult(origin fspath.Rel, s *patch.Section) bool {
	dir := project.Project{Root: r.top.Join(origin), Config: r.Config}
	rel := fspath.Rel(s.NewPath)
	if s.NewHash == "" || dir.CheckTarget(rel) != nil {
		return false
	}
	file, err := dir.ReadTarget(rel)
	sum := sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(file.Content), file.Content)) //nolint:gosec // as git does
	return err == nil && strings.HasPrefix(hex.EncodeToString(sum[:]), s.NewHash)
}
