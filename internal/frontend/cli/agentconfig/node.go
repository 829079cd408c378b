package agentconfig

import (
	"errors"
	"fmt"
	"strings"

	"github.com/tailscale/hujson"
)

// node is a JSON value and its place in the text.
type node struct {
	// kind is the first byte of a value of its type, and '0' for a number.
	kind hujson.Kind
	// key names it in its object, path in the document; literal is a string's content, or another leaf as written.
	key, path, literal string
	// The key starts at lead, the value spans start to end, and comma is where one follows it, or -1.
	lead, start, end, comma int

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
		lead: value.StartOffset, start: value.StartOffset, end: value.EndOffset, comma: -1,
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
			child.key, child.lead = key, m.Name.StartOffset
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
