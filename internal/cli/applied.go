package cli

import (
	"crypto/sha1" //nolint:gosec // git's name for a file's content
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/uuid"

	"shadowlens/internal/config"
	"shadowlens/internal/patch"
	"shadowlens/internal/report"
	"shadowlens/internal/shadow"
	"shadowlens/internal/validate"
)

// sieve keeps, of a repository's diff, what a validation can take. Nobody chose that diff's files for it,
// so one that would be refused in a proposed patch is passed over, and named.
type sieve struct {
	checkout

	config     config.Config
	passedOver []string
}

// sift narrows the applied patch of a request. If nothing is left to check, it returns the answer.
func (a *app) sift(request *validate.Request) (*validate.Result, error) {
	place, ok := a.findCheckout(request.Root)
	if _, err := config.ParseMode(request.Mode); !ok || err != nil && request.Mode != "" {
		return nil, nil //nolint:nilnil // the validation refuses the request, and says why
	}
	s := sieve{checkout: place, config: a.settings}
	if project, err := shadow.ReadTarget(s.root, "pyproject.toml", s.config); err == nil {
		s.config, _ = s.config.WithProject(project.Content) // a fault in it is the validation's to report
	}
	preamble, files := splitDiff(*request.Patch)
	if len(files) == 0 && strings.TrimSpace(preamble) != "" {
		return nil, nil //nolint:nilnil // it is not git's, and goes as it is
	}
	if s.prefix != "" && s.isRelative(files) {
		s.top, s.prefix = s.root, ""
	}
	var kept strings.Builder
	if strings.Contains(preamble, "\n@@") {
		kept.WriteString(preamble)
	}
	for _, file := range files {
		diff, err := s.keep(file)
		if err != nil {
			return nil, err
		}
		kept.WriteString(diff)
	}
	request.Patch, request.Notes = new(kept.String()), append(request.Notes, s.notes()...)
	if kept.Len() > 0 {
		return nil, nil //nolint:nilnil // there is no answer yet
	}

	r := report.Build(report.Outcome{
		RequestID: uuid.NewString(), Root: s.root, Config: s.config, Mode: config.Mode(request.Mode), MaxFindings: request.MaxFindings, Notes: request.Notes,
		AlreadyApplied: true, Effect: &report.Effect{Scope: report.ScopeChangedFiles},
	})
	if r.Summary.Detail = "Every file of the diff was passed over."; len(files) == 0 {
		r.Summary.Title, r.Summary.Detail = "Nothing changed", "The diff is empty."
	}
	return &validate.Result{Report: r}, nil
}

// isRelative reports whether the disk shows that the paths start at the root, as with git diff --relative.
func (s *sieve) isRelative(files []fileDiff) bool {
	for _, evidence := range []func(dir string, d fileDiff) bool{
		func(dir string, d fileDiff) bool { return exists(dir, path.Dir(d.newPath)) },
		func(dir string, d fileDiff) bool { return exists(dir, d.newPath) == (d.field("deleted file ") == "") },
		s.holdsResult,
	} {
		fits := func(dir, other string) bool {
			return slices.ContainsFunc(files, func(d fileDiff) bool {
				return filepath.IsLocal(d.newPath) && evidence(dir, d) && !evidence(other, d)
			})
		}
		if fromTop, fromRoot := fits(s.top, s.root), fits(s.root, s.top); fromTop || fromRoot {
			return !fromTop
		}
	}
	return false
}

// holdsResult reports whether the file under dir has the hash that the diff ends with.
func (s *sieve) holdsResult(dir string, d fileDiff) bool {
	_, hash, _ := strings.Cut(d.field("index "), "..")
	hash, _, _ = strings.Cut(hash, " ")
	if hash == "" || shadow.CheckTarget(dir, d.newPath, s.config) != nil {
		return false
	}
	file, err := shadow.ReadTarget(dir, d.newPath, s.config)
	sum := sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(file.Content), file.Content)) //nolint:gosec // as git does
	return err == nil && strings.HasPrefix(fmt.Sprintf("%x", sum), hash)
}

// keep returns what a validation should see of one file's diff.
func (s *sieve) keep(d fileDiff) (string, error) {
	if !filepath.IsLocal(d.oldPath) || !filepath.IsLocal(d.newPath) {
		return d.raw, nil // for the validation to refuse
	}
	oldPath, oldReason := s.admit(d.oldPath)
	newPath, newReason := s.admit(d.newPath)
	switch kind := d.opaque(); {
	case kind == binaryFile && newReason == "" && shadow.IsSource(newPath):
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
	if refusal, ok := errors.AsType[*patch.PathError](shadow.CheckTarget(s.root, rel, s.config)); ok &&
		(!shadow.IsSource(rel) || !strings.Contains(refusal.Reason, "hard link")) {
		return "", refusal.Reason
	}
	info, err := os.Lstat(filepath.Join(s.root, rel))
	if err == nil && info.Size() > int64(s.config.MaxChangedFileBytes) && !shadow.IsSource(rel) && path.Base(rel) != "uv.lock" {
		return "", "over max_changed_file_bytes"
	}
	return rel, ""
}

// moved reads a file that was moved across the workspace's edge.
func (s *sieve) moved(d fileDiff) (string, error) {
	if !s.config.IsSecret(path.Base(d.newPath)) {
		if file, err := shadow.ReadTarget(s.top, d.newPath, s.config); err == nil {
			return string(file.Content), nil
		}
	}
	return "", refuse("%s was moved to %s, which cannot be read; use `git diff --no-renames`", d.oldPath, d.newPath)
}

func (s *sieve) notes() []string {
	const mostNamed = 20
	if len(s.passedOver) == 0 {
		return nil
	}
	note := "passed_over: " + strings.Join(s.passedOver[:min(len(s.passedOver), mostNamed)], ", ")
	if more := len(s.passedOver) - mostNamed; more > 0 {
		note += fmt.Sprintf(" and %d more", more)
	}
	return []string{note}
}
