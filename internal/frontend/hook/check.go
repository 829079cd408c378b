package hook

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/frontend/hook/turn"
	"shadowlens/internal/frontend/mcp/reply"
	"shadowlens/internal/patch"
)

// checkApplied checks changes that are on disk.
func (r *run) checkApplied(ctx context.Context, w workspace, changes []turn.Change) {
	var applied []patch.Change
	for _, change := range changes {
		rel := relative(w.root, change.Path)
		info, err := os.Lstat(change.Path)
		if !w.admits(change.Path) {
			if r.Files.Covers(filepath.Base(rel)) && (err != nil || info.Mode().IsRegular()) { // a symlink's target is checked under its own name
				r.gaps = append(r.gaps, r.shown(w, rel)+" is excluded, secret or linked")
			}
			continue
		}
		if rel == "pyproject.toml" && r.breaksProject(w, change) {
			return
		}
		c := patch.Change{Old: change.Before.Content, New: change.After.Content}
		if change.Before.Exists {
			c.OldPath = fspath.Rel(rel)
		}
		if change.After.Exists {
			c.NewPath = fspath.Rel(rel)
		}
		c.NewExecutable = err == nil && info.Mode()&0o100 != 0
		c.OldExecutable = c.NewExecutable
		if change.After.Exists || err != nil { // else it has only gone out of sight
			applied = append(applied, c)
		}
	}
	if slices.ContainsFunc(applied, func(c patch.Change) bool { return r.Files.Covers(c.Path().Base()) }) {
		r.check(ctx, w, api.Request{Patch: new(patch.Diff(applied)), AlreadyApplied: true})
	}
}

// breaksProject notes a change that leaves pyproject.toml such that no check can start.
func (r *run) breaksProject(w workspace, change turn.Change) bool {
	_, before := r.settings.WithProject(change.Before.Content)
	_, after := r.settings.WithProject(change.After.Content)
	if before != nil || after == nil {
		return false
	}
	r.add(1, r.shown(w, "pyproject.toml")+" is no longer valid, so nothing else was checked: "+after.Error())
	return true
}

func (r *run) check(ctx context.Context, w workspace, request api.Request) {
	request.Target = api.Target{Caller: api.NewCaller(fspath.Abs(w.root), r.Environ), Root: w.root}
	request.Author = api.Author{ID: "hook:" + r.event.session(), Name: string(r.event.client)}
	request.MaxFindings = new(reply.MaxListed)
	result, err := r.Validator.Validate(ctx, request, nil)
	if errors.Is(context.Cause(ctx), errSlow) {
		r.warm(w.root) // the check may have ended before it started pyright
	}
	if !r.succeeded(ctx, err) {
		return
	}
	report := reply.Build(result, request.MaxFindings)
	if report.Impact != nil {
		r.addFindings(w, report)
		return
	}
	for _, blocker := range report.Blockers {
		switch {
		case blocker.Kind == api.KindPatch && breaksConfiguration(report, blocker):
			r.add(1, blocker.Details)
		case blocker.Kind == api.KindPatch && !request.AlreadyApplied:
			// The client will say that the edit does not fit. If it makes it fit, a later event checks the result.
		default:
			r.succeeded(ctx, fmt.Errorf("%s: %s", blocker.Title, blocker.Details))
		}
	}
}

// breaksConfiguration tells a patch that fits, and leaves a configuration invalid, from one that does not fit.
func breaksConfiguration(report *reply.Report, blocker reply.Blocker) bool {
	return report.Evidence.ShadowWorkspaceUsed || strings.HasPrefix(blocker.Details, "With the patch, pyproject.toml")
}

func (r *run) addFindings(w workspace, report *reply.Report) {
	count := report.Impact.IntroducedCount
	var lines []string
	for _, f := range report.Impact.Introduced {
		if !f.Blocks() {
			count--
			continue
		}
		lines = append(lines, fmt.Sprintf("%s:%d:%d %s (%s): %s", r.shown(w, string(f.File)), f.Range.StartLine, f.Range.StartColumn,
			f.Severity, strings.TrimSpace(string(f.Source)+" "+f.Code), f.Message))
	}
	if report.Decision == api.RevisePatch {
		r.add(count, lines...)
	}
}

func (r *run) add(count int, problems ...string) {
	r.count, r.problems = r.count+count, append(r.problems, problems...)
}

// shown names a workspace's file so that the agent can open it from its own directory.
func (r *run) shown(w workspace, rel string) string {
	return relative(r.event.dirs[0], filepath.Join(w.root, rel))
}
