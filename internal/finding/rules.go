package finding

import (
	"regexp"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/text"
)

// rule is one kind of evidence that two findings of equal identity are the same.
type rule struct {
	// keys says where a finding stands. Two findings must share a key.
	keys func(*placed) []key
	// fits, if not nil, must approve of them too.
	fits func(before, after *placed) bool
	// unnamed lets the messages differ in the name that they quote for their subject, as when a variable is renamed.
	unnamed bool
}

// key is a place, as far as one rule cares.
type key struct {
	file         fspath.Rel
	owner        *definition
	statement    *statement
	major, minor int
	code         string
}

// rules go from the surest evidence to the weakest. Equal messages alone never pair: a fix must not pay for a new error.
// Only the first four take a finding in a kept statement, so one that appears or vanishes there is never put down to a move.
func rules() []rule {
	return []rule{
		{keys: wholeFile},
		{keys: keptStatement},
		{keys: keptLine},
		{keys: coveredStatements, fits: eitherIsBlock},
		{keys: editedStatement},
		{keys: editedStatement, unnamed: true},
		{keys: expressionInOwner, fits: isRearranged},
		{keys: editedExpression, fits: isSameExpression},
		{keys: expressionAnywhere, fits: isMoved},
	}
}

func wholeFile(p *placed) []key {
	if !p.isAboutFile() {
		return nil
	}
	return []key{{file: p.file}}
}

func keptStatement(p *placed) []key {
	if p.statement == nil || !p.statement.kept {
		return nil
	}
	return []key{{statement: p.shared(p.statement), major: p.subject.Offset, code: p.marked}}
}

func keptLine(p *placed) []key {
	if p.line == 0 {
		return nil
	}
	k := key{file: p.file, major: p.line, minor: p.Range.StartColumn, code: p.marked}
	if p.subject.Expression != "" {
		k.owner = p.owner(p.statement)
	}
	return []key{k}
}

// coveredStatements pairs findings about several statements, such as unsorted imports, whose ranges overlap.
func coveredStatements(p *placed) (keys []key) {
	for _, s := range p.block {
		if s.kept {
			keys = append(keys, key{statement: p.shared(s)})
		} else if owner := p.owner(s); owner != nil {
			keys = append(keys, key{owner: owner, major: s.hunk})
		}
	}
	return keys
}

func eitherIsBlock(before, after *placed) bool { return len(before.block) > 1 || len(after.block) > 1 }

// inEditedStatement returns the key of some code in a statement that is edited where it stands.
func inEditedStatement(p *placed, code string) []key {
	if !p.isChanged() || p.statement.other == nil {
		return nil
	}
	k := key{statement: p.shared(p.statement), code: code}
	if p.pinned {
		k.major = p.line
	}
	return []key{k}
}

// editedStatement pairs an expression that outlasts an edit to its statement.
//
//	-print(head.group())
//	+print("found", head.group())
func editedStatement(p *placed) []key { return inEditedStatement(p, p.expanded) }

// editedExpression pairs an expression that is edited in a way that does not bear on the finding.
//
//	-find(name).size
//	+find(name, deep=True).size
func editedExpression(p *placed) []key { return inEditedStatement(p, p.subject.Gist) }

func isSameExpression(before, after *placed) bool {
	return keepsOrder(before, after) && keepsValue(before, after)
}

// keepsOrder tells apart the expressions of a statement that start alike, as long as there are as many.
//
//	-pair = [send(), send(2)]
//	+pair = [send(1), send()]
func keepsOrder(before, after *placed) bool {
	oldIndex, oldCount := before.occurrence()
	newIndex, newCount := after.occurrence()
	return oldCount != newCount || oldIndex == newIndex
}

// keepsValue lets an exact subject gain or lose whole items, such as arguments. If its first line stays, one item may change instead.
// More than that could mend one fault and make another.
func keepsValue(before, after *placed) bool {
	if !before.subject.Exact {
		return true
	}
	a, b := items(before.expanded), items(after.expanded)
	if len(a) == len(b) && before.line != 0 && before.line == after.line {
		hunks := text.Compare(a, b)
		return len(hunks) == 1 && hunks[0].OldLines == 1
	}
	return isSubsequence(a, b) || isSubsequence(b, a)
}

var itemSeparator = regexp.MustCompile(`(?: [][(){},])+`)

func items(code string) []string { return itemSeparator.Split(code, -1) }

func isSubsequence(part, whole []string) bool {
	for _, item := range whole {
		if len(part) > 0 && part[0] == item {
			part = part[1:]
		}
	}
	return len(part) == 0
}

// expressionInOwner pairs an expression that goes to another statement of its definition. It must occur as often as it did:
// one more use means that the old one was mended and a new one added.
//
//	-return size("1") + 1
//	+n = size("1")
//	+return n + 1
func expressionInOwner(p *placed) []key {
	if !p.isLoose() || p.owner(p.statement) == nil || p.subject.Expression == "" {
		return nil
	}
	return []key{{owner: p.owner(p.statement), major: p.statement.owner.changedUses(p.subject.Expression), code: p.expanded}}
}

// isRearranged tells an expression that travels from one statement that is mended while another is broken.
//
//	-first = user.name
//	-last = ""
//	+first = ""
//	+last = user.name
func isRearranged(before, after *placed) bool {
	from, to := before.statement, after.statement
	if to.feeds(from) || from.feeds(to) || from.hunk == to.hunk && from.Lead == to.Lead {
		return true
	}
	leaves := !from.staysInPlace() || from.holdsHeaderOf(to)
	enters := !to.staysInPlace() || to.holdsHeaderOf(from)
	return leaves && enters
}

func expressionAnywhere(p *placed) []key {
	if !p.isLoose() {
		return nil
	}
	return []key{{code: p.marked}}
}

// isMoved reports whether code goes from one definition to another. That the same line is deleted from one function and added
// to another is not enough, since the second worked before.
func isMoved(before, after *placed) bool {
	from, to := before.statement, after.statement
	switch {
	case from.owner.other == to.owner:
		return false
	case from.IsComment:
		return from.Text == to.Text
	case isExtracted(before, to.owner), isExtracted(after, from.owner):
		return true
	case before.usesLeft() > 0 || after.usesLeft() > 0:
		return false
	case from.Text == to.Text && from.movesWithNeighbor(to):
		return true
	case from.staysInPlace() || to.staysInPlace():
		return false
	case from.owner.isTopLevel() && to.owner.isTopLevel():
		return from.Text == to.Text || before.subject.Expression != "" && from.Lead == to.Lead
	default:
		return from.Text == to.Text && (from.owner.isTopLevel() || to.owner.isTopLevel())
	}
}

// isExtracted reports whether the other side of the patch has a call in place of the finding's expression, to a helper that
// only it has. Seen from the patched side, that is a helper that is inlined.
func isExtracted(p *placed, helper *definition) bool {
	if helper.other != nil || helper.isTopLevel() {
		return false
	}
	calls := p.statement.owner.other.changedUses(helper.shortName())
	// A value that is faulty only in the way it is used may stay, to be handed to the helper.
	isValue := p.subject.Destination != "" || !strings.Contains(p.subject.Expression, " ")
	return calls > 0 && (p.usesLeft() == 0 || isValue && p.usesLeft() <= calls)
}
