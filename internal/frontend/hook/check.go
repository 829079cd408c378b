package hook

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"shadowlens/internal/engine"
	"shadowlens/internal/frontend/hook/turn"
	"shadowlens/internal/patch"
	"shadowlens/internal/proposal"
	"shadowlens/internal/report"
)

// checkApplied checks changes that are on disk.
func (r *run) checkApplied(ctx context.Context, w workspace, changes []turn.Change) {
	var applied []patch.Change
	for _, change := range changes {
		rel := relative(w.root, change.Path)
		info, err := os.Lstat(change.Path)
		if !w.admits(change.Path) {
			if isCovered(rel) && (err != nil || info.Mode().IsRegular()) { // a symlink's target is checked under its own name
				r.gaps = append(r.gaps, r.shown(w, rel)+" is excluded, secret or linked")
			}
			continue
		}
		if rel == "pyproject.toml" && r.breaksProject(w, change) {
			return
		}
		c := patch.Change{Old: change.Before.Content, New: change.After.Content}
		if change.Before.Exists {
			c.OldPath = rel
		}
		if change.After.Exists {
			c.NewPath = rel
		}
		c.NewExecutable = err == nil && info.Mode()&0o100 != 0
		c.OldExecutable = c.NewExecutable
		if change.After.Exists || err != nil { // else it has only gone out of sight
			applied = append(applied, c)
		}
	}
	if slices.ContainsFunc(applied, func(c patch.Change) bool { return isCovered(c.Path()) }) {
		r.check(ctx, w, engine.Request{Patch: new(patch.Diff(applied)), AlreadyApplied: true})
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

func (r *run) check(ctx context.Context, w workspace, request engine.Request) {
	request.Target = engine.Target{Caller: engine.NewCaller(w.root, r.Environ), Root: w.root}
	request.Author = proposal.Author{ID: "hook:" + r.event.session(), Name: string(r.event.client)}
	request.MaxFindings = new(report.MaxListed)
	result, err := r.Validator.Validate(ctx, request, nil)
	if errors.Is(context.Cause(ctx), errSlow) {
		r.warm(w.root) // the check may have ended before it started pyright
	}
	if !r.succeeded(ctx, err) {
		return
	}
	reply := result.Report
	if reply.Impact != nil {
		r.addFindings(w, reply)
		return
	}
	for _, blocker := range reply.Blockers {
		switch {
		case blocker.Kind == report.KindPatch && breaksConfiguration(reply, blocker):
			r.add(1, blocker.Details)
		case blocker.Kind == report.KindPatch && !request.AlreadyApplied:
			// The client will say that the edit does not fit. If it makes it fit, a later event checks the result.
		default:
			r.succeeded(ctx, fmt.Errorf("%s: %s", blocker.Title, blocker.Details))
		}
	}
}

// breaksConfiguration tells a patch that fits, and leaves a configuration invalid, from one that does not fit.
func breaksConfiguration(reply *report.Report, blocker report.Blocker) bool {
	return reply.Evidence.ShadowWorkspaceUsed || strings.HasPrefix(blocker.Details, "With the patch, pyproject.toml")
}

func (r *run) addFindings(w workspace, reply *report.Report) {
	count := reply.Impact.IntroducedCount
	var lines []string
	for _, f := range reply.Impact.Introduced {
		if !f.Blocks() {
			count--
			continue
		}
		lines = append(lines, fmt.Sprintf("%s:%d:%d %s (%s): %s", r.shown(w, f.File), f.Range.StartLine, f.Range.StartColumn,
			f.Severity, strings.TrimSpace(string(f.Source)+" "+f.Code), f.Message))
	}
	if reply.Decision == report.RevisePatch {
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
