package lsp

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/redact"
	"shadowlens/internal/finding"
	"shadowlens/internal/frontend/lsp/overlay"
	"shadowlens/internal/frontend/summary"
)

// stateSummary is the result of shadowlens/state, and the params of shadowlens/stateChanged.
type stateSummary struct {
	Status    status            `json:"status"`
	Problems  []problemSummary  `json:"problems"`
	Proposals []proposalSummary `json:"proposals"`
	Checks    []checkSummary    `json:"checks"`
	Runs      []runSummary      `json:"runs"`
	Turns     []turnSummary     `json:"turns"`
	Applied   []appliedSummary  `json:"applied"`
	Ended     []endedSummary    `json:"ended"`
}

// verdictSummary holds the fields that proposals, runs, turns and applied patches share.
type verdictSummary struct {
	Level   level  `json:"level"`
	Outcome string `json:"outcome"`
	Folder  string `json:"folder"`
}

func (v *view) verdictSummary(root fspath.Abs, vd verdict) verdictSummary {
	return verdictSummary{vd.level(), vd.outcome(), v.folderName(root)}
}

type proposalSummary struct {
	verdictSummary

	ID         string        `json:"id"`
	Author     string        `json:"author"`
	Root       fspath.Abs    `json:"root"`
	Made       time.Time     `json:"made"`
	Decision   api.Decision  `json:"decision"`
	Title      string        `json:"title"`
	Counts     counts        `json:"counts"`
	Files      []fileSummary `json:"files"`
	Revision   int           `json:"revision"`
	Rechecking bool          `json:"rechecking"`
	// NothingChecked says that the patch passes only because no checker looked at it.
	NothingChecked bool                 `json:"nothingChecked"`
	NotChecked     []gapSummary         `json:"notChecked"`
	Suppressions   []suppressionSummary `json:"suppressions"`
}

type suppressionSummary struct {
	Path     fspath.Rel `json:"path"`
	Text     string     `json:"text"`
	Location any        `json:"location"`
}

// gapSummary has no path if it stands for a checker.
type gapSummary struct {
	Path   *fspath.Rel `json:"path"`
	Reason string      `json:"reason"`
}

func gapSummaryOf(gap api.Gap) gapSummary {
	entry := gapSummary{Reason: redact.Printable(summary.GapReason(gap))}
	if gap.File != "" {
		entry.Path = &gap.File
	}
	return entry
}

type fileSummary struct {
	fileName
	Findings []findingSummary `json:"findings"`
}

type findingSummary struct {
	Message  string           `json:"message"`
	Severity finding.Severity `json:"severity"`
	Code     string           `json:"code"`
	Source   finding.Source   `json:"source"`
	Location any              `json:"location"`
	Blocking bool             `json:"blocking"`
}

type checkSummary struct {
	ID      string     `json:"id"`
	Author  string     `json:"author"`
	Root    fspath.Abs `json:"root"`
	Folder  string     `json:"folder"`
	Message string     `json:"message"`
	Done    int        `json:"done"`
	Total   int        `json:"total"`
}

// describeState waits for the first state of the board and of the turns, so that a new server does not report an empty one.
func (s *server) describeState(ctx context.Context, _ ignored) (any, error) {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	for _, ready := range []chan struct{}{s.boardReceived, s.turnsSeen} {
		select {
		case <-ready:
		case <-ctx.Done():
		}
	}
	return s.view().summary(), nil
}

func (p *publisher) publishState(v *view) {
	params, err := json.Marshal(v.summary())
	if err != nil {
		p.Log.Error().Err(err).Msg("the state could not be encoded")
	} else if string(params) != p.summary {
		p.summary = string(params)
		p.notify("shadowlens/stateChanged", json.RawMessage(params))
	}
}

func (v *view) summary() stateSummary {
	s := stateSummary{
		Problems:  v.problemSummaries(),
		Proposals: lists.Map(v.proposals, v.proposalSummary),
		Checks:    lists.Map(v.checks, v.checkSummary),
		Runs:      lists.Map(v.runs, v.runSummary),
		Turns:     lists.Map(v.turns, v.turnSummary),
		Applied:   v.appliedSummaries(),
		Ended:     lists.Map(v.ended, v.endedSummary),
	}
	s.Status = v.status(s)
	return s
}

func (v *view) proposalSummary(p *overlay.Proposal) proposalSummary {
	entry := proposalSummary{
		verdictSummary: v.verdictSummary(p.Root, v.proposalVerdict(p)),
		ID:             p.ID,
		Author:         v.distinctAuthor(p.Root, p.Author),
		Root:           p.Root,
		Made:           p.Made,
		Decision:       p.Decision,
		Title:          v.proposalTitle(p),
		Counts:         count(p),
		Revision:       p.Revision,
		Rechecking:     p.Rechecking,
		NothingChecked: p.NothingChecked,
		NotChecked:     lists.Map(p.NotChecked, gapSummaryOf),
		Suppressions:   v.suppressionSummaries(p),
	}
	for _, file := range p.Files {
		entry.Files = append(entry.Files, fileSummary{v.fileNameOf(p, file), v.findingSummaries(p, file)})
	}
	return entry
}

func (v *view) checkSummary(c api.Check) checkSummary {
	return checkSummary{
		ID:      c.ID,
		Author:  v.distinctAuthor(c.Root, c.Author),
		Root:    c.Root,
		Folder:  v.folderName(c.Root),
		Message: redact.Printable(c.Message),
		Done:    c.Done,
		Total:   c.Total,
	}
}

func (v *view) findingSummaries(p *overlay.Proposal, file *overlay.File) []findingSummary {
	summaries := []findingSummary{}
	for _, f := range file.Findings {
		entry := findingSummary{
			Message: redact.Printable(f.Message), Severity: f.Severity, Code: f.Code, Source: f.Source, Blocking: f.Blocks(),
		}
		if file.OldPath != "" {
			entry.Location = v.findingLocation(p.Root.Join(file.OldPath), file, f)
		}
		summaries = append(summaries, entry)
	}
	return summaries
}

func (v *view) suppressionSummaries(p *overlay.Proposal) []suppressionSummary {
	return lists.Map(p.Suppressions, func(s api.Suppression) suppressionSummary {
		i := slices.IndexFunc(p.Files, func(f *overlay.File) bool { return f.Path == s.File && f.OldPath != "" })
		if i < 0 {
			return v.suppressionSummary(s, p.Root, nil)
		}
		return v.suppressionSummary(s, p.Root, p.Files[i])
	})
}

// suppressionSummary has no location if file is nil.
func (v *view) suppressionSummary(s api.Suppression, root fspath.Abs, file *overlay.File) suppressionSummary {
	entry := suppressionSummary{Path: s.File, Text: redact.Printable(s.Text)}
	if file == nil {
		return entry
	}
	if line := file.LocateLine(s.Line - 1); line != nil {
		entry.Location = v.findingLocation(root.Join(file.OldPath), file, *line)
	}
	return entry
}

func orNull(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}
