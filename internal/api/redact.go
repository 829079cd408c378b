package api

import (
	"cmp"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/proc"
	"shadowlens/internal/base/redact"
	"shadowlens/internal/base/text"
	"shadowlens/internal/config"
	"shadowlens/internal/finding"
)

// maxSuppressionBytes bounds the text of a suppression, which may be a very long line.
const maxSuppressionBytes = 300

// Finish returns a copy of a raw result that is fit to leave the process: consistent, redacted, and with ids for its findings.
// It comes before any cut, which could leave half a secret.
func (r Result) Finish(settings config.Config) *Result {
	r.MaxDiagnostics = settings.MaxDiagnostics
	// A refused request may name a mode that does not exist.
	if _, err := config.ParseMode(string(r.Mode)); err != nil {
		r.Mode = cmp.Or(settings.DefaultMode, config.Standard)
	}
	if _, err := config.ParseSafetyMode(string(r.SafetyMode)); err != nil {
		r.SafetyMode = cmp.Or(settings.DefaultSafetyMode, config.ReadOnly)
	}

	s := newScrubber(settings)
	r.RequestID = s.text(r.RequestID)
	r.Root = s.text(r.Root)
	if failure := r.Unanswered(); failure != nil {
		r.Failure = s.failure(*failure)
	}
	if r.Effect != nil {
		r.Effect = s.effect(*r.Effect)
	}
	r.Notes = lists.Map(r.Notes, func(note Note) Note {
		note.Text = s.text(note.Text)
		return note
	})
	r.NotChecked = lists.Map(r.NotChecked, func(gap Gap) Gap {
		gap.File = s.path(gap.File)
		gap.Reason = s.text(gap.Reason)
		return gap
	})
	slices.SortStableFunc(r.NotChecked, func(a, b Gap) int { return cmp.Compare(a.File, b.File) })
	r.Checks = lists.Map(r.Checks, func(check CheckStatus) CheckStatus {
		check.Reason = s.text(check.Reason)
		return check
	})
	r.Commands = lists.Map(r.Commands, func(record proc.Record) proc.Record { return s.command(record, settings.MaxOutputBytes) })
	r.Audit = Audit{
		PermissionDecisions: s.texts(r.Audit.PermissionDecisions),
		DeniedPaths:         s.texts(r.Audit.DeniedPaths),
		LimitDecisions:      s.texts(r.Audit.LimitDecisions),
	}
	r.Audit.Redactions = s.redactions
	return &r
}

// scrubber frees text of secrets and makes it valid UTF-8, which JSON would otherwise force later.
type scrubber struct {
	redactor *redact.Redactor
	// known spares the redactor the thousands of repeats that one broken signature can cause.
	known      map[string]scrubbed
	redactions int
}

type scrubbed struct {
	text       string
	redactions int
}

func newScrubber(settings config.Config) *scrubber {
	return &scrubber{redactor: redact.New(settings.RedactionLiterals()), known: map[string]scrubbed{}}
}

func (s *scrubber) text(raw string) string {
	result, ok := s.known[raw]
	if !ok {
		result.text, result.redactions = s.redactor.Redact(raw)
		result.text = strings.ToValidUTF8(result.text, "\uFFFD")
		s.known[raw] = result
	}
	s.redactions += result.redactions
	return result.text
}

func (s *scrubber) texts(raw []string) []string { return lists.Map(raw, s.text) }

func (s *scrubber) path(raw fspath.Rel) fspath.Rel { return fspath.Rel(s.text(string(raw))) }

// alters reports whether scrubbing changes any of the texts. A diff or a command that it changes would do something else.
func (s *scrubber) alters(raw ...string) bool { return !slices.Equal(s.texts(raw), raw) }

func (s *scrubber) command(r proc.Record, maxOutputBytes int) proc.Record {
	if !r.Failed && !r.TimedOut {
		r.Stdout, r.Stderr = "", ""
	}
	r.Command = s.text(r.Command)
	r.Args = s.texts(r.Args)
	r.Dir = s.text(r.Dir)
	r.Stdout = text.ClipJSON(s.text(redact.Printable(r.Stdout)), maxOutputBytes)
	r.Stderr = text.ClipJSON(s.text(redact.Printable(r.Stderr)), maxOutputBytes)
	return r
}

func (s *scrubber) failure(f Failure) *Failure {
	f.Detail = s.text(f.Detail)
	f.Files = s.texts(f.Files)
	if s.alters(f.Remedy...) {
		f.Remedy = nil
	}
	return &f
}

// effect withholds each diff that scrubbing would alter, since applying it would write "[REDACTED]" into the user's code.
func (s *scrubber) effect(e Effect) *Effect {
	e.Introduced = s.findings("i", e.Introduced)
	e.Fixed = s.findings("f", e.Fixed)
	e.Late = s.findings("l", e.Late)
	e.Repairs = s.texts(e.Repairs)
	e.Suppressions = lists.Map(e.Suppressions, func(x Suppression) Suppression {
		return Suppression{File: s.path(x.File), Line: x.Line, Text: text.ClipJSON(s.text(x.Text), maxSuppressionBytes)}
	})
	if s.alters(e.NormalizedPatch) {
		e.NormalizedPatch = ""
		e.PatchWithheld = true
	}
	var fixes []SafeFix
	for _, fix := range e.SafeFixes {
		if s.alters(fix.Diff) {
			e.FixWithheld = true
			continue
		}
		fixes = append(fixes, SafeFix{Tool: fix.Tool, File: s.path(fix.File), Codes: s.texts(fix.Codes), Diff: fix.Diff})
	}
	e.SafeFixes = fixes
	return &e
}

// findings derives ids from redacted text, so that they reveal nothing of a secret.
// Positions play no part, so that a finding keeps its id when a revised patch moves it.
func (s *scrubber) findings(prefix string, raw []finding.Finding) []finding.Finding {
	findings := slices.SortedFunc(slices.Values(raw), finding.ByPosition)
	var ids finding.IDs
	for i := range findings {
		f := &findings[i]
		f.Code = s.text(f.Code)
		f.Message = s.text(f.Message)
		f.File = s.path(f.File)
		f.Fix = nil
		f.ID = ids.Next(prefix, string(f.Source), f.Code, string(f.File), f.Message)
	}
	return findings
}
