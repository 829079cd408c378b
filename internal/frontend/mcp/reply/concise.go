package reply

import (
	"fmt"
	"slices"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/text"
	"shadowlens/internal/config"
	"shadowlens/internal/finding"
	"shadowlens/internal/frontend/summary"
)

// The sizes of a concise reply, in bytes. They leave a margin below 300 and 700, for a client that escapes more than we do.
const (
	passBytes       = 288
	oneFindingBytes = 680
)

// Concise is the short reply of validate_patch. A key with nothing to say is left out.
type Concise struct {
	Decision   api.Decision `json:"decision"`
	ProposalID string       `json:"proposal_id,omitempty"`
	Summary    string       `json:"summary"`
	// Error says why the check did not finish, and Remedy is a command that cures it.
	Error  string   `json:"error,omitempty"`
	Remedy []string `json:"remedy,omitempty"`
	// WorkspaceRoot is where the paths in Fixes start, if that is not the caller's own directory.
	WorkspaceRoot string           `json:"workspace_root,omitempty"`
	Introduced    []ConciseFinding `json:"introduced,omitempty"`
	// Fixes are whole diffs that apply on top of the patch.
	Fixes             []string `json:"fixes,omitempty"`
	NotChecked        []string `json:"not_checked,omitempty"`
	SuppressionsAdded []string `json:"suppressions_added,omitempty"`
	Notes             []string `json:"notes,omitempty"`
}

// ConciseFinding is what it takes to mend a finding. It blocks unless its severity is info.
type ConciseFinding struct {
	File       string           `json:"file"`
	Line       int              `json:"line"`
	Column     int              `json:"column"`
	Severity   finding.Severity `json:"severity"`
	Rule       string           `json:"rule"`
	Message    string           `json:"message"`
	SourceLine string           `json:"source_line,omitempty"`
}

// JSON returns the compact text of the reply, which is what the size limits measure.
func (c *Concise) JSON() []byte { return text.CompactJSON(c) }

// BuildConcise renders a finished result. It names files as a caller in origin can send them back. maxFindings, if set, caps the list.
//
// To keep to its size it shortens texts, down to a width at which they still say what they are about.
// It never leaves out what qualifies the decision, even if that takes more room.
func BuildConcise(result *api.Result, maxFindings *int, origin fspath.Abs) *Concise {
	const (
		narrowest = 60
		step      = 20
	)
	f := gather(seenFrom(origin, result), maxFindings)
	width := paragraphBytes
	for width > narrowest && !f.fitsConcisely(width) {
		width -= step
	}
	c := f.conciseFrame(width)
	if f.Effect != nil {
		f.addOthers(c, width, origin)
	}
	return c
}

// seenFrom returns a copy of a result whose paths start at origin, or are absolute if they lie outside it.
func seenFrom(origin fspath.Abs, result *api.Result) *api.Result {
	root := fspath.FromOS(result.Root)
	if root == origin || result.Effect == nil {
		return result
	}
	move := func(file *fspath.Rel) {
		if *file != "" {
			*file = fspath.Rel(origin.Display(root.Join(*file)))
		}
	}
	r := *result
	r.Effect = new(*r.Effect)
	r.NotChecked = movedEach(r.NotChecked, func(gap *api.Gap) { move(&gap.File) })
	r.Effect.Introduced = movedEach(r.Effect.Introduced, func(f *finding.Finding) { move(&f.File) })
	r.Effect.Suppressions = movedEach(r.Effect.Suppressions, func(s *api.Suppression) { move(&s.File) })
	r.Effect.SafeFixes = movedEach(r.Effect.SafeFixes, func(fix *api.SafeFix) { move(&fix.File) })
	return &r
}

func movedEach[T any](items []T, move func(*T)) []T {
	return lists.Map(items, func(item T) T {
		move(&item)
		return item
	})
}

func (f *facts) fitsConcisely(width int) bool {
	const forOtherFindings = MaxBytes / 2
	return len(f.conciseFrame(width).JSON()) <= min(f.conciseLimit(), MaxBytes-forOtherFindings)
}

func (f *facts) conciseLimit() int {
	switch {
	case f.Failure != nil || len(f.introduced) > 1:
		return MaxBytes
	case len(f.introduced) == 1:
		return oneFindingBytes
	}
	return passBytes
}

// conciseFrame returns what a concise reply cannot do without: the verdict, all that qualifies it, and the first finding.
func (f *facts) conciseFrame(width int) *Concise {
	c := &Concise{Decision: f.decision, Summary: summary.Short(f.Result)}
	c.NotChecked = abridged(summary.GapLines(f.NotChecked, summary.MaxNamed), width)
	c.Notes = abridged(f.conciseNotes(), width)
	if f.Failure != nil {
		const widths = 4 // a misfit quotes lines, and a tool's fault its output
		c.Error = text.ClipJSON(f.Failure.Detail, widths*width)
		if remedy := summary.Remedy(f.Failure); itemSize(remedy) <= pathBytes {
			c.Remedy = remedy
		}
	}
	if f.Effect != nil {
		c.ProposalID = f.Effect.ProposalID
		c.SuppressionsAdded = abridged(lists.Map(f.Effect.Suppressions, summary.SuppressionLine), width)
		if len(f.introduced) > 0 && f.listLimit() > 0 {
			c.Introduced = []ConciseFinding{f.conciseFinding(f.introduced[0], width)}
		}
	}
	return c
}

// addOthers adds the other findings, and then the fixes, while there is room. The summary says what was left out.
func (f *facts) addOthers(c *Concise, width int, origin fspath.Abs) {
	const (
		listCut  = " Lists %d of %d findings."
		fixesCut = " Not all fixes fit."
	)
	limit := f.conciseLimit()
	if f.SafetyMode == config.PreviewSafeFixes {
		limit = MaxBytes
	}
	b := budget{room: limit - len(c.JSON()) - len(fixesCut) - len(`,"fixes":[]`)}
	if len(f.introduced) > 1 {
		b.room -= len(fmt.Sprintf(listCut, summary.MaxListed, len(f.introduced)))
	}
	for _, found := range f.introduced[len(c.Introduced):min(len(f.introduced), f.listLimit())] {
		offer(&b, &c.Introduced, f.conciseFinding(found, width))
	}
	if len(c.Introduced) < len(f.introduced) {
		c.Summary += fmt.Sprintf(listCut, len(c.Introduced), len(f.introduced))
	}
	fixes := f.conciseFixes()
	isElsewhere := f.Root != origin.OS()
	if isElsewhere {
		b.room -= len(`,"workspace_root":""`) + text.JSONSize(f.Root)
	}
	offer(&b, &c.Fixes, fixes...)
	if isElsewhere && len(c.Fixes) > 0 {
		c.WorkspaceRoot = f.Root
	}
	if len(c.Fixes) < len(fixes) {
		c.Summary += fixesCut
	}
}

func (f *facts) conciseFinding(found finding.Finding, width int) ConciseFinding {
	return ConciseFinding{
		File:       text.ClipJSON(string(found.File), pathBytes),
		Line:       found.Range.StartLine,
		Column:     found.Range.StartColumn,
		Severity:   found.Severity,
		Rule:       text.ClipJSON(summary.Rule(found), phraseBytes),
		Message:    text.ClipJSON(found.Message, width),
		SourceLine: text.ClipJSON(f.Effect.SourceLines[found.ID], min(width, phraseBytes)),
	}
}

// conciseFixes returns the ready fixes, and those that a full reply would show.
func (f *facts) conciseFixes() []string {
	diffs := lists.Map(summary.ReadyFixes(f.Result), func(fix summary.ReadyFix) string { return fix.Diff })
	for _, preview := range f.previews {
		if !slices.Contains(diffs, preview.DiffPreview) {
			diffs = append(diffs, preview.DiffPreview)
		}
	}
	return diffs
}

func (f *facts) conciseNotes() []string {
	notes := lists.Map(f.Notes, api.Note.String)
	if note, cut := summary.OutputCut(f.Result); cut {
		notes = append(notes, note.String())
	}
	if f.Effect != nil && len(f.Effect.Repairs) > 0 {
		notes = append(notes, "repaired: "+text.Listed(f.Effect.Repairs, 1))
	}
	return notes
}

// abridged shortens the first few lines to a width, and counts the rest.
func abridged(lines []string, width int) []string {
	const mostListed = 6
	return summary.FirstOf(lines, mostListed, func(line string) string { return text.ClipJSON(line, width) })
}
