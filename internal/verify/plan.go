package verify

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/proc"
	"shadowlens/internal/base/redact"
	"shadowlens/internal/config"
	"shadowlens/internal/patch"
	"shadowlens/internal/project"
	"shadowlens/internal/trust"
	"shadowlens/internal/vfs"
)

// A plan is a request that has passed its checks.
type plan struct {
	// dir is where the commands run. It is tree or, for a proposal, may lie inside it. The changes are relative to tree.
	dir, tree  fspath.Abs
	changes    []patch.Change
	applied    []patch.Change
	proposalID string
	revision   int
	affected   bool
	unasked    bool
	onlyRecord bool
	confined   bool
	config     config.Config
	redactor   *redact.Redactor
	// environ is the caller's environment, with the project's own activated if a profile asks for that.
	environ []string
	// settings keep only the profiles that run, each with only the marker that matched.
	settings settings
	// knownMarkers lists the markers of all profiles.
	knownMarkers []string
	// trusted lets a replica have the files that git tracks though they are named like secrets.
	trusted bool
	// notes are redacted sentences on what runs, and on what does not.
	notes []string
}

// Preview returns the run that a request would start, with every command pending. It runs and writes nothing.
func Preview(ctx context.Context, req Request, opts Options) (*api.Run, error) {
	p, err := newPlan(ctx, req, opts, peekSettings)
	if err != nil {
		return nil, err
	}
	return p.newRun(), nil
}

func newPlan(ctx context.Context, req Request, opts Options, load func(environ []string) (settings, error)) (*plan, error) {
	environ := opts.Environ
	p := &plan{
		changes: req.Changes, applied: req.Applied, environ: environ,
		affected: req.Affected, unasked: req.Unasked, onlyRecord: req.OnlyRecord,
	}
	if req.Proposal != nil {
		p.tree = req.Proposal.Root
		p.changes = req.Proposal.Changes
		p.proposalID = req.Proposal.ID
		p.revision = req.Proposal.Revision
	}
	var err error
	if p.dir, err = resolve(req.Base, config.ExpandHome(cmp.Or(req.Dir, p.tree.OS(), "."), environ)); err != nil {
		return nil, err
	}
	p.tree = cmp.Or(p.tree, p.dir)
	if !p.tree.Contains(p.dir) {
		return nil, fmt.Errorf("the proposal is for %s, and the directory %s is not in it; leave the directory out", p.tree, p.dir)
	}
	if err := p.decideConfinement(proc.CanConfine()); err != nil {
		return nil, err
	}
	if err := cmp.Or(p.configure(environ), p.checkPreconditions()); err != nil {
		return nil, err
	}
	for _, note := range req.Notes {
		p.note(note)
	}
	all, err := load(environ)
	if err != nil {
		return nil, err
	}
	p.trusted = trust.Check(environ, p.tree) == nil
	if err := p.chooseProfiles(ctx, opts.Language, all); err != nil {
		return nil, cmp.Or(ctx.Err(), errors.New(p.scrub(err.Error())))
	}
	if p.unasked {
		p.keepTestRunners(opts.Language)
	}
	if p.confined {
		p.note(confinedNote)
	}
	if len(p.settings.profiles) == 0 {
		p.note("Add a profile to " + settingsPath(environ) + ", or name the commands of a trusted project in [tool.shadowlens.verify] " +
			"of its pyproject.toml.")
	}
	return p, nil
}

// runsLike reports whether two plans for one directory and patch run the same commands in the same way.
func (p *plan) runsLike(other *plan) bool {
	return reflect.DeepEqual(p.settings, other.settings) && slices.Equal(p.environ, other.environ) && p.trusted == other.trusted
}

func resolve(base, dir string) (fspath.Abs, error) {
	if !filepath.IsAbs(dir) {
		base, err := filepath.Abs(base)
		if err != nil {
			return "", fmt.Errorf("the working directory cannot be used: %w", err)
		}
		dir = base + "/" + dir
	}
	resolved, err := filepath.EvalSymlinks(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("the directory %s does not exist", filepath.Clean(dir))
	} else if err == nil {
		_, err = os.Stat(resolved + "/.") // fails for a file, and for a directory that we may not enter
	}
	if err != nil {
		return "", fmt.Errorf("%s cannot be used as a directory: %w", filepath.Clean(dir), cmp.Or(errors.Unwrap(err), err))
	}
	return fspath.FromOS(resolved), nil
}

func (p *plan) patched() bool { return len(p.changes) > 0 }

func (p *plan) needsReplica() bool { return p.patched() || p.affected || p.confined }

// configure reads what the workspace wants excluded and redacted. Only a replica cannot do without that:
// on the real tree, a broken pyproject.toml is for the project's own commands to report.
func (p *plan) configure(environ []string) error {
	cfg, environErr := config.FromEnviron(environ)
	opened, err := project.Open(p.tree, cfg, project.FileTypes{})
	p.config = opened.Config
	if i := slices.IndexFunc(p.changes, func(c patch.Change) bool { return c.NewPath == project.SettingsFile }); i >= 0 {
		p.config, err = p.config.WithProject(p.changes[i].New)
	}
	p.redactor = redact.New(p.config.RedactionLiterals())
	if err := cmp.Or(environErr, err); err != nil && p.needsReplica() {
		return fmt.Errorf("the workspace's configuration was refused: %w", err)
	}
	return nil
}

// checkPreconditions refuses changes that were made for other files than those on disk now.
func (p *plan) checkPreconditions() error {
	for _, change := range p.changes {
		var expected vfs.Preconditions
		path := cmp.Or(change.OldPath, change.NewPath)
		if change.OldPath != "" {
			expected.Holds(p.tree.Join(change.OldPath), change.Old, change.OldExecutable)
		}
		taken := func(other patch.Change) bool { return other.OldPath == change.NewPath }
		if change.NewPath != "" && !slices.ContainsFunc(p.changes, taken) {
			expected.Absent(p.tree.Join(change.NewPath))
		}
		if expected.Violated() {
			return fmt.Errorf("%s has changed since the patch was checked; validate it again or, if it is applied, verify without it", path)
		}
	}
	return nil
}

// hasMarker reports whether the directory has the marker once the changes are made.
func (p *plan) hasMarker(marker string) bool {
	path := p.dir.Join(fspath.Rel(marker))
	_, err := os.Stat(path.OS())
	exists := err == nil
	for _, change := range p.changes {
		if change.NewPath != "" && path.Contains(p.tree.Join(change.NewPath)) {
			return true
		}
		if change.Vacates() && p.tree.Join(change.OldPath) == path {
			exists = false
		}
	}
	return exists
}

// key is equal for two plans of one directory and one patch, however that was given.
func (p *plan) key() string {
	changes, _ := json.Marshal([][]patch.Change{p.changes, p.applied}) // it holds nothing that could fail
	return fmt.Sprintf("%s\x00%s\x00%x\x00%v", p.dir, p.tree, sha256.Sum256(changes), []bool{p.affected, p.unasked, p.onlyRecord})
}

func (p *plan) scrub(text string) string {
	text, _ = p.redactor.Redact(redact.Printable(text))
	return text
}
