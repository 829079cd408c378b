package admit

import (
	"cmp"
	"errors"
	"path"
	"path/filepath"
	"slices"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/base/text"
	"shadowlens/internal/patch"
	"shadowlens/internal/project"
)

// repository is a workspace and the repository around it. Outside any, the workspace is its own top.
//
// Nobody chose the files of a repository's diff for a check.
// A file that would be refused in a proposed patch is therefore passed over, and named in a note.
type repository struct {
	project.Project
	top fspath.Abs
}

func newRepository(p project.Project) repository {
	top, _ := project.GitTop(p.Root)
	return repository{Project: p, top: cmp.Or(top, p.Root)}
}

func (r repository) parse(input string, origins []fspath.Rel) (*patch.Draft, error) {
	if slices.ContainsFunc(origins, func(origin fspath.Rel) bool { return !isLocal(string(origin)) }) {
		return nil, api.Failf(api.UnsafePath, "A diff's paths must start inside the repository.")
	}
	exists := func(name string) bool {
		return slices.ContainsFunc(origins, func(origin fspath.Rel) bool { return r.holds(origin, name) })
	}
	return patch.ParseRepository(input, patch.Options{Strict: r.Config.StrictPatches, Exists: exists})
}

// filter keeps what a validation can take of a diff whose paths start at the first of the origins, with paths from the root.
// It tells the result what it left out.
func (r repository) filter(draft *patch.Draft, origins []fspath.Rel, result *api.Result) (kept *patch.Draft, err error) {
	origin := origins[0]
	var skipped []skippedFile
	kept = draft.Filter(func(s *patch.Section) bool {
		if !canMove(s) {
			return true // it is admitted or refused as any patch is
		}
		isGone := func(origin fspath.Rel) bool { return !r.holds(origin, s.OldPath) }
		deletedElsewhere := s.NewPath == "" && !isGone(origin) && slices.ContainsFunc(origins, isGone)
		s.MapPaths(func(name string) string { return path.Join(string(origin), name) })
		name := s.Path()
		reason := "still on disk"
		if !deletedElsewhere && err == nil {
			reason, err = r.rebase(s)
		}
		if reason != "" {
			skipped = append(skipped, skippedFile{fspath.Rel(name), reason})
		}
		return reason == ""
	})

	gaps, notes := r.describe(skipped)
	result.NotChecked = append(result.NotChecked, gaps...)
	result.Notes = append(result.Notes, notes...)
	if len(origins) > 1 && kept.Size() > 0 {
		result.Notes = append(result.Notes, api.Notef("paths_in_doubt", "the disk does not show where the diff's paths start, "+
			"so each possibility must pass; this answer starts them at %s", r.top.Join(origin)))
	}
	return kept, err
}

// skippedFile is a file that is passed over. Its name starts at the repository's top.
type skippedFile struct {
	name   fspath.Rel
	reason string
}

// These are two of the reasons to pass over a file.
const (
	outsideRoot = "outside the root"
	overLimit   = "over max_changed_file_bytes"
)

// describe returns what a result says of the files that were passed over.
func (r repository) describe(skipped []skippedFile) (gaps []api.Gap, notes []api.Note) {
	if len(skipped) == 0 {
		return nil, nil
	}
	var named []string
	for _, file := range skipped {
		named = append(named, string(file.name)+" ("+file.reason+")")
		shown := fspath.Rel(r.Root.Display(r.top.Join(file.name)))
		gaps = append(gaps, api.Gap{File: shown, Reason: "passed over (" + file.reason + ")", Repeated: true})
	}
	const maxNamed = 20
	return gaps, []api.Note{{Code: api.NotePassedOver, Text: text.Listed(named, maxNamed)}}
}

// canMove reports whether a section is git's own, and has paths that stay below whatever directory they start at.
func canMove(s *patch.Section) bool { return s.FromGit && isLocal(s.OldPath) && isLocal(s.NewPath) }

func isLocal(name string) bool {
	return name == "" || filepath.IsLocal(name) && path.Clean(name) == name
}

// rebase turns a section's paths from the top into paths from the root, or returns the reason to pass over it.
func (r repository) rebase(s *patch.Section) (reason string, err error) {
	oldPath, oldReason := r.inWorkspace(cmp.Or(s.OldPath, s.NewPath))
	newPath, newReason := r.inWorkspace(s.Path())
	switch {
	case s.Opaque == patch.Binary && newReason == "" && r.Files.IsSource(newPath.Base()):
		return "", api.Failf(api.BadArgument, "the diff shows %s as binary, so it cannot be checked; use `git diff --text`", s.Path())
	case s.Opaque != "":
		return s.Opaque, nil
	case oldReason == "" && newReason == "":
		s.MapPaths(func(name string) string { return r.Root.Display(r.top.Join(fspath.Rel(name))) })
		return "", nil
	case newReason == "": // It came into the workspace.
		file, err := r.readMoved(s)
		*s = patch.SectionOf(patch.Change{NewPath: newPath, New: file.Content, NewExecutable: file.Executable})
		return "", err
	case oldReason == "" && s.Renames(): // It left the workspace, which breaks its importers.
		file, err := r.readMoved(s)
		if err == nil {
			file.Content, err = s.Undo(file.Content)
		}
		*s = patch.SectionOf(patch.Change{OldPath: oldPath, Old: file.Content, OldExecutable: file.Executable})
		return "", err
	}
	return newReason, nil
}

// inWorkspace turns a path from the top into one from the root, or returns the reason to pass over the file.
func (r repository) inWorkspace(name string) (rel fspath.Rel, reason string) {
	abs := r.top.Join(fspath.Rel(name))
	rel, inside := r.Root.Rel(abs)
	if !inside {
		return "", outsideRoot
	}
	isSource := r.Files.IsSource(rel.Base())
	// The checkers read a source that has other hard links, so its refusal must stand.
	refusal, refused := errors.AsType[*patch.PathError](r.CheckTarget(rel))
	if refused && (!isSource || !refusal.HardLinked) {
		return "", refusal.Reason
	}
	stamp, _ := osutil.Lstat(abs) // a missing file has no size
	if stamp.Size > int64(r.Config.MaxChangedFileBytes) && !isSource && !r.Files.IsLock(rel.Base()) {
		return "", overLimit
	}
	return rel, ""
}

// readMoved reads a file that was moved across the workspace's edge.
func (r repository) readMoved(s *patch.Section) (patch.Original, error) {
	rel := fspath.Rel(s.NewPath)
	if !r.Config.IsSecret(rel.Base()) {
		if file, err := (project.Project{Root: r.top, Config: r.Config}).ReadTarget(rel); err == nil {
			return file, nil
		}
	}
	return patch.Original{}, api.Failf(api.BadArgument,
		"%s was moved to %s, which cannot be read; use `git diff --no-renames`", s.OldPath, s.NewPath)
}
