// Package redact makes text safe to show: it hides secrets and strips terminal controls.
package redact

import (
	"cmp"
	"slices"
	"strings"
)

// Marker stands in for a secret.
const Marker = "[REDACTED]"

// Redactor hides well-known kinds of secret and a list of literals. It is safe for concurrent use.
// A nil Redactor hides the well-known kinds.
type Redactor struct {
	literals []string
}

// New returns a Redactor that also hides the given strings.
func New(literals []string) *Redactor {
	var r Redactor
	for _, literal := range literals {
		if literal != "" {
			r.literals = append(r.literals, spellings(literal)...)
		}
	}
	return &r
}

// A span is the byte range of a secret.
type span struct{ start, end int }

// Redact returns s with a Marker for each secret, and how many it put in. Redacting the result again changes nothing.
func (r *Redactor) Redact(s string) (string, int) {
	// The text between markers is searched on its own, so that no rule or literal can match part of a marker.
	var pieces []string
	markers := -1
	for piece := range strings.SplitSeq(s, Marker) {
		pieces = r.appendHarmless(pieces, piece)
		markers++
	}
	return strings.Join(pieces, Marker), len(pieces) - 1 - markers
}

// PrivateKeys hides each line of the private keys in a text, and keeps the line breaks.
// It is for a text of which single lines will be shown, since a line from the middle of a key cannot be recognised alone.
func PrivateKeys(s string) string {
	return privateKey.ReplaceAllStringFunc(s, func(key string) string { return lineText.ReplaceAllLiteralString(key, Marker) })
}

// appendHarmless appends the pieces of s that lie around its secrets, one more than there are secrets.
// It searches each piece again, because taking a secret out can expose the start of another.
func (r *Redactor) appendHarmless(pieces []string, s string) []string {
	secrets := r.find(s)
	if len(secrets) == 0 {
		return append(pieces, s)
	}
	slices.SortFunc(secrets, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	end := 0
	for i, secret := range secrets {
		if i == 0 || secret.start > end {
			pieces = r.appendHarmless(pieces, s[end:secret.start])
		}
		end = max(end, secret.end)
	}
	return r.appendHarmless(pieces, s[end:])
}

// find returns non-empty spans, in any order. They may overlap.
func (r *Redactor) find(s string) []span {
	var secrets []span
	lower := strings.ToLower(s)
	for _, rule := range rules {
		secrets = append(secrets, rule.find(s, lower)...)
	}
	if r != nil {
		for _, literal := range r.literals {
			secrets = append(secrets, findWhole(s, literal)...)
			secrets = append(secrets, findCut(s, literal)...)
		}
	}
	return secrets
}
