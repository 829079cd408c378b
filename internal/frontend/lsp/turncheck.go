package lsp

import (
	"context"
	"slices"
	"time"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/base/redact"
	"shadowlens/internal/base/text"
	"shadowlens/internal/finding"
	"shadowlens/internal/frontend/judge"
	"shadowlens/internal/frontend/lsp/overlay"
	"shadowlens/internal/frontend/summary"
	"shadowlens/internal/frontend/turn"
	"shadowlens/internal/patch"
)

// turnCheck gathers a turn's result. The paths in found are relative to the turn's root.
type turnCheck struct {
	*server
	changes *turnChanges
	judge   judge.Judge
	found   api.Proposal
	turnResult
}

// newTurnCheck checks in the agent's environment, since another would restart the agent's checkers.
func (s *server) newTurnCheck(changes *turnChanges) *turnCheck {
	c := &turnCheck{server: s, changes: changes}
	c.digest = changes.digest
	c.isFull = true
	c.hasFailed = changes.isPartial
	c.doubts = slices.Clone(changes.doubts)
	c.judge = judge.New(judge.Options{Files: s.Files, Environ: changes.Session.Environ, Follow: s.Follow, Validate: c.validate})
	return c
}

func (c *turnCheck) validate(ctx context.Context, request api.Request, _ int) (*api.Result, error) {
	request.Author = api.Author{ID: "editor:" + c.changes.ID}
	request.Background = true
	return c.Service.Validate(ctx, request, nil)
}

// run makes the comparison of a stop, and takes out what has been done since the turn ended.
func (c *turnCheck) run(ctx context.Context, earlier *turnResult) {
	depth := api.Narrowed
	if c.isFull {
		depth = api.ImportBound
	}
	verdict := c.judge.Applied(ctx, c.changes.sinceStart, depth)
	c.addVerdict(verdict)
	if len(c.changes.sinceStop) > 0 && (c.breaksSettings || len(c.found.Introduced)+len(c.found.Suppressions) > 0) {
		c.dropLater(c.judge.Applied(ctx, c.changes.sinceStop, depth))
	}
	c.keepUnanswered(verdict, earlier)
}

func (c *turnCheck) addVerdict(v *judge.Verdict) {
	root := c.changes.Root
	c.isUnfinished = v.IsUnfinished
	c.breaksSettings = breaksSettings(v)
	for _, remark := range slices.Concat(v.BrokenSettings, v.Gaps) {
		c.doubts = append(c.doubts, remark.From(root))
	}
	c.addFailures(v)
	for _, p := range v.Parts {
		c.doubts = append(c.doubts, c.judge.Doubts(p, root, true)...)
		for _, gap := range p.Result.NotChecked {
			c.addGap(p.Root, gap)
		}
	}
	seen := map[judge.Problem]bool{}
	for _, p := range v.Answered() {
		c.found.FilesChecked = max(c.found.FilesChecked, p.Result.Effect.FilesChecked) // the workspaces overlap
		for _, f := range p.Result.Effect.Introduced {
			if problem := p.Identify(f); !seen[problem] {
				f.File = root.RelTo(problem.File)
				c.found.Introduced = append(c.found.Introduced, f)
			}
		}
		for _, f := range p.Result.Effect.Introduced {
			seen[p.Identify(f)] = true
		}
	}
	c.found.Suppressions = c.suppressionsOf(v)
	c.found.NothingChecked = !slices.ContainsFunc(v.Answered(), func(p *judge.Part) bool { return !p.Result.NothingChecked() })
}

// suppressionsOf returns a verdict's suppressions, with paths that are relative even outside the turn's root.
func (c *turnCheck) suppressionsOf(v *judge.Verdict) []api.Suppression {
	root := c.changes.Root
	return lists.Map(v.Suppressions(root), func(s api.Suppression) api.Suppression {
		s.File = root.RelTo(root.Resolve(string(s.File)))
		return s
	})
}

func breaksSettings(v *judge.Verdict) bool {
	return len(v.BrokenSettings) > 0 || slices.ContainsFunc(v.Parts, func(p *judge.Part) bool {
		return p.Result.Failure != nil && p.Result.Failure.Code == api.BreaksConfig
	})
}

func (c *turnCheck) addFailures(v *judge.Verdict) {
	failures := lists.Map(v.Faults, error.Error)
	for _, p := range v.Parts {
		if failure := p.Result.Unanswered(); failure != nil {
			failures = append(failures, summary.Title(failure.Kind())+": "+failure.Error())
		}
	}
	c.hasFailed = c.hasFailed || len(failures)+len(v.BrokenSettings) > 0
	c.doubts = append(c.doubts, failures...)
}

// addGap passes over a file that the turn has not changed, and a checker for which the full check will wait.
func (c *turnCheck) addGap(workspace fspath.Abs, gap api.Gap) {
	if gap.File != "" {
		path := workspace.Join(gap.File)
		if _, isOwn := turn.ChangeOf(c.changes.own, path); !isOwn {
			return
		}
		gap.File = c.changes.Root.RelTo(path)
	}
	if !gap.Late && !slices.Contains(c.found.NotChecked, gap) {
		c.found.NotChecked = append(c.found.NotChecked, gap)
	}
}

// dropLater takes out what the changes since the turn's end have brought. Both verdicts place their findings in today's files.
func (c *turnCheck) dropLater(later *judge.Verdict) {
	root := c.changes.Root
	c.addFailures(later)
	c.isUnfinished = c.isUnfinished || later.IsUnfinished
	c.breaksSettings = c.breaksSettings && !breaksSettings(later)
	isLater := map[judge.Problem]bool{}
	for _, p := range later.Answered() {
		for _, f := range p.Result.Effect.Introduced {
			isLater[p.Identify(f)] = !c.replacesFixed(p, f)
		}
	}
	c.found.Introduced = slices.DeleteFunc(c.found.Introduced, func(f finding.Finding) bool {
		return isLater[judge.Problem{File: root.Join(f.File), At: f.Range, Message: f.Message}]
	})
	added := c.suppressionsOf(later)
	c.found.Suppressions = slices.DeleteFunc(c.found.Suppressions, func(s api.Suppression) bool { return slices.Contains(added, s) })
}

// replacesFixed reports whether a finding has taken the place of one of the same rule, as after half a repair.
func (c *turnCheck) replacesFixed(p *judge.Part, f finding.Finding) bool {
	return slices.ContainsFunc(p.Result.Effect.Fixed, func(gone finding.Finding) bool {
		if gone.File != f.File || gone.Source != f.Source || gone.Code != f.Code {
			return false
		}
		change, _ := turn.ChangeOf(c.changes.sinceStop, p.Root.Join(f.File))
		line, _ := text.NewLineMap(string(change.Before.Content), string(change.After.Content)).Forward(gone.Range.StartLine - 1)
		return line == f.Range.StartLine-1
	})
}

// keepUnanswered keeps, on their unchanged lines, the earlier findings of the checkers that have not answered this time.
func (c *turnCheck) keepUnanswered(v *judge.Verdict, earlier *turnResult) {
	if c.isFull && !c.hasFailed {
		return
	}
	answered := map[finding.Source]bool{}
	for _, p := range v.Answered() {
		for _, status := range p.Result.Checks {
			isLate := slices.ContainsFunc(p.Result.NotChecked, func(gap api.Gap) bool { return gap.Late && gap.Checker == status.Tool })
			answered[status.Tool] = !isLate && !status.Unfinished()
		}
	}
	for _, file := range earlier.diff.Files {
		if len(file.Findings) == 0 {
			continue
		}
		lines := text.NewLineMap(string(file.Content), string(c.read(file.Path)))
		for _, old := range file.Findings {
			f := old.Finding
			line, isKept := lines.Forward(f.Range.StartLine - 1)
			isFound := slices.ContainsFunc(c.found.Introduced, func(other finding.Finding) bool {
				return other.File == f.File && other.Source == f.Source && other.Range.StartLine == line+1 && other.Message == f.Message
			})
			if isKept && !isFound && !answered[f.Source] {
				f.Range.EndLine += line + 1 - f.Range.StartLine
				f.Range.StartLine = line + 1
				c.found.Introduced = append(c.found.Introduced, f)
			}
		}
	}
}

// read returns a file as it was checked, or nil if it is gone.
func (c *turnCheck) read(file fspath.Rel) []byte {
	path := c.changes.Root.Join(file)
	if change, isChanged := turn.ChangeOf(c.changes.sinceStart, path); isChanged {
		return change.After.Content
	}
	content, _ := osutil.ReadFile(path) // an editor marks nothing in a file that is gone
	return content
}

// result arranges what has been found by file.
func (c *turnCheck) result() *turnResult {
	p := c.found
	p.Root = c.changes.Root
	p.Decision = api.ApplyPatch
	if slices.ContainsFunc(p.Introduced, finding.Finding.Blocks) {
		p.Decision = api.RevisePatch
	}
	slices.SortFunc(p.Introduced, finding.ByPosition)
	p.Sources = map[fspath.Rel][]byte{}
	for _, file := range summary.Files(p.Introduced) {
		p.Sources[fspath.Rel(file)] = c.read(fspath.Rel(file))
	}
	result := c.turnResult
	result.made = time.Now()
	p.Changes = lists.Map(c.changes.own, func(change turn.Change) patch.Change { return change.As(p.Root.RelTo(change.Path)) })
	result.diff = overlay.New(&p, c.Files)
	result.doubts = lists.Union(lists.Map(c.doubts, func(doubt string) string {
		clean, _ := redact.New(c.judge.Literals).Redact(doubt)
		return oneLine(clean, maxMessageRunes)
	}))
	return &result
}
