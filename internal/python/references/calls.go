package references

import (
	"slices"
	"strings"

	"shadowlens/internal/python/syntax"
)

// call is a call of something with a name.
type call struct {
	// callee is the dotted name with a dot in front, and with an import's alias undone.
	callee    string
	arguments []argument
}

func (names scope) newCall(chain []syntax.Token, isHead bool, arguments []argument) *call {
	parts := identifiers(chain)
	if !isHead {
		parts = slices.Insert(parts, 0, "")
	} else if origin := names[parts[0]]; origin != nil && len(origin.parts) > 0 {
		parts[0] = origin.parts[len(origin.parts)-1]
	}
	return &call{callee: "." + strings.Join(parts, "."), arguments: arguments}
}

// is reports whether the callee ends in one of the names.
func (c *call) is(names ...string) bool {
	return c != nil && slices.ContainsFunc(names, func(name string) bool { return strings.HasSuffix(c.callee, "."+name) })
}

// argument returns what is passed at a position or by one of the keywords, or nil.
func (c *call) argument(index int, keywords ...string) []syntax.Token {
	for i, a := range c.arguments {
		if i == index && a.keyword == "" || slices.Contains(keywords, a.keyword) {
			return a.value
		}
	}
	return nil
}

// isMonkeypatch tells pytest's methods from the builtins of the same names.
func (c *call) isMonkeypatch() bool {
	return c.is("setattr", "delattr") && strings.Count(c.callee, ".") > 1
}

// createsTarget reports whether the call is told that what it replaces need not be there.
func (c *call) createsTarget() bool {
	create, raising := c.argument(-1, "create"), c.argument(-1, "raising")
	return create != nil && !create[0].Is("False") || raising != nil && !raising[0].Is("True")
}

// readCall reads a call's arguments, and what the call replaces if it is one of mock's or monkeypatch's.
func (r *reader) readCall(c *call, at position) {
	target := c.argument(0, "target", "in_dict")
	isDotted := r.isString(target)
	switch {
	case c.is("hasattr") && r.isString(c.argument(1)):
		name, _ := r.stringAt(c.argument(1))
		r.probed[name] = true
	case c.is("patch.object", "mocker.spy"), c.isMonkeypatch() && !isDotted, c.callee == ".getattr" && len(c.arguments) == 2:
		if attribute := c.argument(1, "attribute", "name"); r.isString(attribute) {
			name, _ := r.stringAt(attribute)
			r.readReplaced(c, target, name, attribute[0], at)
		}
	case c.is("patch.multiple"):
		for _, a := range c.arguments {
			if a.keyword != "" && !isListed(" target spec spec_set create autospec new_callable ", a.keyword) {
				r.readReplaced(c, target, a.keyword, a.value[0], at)
			}
		}
	}

	for i, a := range c.arguments {
		inner := at
		// These only wrap their arguments, which stay part of what is around the call.
		if !c.is("dict", "list", "tuple", "set", "frozenset", "getenv", "environ.get") {
			inner.call = c
			inner.setting = ""
			inner.isFirst = i == 0 && a.keyword == "" || a.keyword == "target"
		}
		if a.keyword != "" {
			inner.key = a.keyword
		}
		r.readTokens(a.value, inner)
	}
}

// readReplaced adds the reference of a call that names an object and one of its attributes.
func (r *reader) readReplaced(c *call, target []syntax.Token, attribute string, at syntax.Token, around position) {
	ref, ok := r.follow(asChain(target), around.scope)
	if r.isString(target) {
		written, _ := r.stringAt(target)
		ref.name, ok = parseDotted(written)
	}
	if !ok || c.createsTarget() {
		return
	}
	r.references = append(r.references, reference{
		kind: byString, name: ref.name.with(attribute), inherited: len(ref.name.parts),
		marks: []mark{markOfToken(at)}, lines: lineRange{at.Line, at.Line},
		isGuarded: around.catchesAttribute, allowsBuiltin: c.is("patch.object", "patch.multiple"),
	})
}
