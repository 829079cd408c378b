package finding

import (
	"regexp"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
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
	byOld, byNew := index(revisions)
	fixed, introduced := make([]placed, len(before)), make([]placed, len(after))
	for i, f := range before {
		fixed[i] = byOld[f.File].placeOld(f)
	}
	for i, f := range after {
		introduced[i] = byNew[f.File].placeNew(f)
	}

	// From the surest evidence to the weakest. Equal messages alone never pair: a fix must not pay for a new error.
	//
	//	-total = price + tax      the statement still starts with "total", in the same hunk and function,
	//	+total = price + 2 * tax  so an error that both lines have is the same one
	for _, same := range []func(placed) (matchKey, bool){samePosition, sameHunkAndText, sameStatement, sameExpression} {
		fixed, introduced = pair(fixed, introduced, same, same)
	}
	// A line that the patch corrects where it stands has not moved, unless its function is split up or merged.
	//
	//	-    log(missing)  the line leaves one function and arrives in another, with its error
	//	 def other():
	//	+    log(missing)
	fixed, introduced = pair(fixed, introduced, removedText, movedText)
	fixed, introduced = pair(fixed, introduced, movedText, movedWithoutOwner)
	fixed, introduced = pair(fixed, introduced, movedWithoutOwner, movedText)
	// Among equal lines, a diff may keep another one than the author did.
	fixed, introduced = pair(fixed, introduced, rewrittenInOwner, inOwner)
	fixed, introduced = pair(fixed, introduced, inOwner, rewrittenInOwner)
	return Difference{Introduced: sorted(introduced), Fixed: sorted(fixed)}
}

// Remote returns the part of d that stands on lines which the patch leaves alone.
func (d Difference) Remote(revisions []*Revision) Difference {
	byOld, byNew := index(revisions)
	var remote Difference
	for _, f := range d.Fixed {
		if byOld[f.File].placeOld(f).kept {
			remote.Fixed = append(remote.Fixed, f)
		}
	}
	for _, f := range d.Introduced {
		if byNew[f.File].placeNew(f).kept {
			remote.Introduced = append(remote.Introduced, f)
		}
	}
	return remote
}

func index(revisions []*Revision) (byOld, byNew map[fspath.Rel]*Revision) {
	byOld, byNew = map[fspath.Rel]*Revision{}, map[fspath.Rel]*Revision{}
	for _, r := range revisions {
		byOld[r.OldFile] = r
		byNew[r.NewFile] = r
	}
	return byOld, byNew
}

// identity is what stays the same when a finding only moves.
type identity struct {
	file          fspath.Rel
	code, message string
	source        Source
	severity      Severity
}

// placed is a finding with its position in terms that both sides of the patch share.
type placed struct {
	Finding
	identity identity
	// kept says that the patch leaves the first line alone; line is then its index in the patched file.
	kept bool
	line int
	// hunk is the first hunk that the range touches, or -1.
	hunk int
	// text is the first line, and marked the part of it in the range.
	text, marked string
	// owner is the enclosing def or class, and lead the statement's first token, if the other side has them too.
	owner, lead string
}

var quotedLine = regexp.MustCompile(`\bline \d+`)

func newPlaced(f Finding, file fspath.Rel, message string) placed {
	if strings.Contains(message, "line ") {
		message = quotedLine.ReplaceAllString(message, "line N")
	}
	return placed{
		Finding: f, identity: identity{file, f.Code, message, f.Source, f.Severity},
		kept: true, line: f.Range.StartLine - 1, hunk: -1,
	}
}

// matchKey is one kind of evidence that two findings are the same.
type matchKey struct {
	identity
	major, minor int
	owner, text  string
}

func samePosition(p placed) (matchKey, bool) {
	return matchKey{identity: p.identity, major: p.line, minor: p.Range.StartColumn}, p.kept
}

func sameHunkAndText(p placed) (matchKey, bool) {
	return matchKey{identity: p.identity, major: p.hunk, owner: p.owner, text: p.text}, p.hunk >= 0
}

func sameStatement(p placed) (matchKey, bool) {
	return matchKey{identity: p.identity, major: p.hunk, owner: p.owner, text: p.lead}, p.hunk >= 0
}

var startsWithName = regexp.MustCompile(`^[\pL_]`)

// sameExpression leaves out literals, which two unrelated statements easily share.
func sameExpression(p placed) (matchKey, bool) {
	return matchKey{identity: p.identity, major: p.hunk, owner: p.owner, text: p.marked}, p.hunk >= 0 && startsWithName.MatchString(p.marked)
}

// movedText pairs a line that the patch removes with an equal one that it adds.
func movedText(p placed) (matchKey, bool) {
	return matchKey{identity: p.identity, text: p.text}, p.text != "" && !p.kept
}

// removedText leaves out a line whose hunk still has a statement that starts alike.
func removedText(p placed) (matchKey, bool) {
	at, ok := movedText(p)
	return at, ok && p.lead == ""
}

func movedWithoutOwner(p placed) (matchKey, bool) {
	at, ok := movedText(p)
	return at, ok && p.owner == ""
}

func inOwner(p placed) (matchKey, bool) {
	return matchKey{identity: p.identity, owner: p.owner, text: p.text}, p.text != ""
}

func rewrittenInOwner(p placed) (matchKey, bool) {
	at, ok := inOwner(p)
	return at, ok && !p.kept
}

// pair removes, one for one and in order, the findings of both lists that have the same key.
func pair(before, after []placed, keyBefore, keyAfter func(placed) (matchKey, bool)) (restBefore, restAfter []placed) {
	waiting := map[matchKey][]int{}
	for i, p := range before {
		if at, ok := keyBefore(p); ok {
			waiting[at] = append(waiting[at], i)
		}
	}
	paired := make([]bool, len(before))
	for _, p := range after {
		if at, ok := keyAfter(p); ok && len(waiting[at]) > 0 {
			paired[waiting[at][0]] = true
			waiting[at] = waiting[at][1:]
		} else {
			restAfter = append(restAfter, p)
		}
	}
	for i, p := range before {
		if !paired[i] {
			restBefore = append(restBefore, p)
		}
	}
	return restBefore, restAfter
}

func sorted(list []placed) []Finding {
	var findings []Finding
	for _, p := range list {
		findings = append(findings, p.Finding)
	}
	slices.SortFunc(findings, ByPosition)
	return findings
}
