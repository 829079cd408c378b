package finding

import (
	"strings"

	"shadowlens/internal/base/fspath"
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
		{keys: editedExpression, fits: keepsValue},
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
	if p.statement != nil {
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

func keepsValue(before, after *placed) bool {
	a, b := strings.Fields(before.expanded), strings.Fields(after.expanded)
	return !before.subject.Exact || isSubsequence(a, b) || isSubsequence(b, a)
}

func isSubsequence(part, whole []string) bool {
	for _, word := range whole {
		if len(part) > 0 && part[0] == word {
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
	switch {
	case to.feeds(from) || from.feeds(to):
		return true
	case from.hunk == to.hunk:
		return from.Lead == to.Lead || !from.staysInPlace() || !to.staysInPlace()
	default:
		return !from.staysInPlace() && !to.staysInPlace()
	}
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
	expression := before.subject.Expression
	if from.owner.other == to.owner || from.owner.other.changedUses(expression) > 0 || to.owner.other.changedUses(expression) > 0 {
		return false
	}
	isExtracted := to.owner.other == nil && from.owner.other.changedUses(to.owner.shortName()) > 0
	isInlined := from.owner.other == nil && to.owner.other.changedUses(from.owner.shortName()) > 0
	isEqual := from.Text == to.Text
	switch {
	case isExtracted, isInlined, isEqual && from.movesWithNeighbor(to):
		return true
	case from.staysInPlace() || to.staysInPlace():
		return false
	case from.owner.isTopLevel() && to.owner.isTopLevel():
		return isEqual || expression != "" && from.Lead == to.Lead
	default:
		return isEqual && (from.owner.isTopLevel() || to.owner.isTopLevel())
	}
}
