package admit

import (
	"bytes"
	"context"
	"slices"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/config"
	"shadowlens/internal/git"
	"shadowlens/internal/patch"
	"shadowlens/internal/project"
)

// Git makes requests from the states of a workspace's git repository.
type Git struct {
	Files project.FileTypes
	// Environ is the process's whole environment, of which a request holds too little for git.
	Environ []string
}

// Since returns the request that compares the disk, with its untracked files, against a revision.
func (g Git) Since(ctx context.Context, req api.Request, revision string) (Candidate, error) {
	c, err := g.newComparison(req)
	if err != nil {
		return Candidate{}, err
	}
	changed, err := c.git.Since(ctx, revision)
	if err != nil {
		return Candidate{}, err
	}
	return c.candidate(ctx, changed)
}

// Staged returns the request that compares git's index against HEAD, whatever the disk holds.
func (g Git) Staged(ctx context.Context, req api.Request) (Candidate, error) {
	c, err := g.newComparison(req)
	if err != nil {
		return Candidate{}, err
	}
	staged, err := c.git.Staged(ctx)
	if err == nil && len(staged) > 0 {
		err = c.leaveOutUnstaged(ctx)
	}
	if err != nil {
		return Candidate{}, err
	}
	return c.candidate(ctx, staged)
}

// comparison builds a request from the differences between two states of a repository.
type comparison struct {
	repository
	git     git.Repository
	request api.Request
	skipped []skippedFile
}

func (g Git) newComparison(req api.Request) (*comparison, error) {
	rules := Rules{RuntimeDir: config.RuntimeDir(req.Caller.Environ), Files: g.Files}
	opened, rootErr, _ := rules.Open(req.Target) // The validation reports a fault in the settings.
	if rootErr != nil {
		return nil, rootErr
	}
	repo, err := git.Open(opened.Root, g.Environ)
	if err != nil {
		return nil, err
	}
	repo = repo.WithCallersIndex(req.Caller.Dir, g.Environ)
	req.AlreadyApplied = true
	return &comparison{repository: newRepository(opened), git: repo, request: req}, nil
}

// leaveOutUnstaged has both sides judged without what is on disk and not in the index.
// Of the untracked files, only those that a checker reads matter. Nothing is read from the disk, so no file there is too large.
func (c *comparison) leaveOutUnstaged(ctx context.Context) error {
	unstaged, err := c.git.Unstaged(ctx)
	if err != nil {
		return err
	}
	unstaged = slices.DeleteFunc(unstaged, func(d git.Difference) bool {
		_, reason := c.inWorkspace(string(d.Path))
		isRead := c.Files.Covers(d.Path.Base())
		if d.Opaque() != "" && isRead {
			c.skip(d.Path, "not as staged, and "+d.Opaque())
		}
		isOutside := reason == outsideRoot && isRead
		return d.Opaque() != "" || reason != "" && !isOutside || d.IsCreation() && !isRead
	})
	changes, err := c.read(ctx, lists.Map(unstaged, git.Difference.OldOnly))
	c.request.Without, _ = Restate(changes, c.top, fspath.Top)
	return err
}

func (c *comparison) candidate(ctx context.Context, found []git.Difference) (Candidate, error) {
	var inside, outside []git.Difference
	for _, d := range found {
		_, reason := c.inWorkspace(string(d.Path))
		switch {
		case d.Opaque() != "":
			c.skip(d.Path, d.Opaque())
		case reason == "":
			inside = append(inside, d)
		case reason == outsideRoot && c.Files.Covers(d.Path.Base()):
			c.skip(d.Path, reason)
			outside = append(outside, d) // The workspace may import it.
		default:
			c.skip(d.Path, reason)
		}
	}
	changes, err := c.read(ctx, inside)
	if err != nil {
		return Candidate{}, err
	}
	changes = slices.DeleteFunc(changes, c.skipUnlessText)
	outsideChanges, _, err := c.git.Read(ctx, outside, c.Config.MaxChangedFileBytes)
	if err != nil {
		return Candidate{}, err
	}

	req := c.request
	req.Changes, _ = Restate(changes, c.top, c.Root)
	req.Outside, _ = Restate(outsideChanges, c.top, fspath.Top)
	req.NotChecked, req.Notes = c.describe(c.skipped)
	if len(req.Changes)+len(req.Outside) == 0 {
		return c.emptyCandidate(req, api.NewResult(req)), nil
	}
	return Candidate{Request: req}, nil
}

// read passes over the oversized files, and refuses one that a checker would read.
func (c *comparison) read(ctx context.Context, found []git.Difference) ([]patch.Change, error) {
	changes, oversized, err := c.git.Read(ctx, found, c.Config.MaxChangedFileBytes)
	for _, name := range oversized {
		if c.Files.IsSource(name.Base()) {
			return nil, c.Config.FileTooLarge(string(name))
		}
		c.skip(name, overLimit)
	}
	return changes, err
}

// skipUnlessText reports whether it has passed over the change. A source is checked whatever it holds.
func (c *comparison) skipUnlessText(change patch.Change) bool {
	for _, content := range [][]byte{change.Old, change.New} {
		switch {
		case c.Files.IsSource(change.Path().Base()):
		case bytes.HasPrefix(content, []byte(patch.LFSPointer)):
			c.skip(change.Path(), patch.InLFS)
			return true
		case bytes.Contains(content, []byte{0}):
			c.skip(change.Path(), patch.Binary)
			return true
		}
	}
	return false
}

func (c *comparison) skip(name fspath.Rel, reason string) {
	c.skipped = append(c.skipped, skippedFile{name, reason})
}
