package finding

import (
	"slices"
	"strings"

	"shadowlens/internal/base/lists"
)

// Difference holds the findings that a patch introduces, at their patched positions, and fixes, at their original ones.
type Difference struct {
	Introduced, Fixed []Finding
}

// Empty reports whether the patch makes no difference.
func (d Difference) Empty() bool { return len(d.Introduced) == 0 && len(d.Fixed) == 0 }

// Compare pairs each finding that a patch only moves with its former self, and returns the rest.
// A file without a revision is taken to be unchanged.
func Compare(before, after []Finding, revisions []*Revision) Difference {
	if len(before) == 0 || len(after) == 0 {
		revisions = nil // nothing can pair, so nothing need be parsed
	}
	l := newLayout(revisions)
	fixed, introduced := l.placeAll(before, original), l.placeAll(after, patched)
	for _, r := range rules() {
		fixed, introduced = r.pair(fixed, introduced)
	}
	return Difference{Introduced: findingsOf(introduced), Fixed: findingsOf(fixed)}
}

// placeAll returns the findings in order of position, so that the pairs do not depend on the order in which a checker spoke.
func (l *layout) placeAll(findings []Finding, s side) []*placed {
	all := lists.Map(findings, func(f Finding) *placed { return l.place(f, s) })
	slices.SortStableFunc(all, func(a, b *placed) int { return ByPosition(a.Finding, b.Finding) })
	return all
}

func findingsOf(list []*placed) (findings []Finding) {
	for _, p := range list {
		findings = append(findings, p.Finding)
	}
	return findings
}

// maxTries is how many findings with the same key are tried as a partner. It keeps pairing linear.
const maxTries = 64

// pair removes, one for one and in order, the findings of both lists that the rule takes to be the same.
func (r rule) pair(before, after []*placed) (restBefore, restAfter []*placed) {
	type slot struct {
		identity
		key
	}
	waiting := map[slot][]*placed{}
	for _, p := range before {
		for _, k := range r.keys(p) {
			at := slot{r.identity(p), k}
			waiting[at] = append(waiting[at], p)
		}
	}
	paired := map[*placed]bool{}
	for _, p := range after {
		for _, k := range r.keys(p) {
			at := slot{r.identity(p), k}
			queue := waiting[at]
			i := slices.IndexFunc(queue[:min(len(queue), maxTries)], func(old *placed) bool {
				return !paired[old] && (r.fits == nil || r.fits(old, p)) && !isElsewhere(old, p)
			})
			if i >= 0 {
				paired[queue[i]], paired[p] = true, true
				copy(queue[1:], queue[:i])
				waiting[at] = queue[1:]
				break
			}
		}
	}
	isPaired := func(p *placed) bool { return paired[p] }
	return slices.DeleteFunc(before, isPaired), slices.DeleteFunc(after, isPaired)
}

func (r rule) identity(p *placed) identity {
	id := p.identity
	if r.unnamed {
		name := p.subject.Expression
		id.message = strings.NewReplacer(`"`+name+`"`, "", "`"+name+"`", "").Replace(id.message)
	}
	return id
}
