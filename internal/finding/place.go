package finding

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
)

// identity is what stays the same when a finding only moves.
type identity struct {
	code, message string
	source        Source
	severity      Severity
}

// placed is a finding with its surroundings, in terms that both sides of the patch share.
type placed struct {
	Finding
	side     side
	identity identity
	// file is the name that the patch leaves the file with.
	file fspath.Rel
	// line is the first line's number in the patched file, or 0 if the patch does not keep it.
	line int
	// pinned says that the finding lies within that line, and that the line stays in its statement.
	pinned bool

	// The rest is set only in a changed file.

	subject Subject
	// statement is where the range starts, and block holds all the statements in the range.
	statement *statement
	block     []*statement
	// marked is the subject with the patch's new names, and expanded is that with the values of its new and removed variables.
	marked, expanded string
}

// layout knows what a patch does to the definitions, statements and names of its files.
type layout struct {
	revisions [2]map[fspath.Rel]*Revision
	versions  map[*Revision][2]*version
	renames   renames
}

func newLayout(revisions []*Revision) *layout {
	l := &layout{
		revisions: [2]map[fspath.Rel]*Revision{byFile(revisions, original), byFile(revisions, patched)},
		versions:  map[*Revision][2]*version{},
		renames:   renames{},
	}
	before, after := make([]*version, len(revisions)), make([]*version, len(revisions))
	for i, r := range revisions {
		oldAnchors, newAnchors := r.anchors()
		before[i], after[i] = newVersion(oldAnchors), newVersion(newAnchors)
		l.versions[r] = [2]*version{before[i], after[i]}
	}
	linkDefinitions(before, after)
	for i, r := range revisions {
		l.renames.addFile(r.OldFile, r.NewFile)
		l.renames.addNames(before[i], after[i])
	}
	return l
}

var (
	quotedLine = regexp.MustCompile(`\b(?:cell \d+, )?line \d+`)
	// measure matches the figures in "Line too long (109 > 100)". Such a finding is about its statement, wherever the limit falls.
	measure = regexp.MustCompile(`\(\d+ ?[>/] ?\d+`)
)

func (l *layout) place(f Finding, s side) *placed {
	p := &placed{Finding: f, side: s, file: f.File}
	message := f.Message
	if strings.Contains(message, "line ") {
		message = quotedLine.ReplaceAllString(message, "line N")
	}
	isMeasure := strings.Contains(message, "(") && measure.MatchString(message)
	if isMeasure {
		message = measure.ReplaceAllString(message, "(N")
	}
	p.identity = identity{f.Code, l.renames.apply(message), f.Source, f.Severity}

	r := l.revisions[s][f.File]
	otherLine, kept := r.follow(s, f.Range.StartLine)
	if kept && s == original {
		p.line = otherLine
	} else if kept {
		p.line = f.Range.StartLine
	}
	if r == nil {
		return p
	}
	p.file = cmp.Or(r.NewFile, r.OldFile)
	v := l.versions[r][s]
	if len(v.statements) == 0 || p.isAboutFile() {
		return p
	}
	p.subject = v.subject(f)
	if isMeasure {
		p.subject = Subject{First: p.subject.First, Last: p.subject.First}
	}
	p.block = v.statements[p.subject.First : max(p.subject.First, p.subject.Last)+1]
	p.statement = p.block[0]
	if other := p.statement.other; kept && other != nil && f.Range.EndLine == f.Range.StartLine {
		p.pinned = other.FirstLine <= otherLine && otherLine <= other.LastLine
	}
	code := p.subject.Destination + " : " + p.subject.Expression
	p.marked = l.renames.apply(code)
	p.expanded = p.marked
	if !p.statement.kept {
		p.expanded = l.renames.apply(p.statement.owner.expand(code))
	}
	p.subject.Gist = l.renames.apply(p.subject.Gist)
	return p
}

// isAboutFile reports whether the range is empty and at the very top, which is how checkers mark a whole file.
func (p *placed) isAboutFile() bool {
	r := p.Range
	return max(r.StartLine, r.StartColumn, r.EndLine, r.EndColumn) <= 1
}

// isChanged reports whether the finding stands in a statement that the patch adds, edits or removes.
func (p *placed) isChanged() bool { return p.statement != nil && !p.statement.kept }

// isLoose reports whether the finding's expression may have come from, or gone to, another statement.
func (p *placed) isLoose() bool { return p.isChanged() && !p.pinned }

// usesLeft counts the finding's expression in the changed statements of its definition, on the other side of the patch.
func (p *placed) usesLeft() int { return p.statement.owner.other.changedUses(p.subject.Expression) }

// occurrence counts the expression's first word in its statement: ahead of the finding, and in all.
func (p *placed) occurrence() (index, count int) {
	first, _, _ := strings.Cut(p.subject.Expression, " ")
	places := p.statement.placesOf(first)
	index, _ = slices.BinarySearch(places, p.subject.Offset)
	return index, len(places)
}

// shared returns one value for both versions of a statement: the patched one, or nil if there is only one.
func (p *placed) shared(s *statement) *statement {
	if s.other == nil || p.side == original {
		return s.other
	}
	return s
}

// owner is like shared, for the definition around a statement.
func (p *placed) owner(s *statement) *definition {
	if s.owner.other == nil || p.side == original {
		return s.owner.other
	}
	return s.owner
}
