package agentconfig

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"shadowlens/internal/base/lists"
)

// node is a JSON value and its place in the text.
type node struct {
	// kind is the first byte of a value of its type, and '0' for a number.
	kind hujson.Kind
	// key names it in its object, and path in the document, as in "hooks.Stop[0]".
	key, path string
	// literal is a string's content, or another leaf as it is written.
	literal string
	// The value spans the bytes from start to end. keyStart equals start if it has no key.
	keyStart, start, end int
	// comma is the offset of the comma that follows the value, or -1.
	comma int

	parent   *node
	children []*node
}

// parseJSON reads an object, with comments and trailing commas.
func parseJSON(text string) (*node, error) {
	value, err := hujson.Parse([]byte(text + "\n")) // the parser wants a last comment's line to end
	if err != nil {
		return nil, errors.New("not valid JSON: " + strings.TrimPrefix(err.Error(), "hujson: "))
	}
	root := newNode(text, value, nil, "")
	if root.kind != '{' {
		return nil, errors.New("the top level is not an object")
	}
	return root, nil
}

func newNode(text string, value hujson.Value, parent *node, path string) *node {
	n := &node{
		kind: value.Value.Kind(), path: path, parent: parent,
		keyStart: value.StartOffset, start: value.StartOffset, end: value.EndOffset, comma: -1,
	}
	if after := n.end + len(value.AfterExtra); after < len(text) && text[after] == ',' {
		n.comma = after
	}
	switch content := value.Value.(type) {
	case hujson.Literal:
		n.literal = content.String()
	case *hujson.Array:
		for i, element := range content.Elements {
			n.children = append(n.children, newNode(text, element, n, fmt.Sprintf("%s[%d]", path, i)))
		}
	case *hujson.Object:
		for _, m := range content.Members {
			key := m.Name.Value.(hujson.Literal).String()
			child := newNode(text, m.Value, n, strings.TrimPrefix(path+"."+key, "."))
			child.key = key
			child.keyStart = m.Name.StartOffset
			n.children = append(n.children, child)
		}
	}
	return n
}

// member returns the member with that key, which must be of that kind, or nil if it or n is absent.
func (n *node) member(key string, kind hujson.Kind) (*node, error) {
	if n == nil {
		return nil, nil
	}
	var found *node
	for _, child := range n.children {
		if child.key != key {
			continue
		}
		if found != nil {
			return nil, fmt.Errorf("%q appears twice", child.path)
		}
		found = child
	}
	if found == nil {
		return nil, nil
	}
	return found, found.expect(kind)
}

// listAt returns the object n[table] and the array n[table][list]. Each is nil if it is absent.
func (n *node) listAt(table, list string) (outer, inner *node, err error) {
	if outer, err = n.member(table, '{'); err != nil {
		return nil, nil, err
	}
	inner, err = outer.member(list, '[')
	return outer, inner, err
}

// find is member for what is only read: a value of another shape is the user's business, and counts as absent.
func (n *node) find(key string, kind hujson.Kind) *node {
	found, err := n.member(key, kind)
	if err != nil {
		return nil
	}
	return found
}

func (n *node) has(key string) bool {
	return slices.ContainsFunc(n.children, func(child *node) bool { return child.key == key })
}

// literals returns the leaves of an array, or none if it is absent.
func (n *node) literals() []string {
	if n == nil {
		return nil
	}
	return lists.Map(n.children, func(child *node) string { return child.literal })
}

func (n *node) expect(kind hujson.Kind) error {
	if n.kind == kind {
		return nil
	}
	names := map[hujson.Kind]string{'{': "an object", '[': "an array", '"': "a string", '0': "a number"}
	return fmt.Errorf("%q is not %s", n.path, names[kind])
}

// objects returns the elements of an array, which must all be objects, or none if it is absent.
func (n *node) objects() ([]*node, error) {
	if n == nil {
		return nil, nil
	}
	for _, child := range n.children {
		if err := child.expect('{'); err != nil {
			return nil, err
		}
	}
	return n.children, nil
}
