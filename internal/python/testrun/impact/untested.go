package impact

import (
	"maps"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/python/testrun/record"
)

// Function is a function as it is after the change.
type Function struct {
	Name string
	File fspath.Rel
	Line int
}

// Untested returns the functions that the change adds or edits, and that nothing entered according to the record made after it.
func (s *Selection) Untested(after *record.Record) (untested []Function) {
	entered := map[*part]bool{}
	for i, isReached := range after.Reached() {
		site := after.Sites[i]
		if e := s.edits[fspath.Rel(site.Name)]; e != nil && isReached && site.Kind == record.Function {
			entered[e.after.partAt(site.Line)] = true
		}
	}
	for _, file := range slices.Sorted(maps.Keys(s.edits)) {
		e := s.edits[file]
		changed := slices.Clone(e.added)
		for _, p := range e.rewritten() {
			changed = append(changed, e.later[p])
		}
		for _, p := range e.after.parts {
			if p.kind == functionPart && !entered[p] && slices.Contains(changed, p) && !isDeclaration(p) {
				untested = append(untested, Function{p.qualifiedName(), file, p.first})
			}
		}
	}
	return untested
}

// isDeclaration reports whether a function has no code to run, as with an overload or a protocol's member.
func isDeclaration(function *part) bool {
	return slices.Contains([]string{"", "...", "pass"}, strings.TrimSpace(function.body))
}
