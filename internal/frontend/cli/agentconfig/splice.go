package agentconfig

import (
	"cmp"
	"slices"
	"strings"
)

// insert returns the text with m as the last child of parent, laid out like its neighbours. cut undoes it.
func insert(text string, parent *node, m member) string {
	style := layoutOf(text, parent)
	closer := parent.end - 1
	inside := text[parent.start+1 : closer]
	indent := indentAt(text, parent.start)
	if isBlank(inside) && !strings.Contains(inside, "\n") {
		return text[:parent.start+1] + style.renderAll([]member{m}, indent) + text[closer:]
	}

	// It goes after any comment, and on a line of its own if the closing bracket has one.
	at := len(strings.TrimRight(text[:closer], " \t\r\n"))
	addition := " " + layout{}.render(m, "")
	if gap := strings.IndexAny(text[at:closer], "\r\n"); gap >= 0 {
		at += gap
		indent += style.step
		if sibling := firstOnItsLine(text, parent); sibling != nil {
			indent = indentAt(text, sibling.keyStart)
		}
		addition = style.lineEnd + indent + style.render(m, indent)
	}
	if len(parent.children) == 0 {
		return text[:at] + addition + text[at:]
	}
	last := parent.children[len(parent.children)-1]
	if last.comma >= 0 {
		return text[:at] + addition + "," + text[at:]
	}
	return text[:last.end] + "," + text[last.end:at] + addition + text[at:]
}

// appendAt returns the text with value at the end of the array root[table][list]. It adds those two where they are missing.
func appendAt(text string, root *node, value any, table, list string) (string, error) {
	outer, inner, err := root.listAt(table, list)
	switch {
	case err != nil:
		return text, err
	case outer == nil:
		return insert(text, root, member{table, object{{list, array{value}}}}), nil
	case inner == nil:
		return insert(text, outer, member{list, array{value}}), nil
	default:
		return insert(text, inner, member{value: value}), nil
	}
}

// replace returns the text with a string in the place of n's value.
func replace(text string, n *node, value string) string {
	return text[:n.start] + layout{}.render(member{value: value}, "") + text[n.end:]
}

// layoutOf returns the layout of the document that holds n.
func layoutOf(text string, n *node) layout {
	for n.parent != nil {
		n = n.parent
	}
	if len(n.children) > 0 && !strings.Contains(text[n.start:n.end], "\n") {
		return layout{}
	}
	step := ""
	if child := firstOnItsLine(text, n); child != nil {
		step = strings.TrimPrefix(indentAt(text, child.keyStart), indentAt(text, n.start))
	}
	return layout{lineEndOf(text), cmp.Or(step, "  ")}
}

func firstOnItsLine(text string, parent *node) *node {
	for _, child := range parent.children {
		if isBlank(text[lineStart(text, child.keyStart):child.keyStart]) {
			return child
		}
	}
	return nil
}

// cut returns the text without n and one comma. Comments outside n stay.
func cut(text string, n *node) string {
	if n.isOnlyChild(text) {
		return text[:n.parent.start+1] + text[n.parent.end-1:]
	}
	index := slices.Index(n.parent.children, n)
	before, after := text[:n.keyStart], text[n.end:]
	if n.comma >= 0 {
		after = text[n.end:n.comma] + text[n.comma+1:]
	} else if index > 0 {
		comma := n.parent.children[index-1].comma
		before = before[:comma] + before[comma+1:]
	}
	trimmed := strings.TrimRight(before, " \t")
	startsLine := strings.HasSuffix(trimmed, "\n")
	restOfLine, _, _ := strings.Cut(after, "\n")
	switch {
	case startsLine && isBlank(restOfLine):
		return trimLineEnd(trimmed) + strings.TrimLeft(after, " \t")
	case startsLine || index == 0:
		return before + strings.TrimLeft(after, " \t")
	default:
		return trimmed + after
	}
}

// isOnlyChild reports whether n's parent holds nothing else, not even a comment.
func (n *node) isOnlyChild(text string) bool {
	return strings.Trim(text[n.parent.start+1:n.keyStart]+text[n.end:n.parent.end-1], ", \t\r\n") == ""
}

// withEmptiedParents returns n, or the largest value below the top level that holds only n.
// To remove "shadowlens" from {"servers": {"shadowlens": {}}}, "servers" must go too.
func (n *node) withEmptiedParents(text string) *node {
	for n.parent.parent != nil && n.isOnlyChild(text) {
		n = n.parent
	}
	return n
}
