package cli

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/config"
	"shadowlens/internal/patch"
	"shadowlens/internal/project"
)

// sieve keeps, of a repository's diff, what a validation can take. Nobody chose that diff's files for it,
// so one that would be refused in a proposed patch is passed over, and named.
type sieve struct {
	checkout

	config     config.Config
	files      project.FileTypes
	passedOver []string
}

// reading is one way to take a diff. It has a result already if it leaves nothing to check.
type reading struct {
	request api.Request
	result  *api.Result
}

// sift narrows the applied patch of a request. Where its paths are in doubt there are several readings, and all must pass.
func (a *app) sift(request api.Request) ([]reading, error) {
	place, ok := a.findCheckout(request.Root)
	if _, err := config.ParseMode(request.Mode); !ok || err != nil && request.Mode != "" {
		return []reading{{request: request}}, nil // the validation refuses the request, and says why
	}
	s := sieve{checkout: place, config: a.settings, files: a.Core.Files()}
	if project, err := (project.Project{Root: fspath.Abs(s.root), Config: s.config}).ReadTarget("pyproject.toml"); err == nil {
		s.config, _ = s.config.WithProject(project.Content) // a fault in it is the validation's to report
	}
	preamble, files := splitDiff(*request.Patch)
	if len(files) == 0 && strings.TrimSpace(preamble) != "" {
		return []reading{{request: request}}, nil // it is not git's, and goes as it is
	}
	if !strings.Contains(preamble, "\n@@") {
		preamble = ""
	}
	origins := s.origins(files)
	var toCheck, empty []reading
	for _, origin := range origins {
		r, err := s.read(request, preamble, files, origin, origins)
		switch {
		case err != nil:
			return nil, err
		case r.result == nil:
			toCheck = append(toCheck, r)
		default:
			empty = append(empty, r)
		}
	}
	return append(toCheck, empty...), nil
}

// read takes a diff's paths to start at origin, which is one of the possible origins.
func (s *sieve) read(request api.Request, preamble string, files []fileDiff, origin string, origins []string) (reading, error) {
	s.passedOver = nil
	var kept strings.Builder
	kept.WriteString(preamble)
	for _, file := range files {
		isGone := func(origin string) bool { return !exists(s.top, origin+file.oldPath) }
		if file.deletes() && !isGone(origin) && slices.ContainsFunc(origins, isGone) {
			s.passedOver = append(s.passedOver, origin+file.oldPath+" (still on disk)")
			continue
		}
		diff, err := s.keep(file.from(origin))
		if err != nil {
			return reading{}, err
		}
		kept.WriteString(diff)
	}
	request.Patch, request.Notes = new(kept.String()), slices.Concat(request.Notes, s.notes())
	if kept.Len() > 0 {
		if len(origins) > 1 {
			request.Notes = append(request.Notes, api.Note{Code: "paths_in_doubt", Text: "the disk does not show where the diff's paths start, " +
				"so each possibility must pass; this answer starts them at " + filepath.Join(s.top, origin)})
		}
		return reading{request: request}, nil
	}

	result := api.NewResult(request)
	result.Root = s.root
	result.Effect = &api.Effect{Scope: api.ScopeChangedFiles}
	return reading{request: request, result: result.Finish(s.config)}, nil
}

// keep returns what a validation should see of one file's diff.
func (s *sieve) keep(d fileDiff) (string, error) {
	if !filepath.IsLocal(d.oldPath) || !filepath.IsLocal(d.newPath) {
		return d.raw, nil // for the validation to refuse
	}
	oldPath, oldReason := s.admit(d.oldPath)
	newPath, newReason := s.admit(d.newPath)
	switch kind := d.opaque(); {
	case kind == binaryFile && newReason == "" && s.files.IsSource(newPath):
		return "", refuse("the diff shows %s as binary, so it cannot be checked; use `git diff --text`", d.newPath)
	case kind != "":
		newReason = kind
	case oldReason == "" && newReason == "" && s.prefix == "":
		return d.raw, nil
	case oldReason == "" && newReason == "":
		return d.renamed(oldPath, newPath), nil
	case newReason == "": // it came into the workspace
		content, err := s.moved(d)
		return wholeFile(newPath, content, true), err
	case oldReason == "" && d.field("rename from ") != "": // it left, which breaks its importers
		content, err := s.moved(d)
		return wholeFile(oldPath, d.undo(content), false), err
	}
	s.passedOver = append(s.passedOver, d.newPath+" ("+newReason+")")
	return "", nil
}

// admit returns a path from the root, or the reason for passing it over.
func (s *sieve) admit(name string) (rel, reason string) {
	rel, inside := strings.CutPrefix(name, s.prefix)
	if !inside {
		return "", "outside the root"
	}
	// A source with other hard links is one that the checkers read, so its refusal stands.
	if refusal, ok := errors.AsType[*patch.PathError]((project.Project{Root: fspath.Abs(s.root), Config: s.config}).CheckTarget(fspath.Rel(rel))); ok &&
		(!s.files.IsSource(rel) || !refusal.HardLinked) {
		return "", refusal.Reason
	}
	info, err := os.Lstat(filepath.Join(s.root, rel))
	if err == nil && info.Size() > int64(s.config.MaxChangedFileBytes) && !s.files.IsSource(rel) && !s.files.IsLock(path.Base(rel)) {
		return "", "over max_changed_file_bytes"
	}
	return rel, ""
}

// moved reads a file that was moved across the workspace's edge.
func (s *sieve) moved(d fileDiff) (string, error) {
	if !s.config.IsSecret(path.Base(d.newPath)) {
		if file, err := (project.Project{Root: fspath.Abs(s.top), Config: s.config}).ReadTarget(fspath.Rel(d.newPath)); err == nil {
			return string(file.Content), nil
		}
	}
	return "", refuse("%s was moved to %s, which cannot be read; use `git diff --no-renames`", d.oldPath, d.newPath)
}

func (s *sieve) notes() []api.Note {
	const mostNamed = 20
	if len(s.passedOver) == 0 {
		return nil
	}
	note := strings.Join(s.passedOver[:min(len(s.passedOver), mostNamed)], ", ")
	if more := len(s.passedOver) - mostNamed; more > 0 {
		note += fmt.Sprintf(" and %d more", more)
	}
	return []api.Note{{Code: "passed_over", Text: note}}
}
