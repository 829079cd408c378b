package report

import (
	"slices"
	"strings"

	"shadowlens/internal/base/proc"
	"shadowlens/internal/base/redact"
)

// scrubber makes text fit to leave the process: free of secrets, and valid UTF-8, which JSON would otherwise force later.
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

func newScrubber(literals []string) *scrubber {
	return &scrubber{redactor: redact.New(literals), known: map[string]scrubbed{}}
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

func (s *scrubber) texts(raw []string) []string { return mapped(raw, s.text) }

// alters reports whether scrubbing changes any of the texts. A diff or a command that it changes would do something else.
func (s *scrubber) alters(raw ...string) bool { return !slices.Equal(s.texts(raw), raw) }

// redact replaces each text of the outcome with a scrubbed copy. It runs before any cut, which could leave half a secret.
func (f *facts) redact() {
	s := newScrubber(f.Config.RedactionLiterals())
	f.RequestID, f.Root = s.text(f.RequestID), s.text(f.Root)
	f.Notes, f.DeniedPaths = s.texts(f.Notes), s.texts(f.DeniedPaths)
	f.PermissionDecisions, f.LimitDecisions = s.texts(f.PermissionDecisions), s.texts(f.LimitDecisions)
	f.Checks = mapped(f.Checks, func(c RequiredCheck) RequiredCheck {
		c.Reason = s.text(c.Reason)
		return c
	})
	f.Commands = mapped(f.Commands, s.command)
	if f.Stop != nil {
		f.Stop = s.stop(*f.Stop)
	} else {
		f.Effect, f.caveats = s.effect(*f.Effect)
	}
	f.redactions = s.redactions
}

func (s *scrubber) command(r proc.Record) proc.Record {
	if !r.Failed && !r.TimedOut {
		r.Stdout, r.Stderr = "", ""
	}
	r.Command, r.Args, r.Dir = s.text(r.Command), s.texts(r.Args), s.text(r.Dir)
	r.Stdout, r.Stderr = s.text(redact.Printable(r.Stdout)), s.text(redact.Printable(r.Stderr))
	return r
}

func (s *scrubber) stop(stop Stop) *Stop {
	stop.Detail, stop.Files = s.text(stop.Detail), s.texts(stop.Files)
	if s.alters(stop.Remedy...) {
		stop.Remedy = nil
	}
	return &stop
}

// Suppressions returns all the suppressions of an effect, redacted as in its report.
func Suppressions(effect *Effect, literals []string) []Suppression {
	return mapped(effect.Suppressions, newScrubber(literals).suppression)
}

func (s *scrubber) suppression(x Suppression) Suppression {
	return Suppression{File: s.text(x.File), Line: x.Line, Text: clip(s.text(x.Text), sentenceBytes)}
}

// effect withholds each diff that scrubbing would alter, since applying it would write "[REDACTED]" into the user's code.
func (s *scrubber) effect(e Effect) (_ *Effect, caveats []string) {
	const why = " withheld: it holds a secret or text that is not UTF-8."
	e.Introduced, e.Fixed = s.listing(&e)
	e.Repairs, e.Suppressions = s.texts(e.Repairs), mapped(e.Suppressions, s.suppression)
	if s.alters(e.NormalizedPatch) {
		e.NormalizedPatch = ""
		caveats = append(caveats, "normalized_patch is"+why)
	}
	var fixes []SafeFix
	for _, fix := range e.SafeFixes {
		if !s.alters(fix.Diff) {
			fixes = append(fixes, SafeFix{fix.Tool, s.text(fix.File), s.texts(fix.Codes), fix.Diff})
		}
	}
	if len(fixes) < len(e.SafeFixes) {
		caveats = append(caveats, "A safe-fix preview is"+why)
	}
	e.SafeFixes = fixes
	return &e, caveats
}
