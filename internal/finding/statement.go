package finding

import (
	"index/suffixarray"
	"slices"
	"strconv"
	"strings"

	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/text"
)

// statement is a Statement with what a patch does to it.
type statement struct {
	*Statement
	owner *definition
	// index is its place in the owner.
	index int
	// other is the same statement on the other side of the patch, or nil. kept says that both read the same.
	other *statement
	kept  bool
	// hunk numbers the runs of changed statements in the owner from 1, alike on both sides.
	hunk int
	// header is the statement that opens the block around it, or nil.
	header *statement
	// replaced says that the other side of its hunk has a changed statement that starts alike.
	replaced bool

	// These are worked out on first use.
	suffixes *suffixarray.Index
	places   map[string][]int
}

// align finds what becomes of each statement of a definition: it is kept, edited or removed.
func align(before, after []*statement) {
	hunks := statementHunks(before, after)
	for i, h := range hunks {
		for _, s := range slices.Concat(h.before, h.after) {
			s.hunk = i + 1
		}
	}
	keep := func(a, b *statement) {
		a.link(b)
		a.kept, b.kept = true, true
	}
	inHunk := func(s *statement) bool { return s.hunk > 0 }
	zipGroups(without(before, inHunk), without(after, inHunk), anyStatement, keep)
	// A statement that only changes places with others is kept too.
	zipGroups(without(before, isLinked), without(after, isLinked), statementText, keep)
	for _, h := range hunks {
		zipGroups(without(h.before, isLinked), without(h.after, isLinked), statementLead, (*statement).link)
		zipGroups(without(h.before, isLinked), without(h.after, isLinked), anyStatement, (*statement).link)
		markReplaced(h.before, h.after)
		markReplaced(h.after, h.before)
	}
}

func markReplaced(statements, others []*statement) {
	leads := map[string]bool{}
	for _, other := range others {
		leads[other.Lead] = leads[other.Lead] || !other.kept
	}
	for _, s := range statements {
		s.replaced = leads[s.Lead]
	}
}

// hunk is a run of statements that differ.
type hunk struct{ before, after []*statement }

// statementHunks lets the depth decide which of two equal statements is kept, unless that keeps fewer, as when a block is wrapped.
func statementHunks(before, after []*statement) []hunk {
	var byDepth []hunk
	for _, h := range compareBy(hunk{before, after}, statementDepthAndText) {
		byDepth = append(byDepth, compareBy(h, statementText)...)
	}
	if byDepth == nil {
		return nil
	}
	if byText := compareBy(hunk{before, after}, statementText); removedBy(byText) < removedBy(byDepth) {
		return byText
	}
	return byDepth
}

func compareBy(whole hunk, key func(*statement) string) []hunk {
	return lists.Map(text.Compare(lists.Map(whole.before, key), lists.Map(whole.after, key)), func(h text.Hunk) hunk {
		return hunk{whole.before[h.OldStart:][:h.OldLines], whole.after[h.NewStart:][:h.NewLines]}
	})
}

func removedBy(hunks []hunk) (count int) {
	for _, h := range hunks {
		count += len(h.before)
	}
	return count
}

func without(statements []*statement, unwanted func(*statement) bool) []*statement {
	return slices.DeleteFunc(slices.Clone(statements), unwanted)
}

func isLinked(s *statement) bool        { return s.other != nil }
func anyStatement(*statement) string    { return "" }
func statementText(s *statement) string { return s.Text + "\n" + s.Handles }
func statementLead(s *statement) string { return s.Lead }
func statementDepthAndText(s *statement) string {
	return strconv.Itoa(s.Depth) + " " + statementText(s)
}

func (s *statement) link(after *statement) { s.other, after.other = after, s }

// staysInPlace reports whether the other side has a statement in the same place that starts alike.
func (s *statement) staysInPlace() bool { return s.other != nil && s.other.Lead == s.Lead }

// feeds reports whether s defines a variable that the other side's version of user has.
func (s *statement) feeds(user *statement) bool {
	return user.other != nil && slices.ContainsFunc(s.Bindings, func(b Binding) bool {
		return user.other.holds(" " + b.Name + " ")
	})
}

// holdsHeaderOf reports whether s has taken in the header of a statement of the other side, which the patch removes.
//
//	-for x in xs:
//	-    names.append(x.name)
//	+names = [x.name for x in xs]
func (s *statement) holdsHeaderOf(other *statement) bool {
	header := other.header
	return header != nil && !header.kept && !header.staysInPlace() && s.hunk == other.hunk &&
		s.holds(" "+strings.TrimSuffix(header.Text, ":"))
}

// cell returns the notebook's cell that holds a statement of the top level, or nil.
func (s *statement) cell() *statement {
	for s != nil && !s.IsCell {
		s = s.header
	}
	return s
}

// movesWithNeighbor reports whether the statement before or after s goes to the same side of its equal.
// One as short as "else :" proves nothing.
func (s *statement) movesWithNeighbor(equal *statement) bool {
	return slices.ContainsFunc([]int{-1, 1}, func(step int) bool {
		a, b := s.neighbor(step), equal.neighbor(step)
		return a != nil && b != nil && !a.kept && !b.kept && a.Text == b.Text && strings.Count(a.Text, " ") > 1
	})
}

func (s *statement) neighbor(step int) *statement {
	if i := s.index + step; i >= 0 && i < len(s.owner.statements) {
		return s.owner.statements[i]
	}
	return nil
}
