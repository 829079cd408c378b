package outline

import (
	"hash"
	"hash/fnv"
	"slices"
	"strconv"
	"strings"

	"shadowlens/internal/python/syntax"
)

// scope is where some tokens stand.
type scope struct {
	// locals holds the names that surely mean nothing outside the function.
	locals map[string]bool
	// bound holds all that may mean something of the function's own.
	bound map[string]bool
	// self is a method's first parameter, if nothing can change its type, and cls the same if it holds the class.
	self, cls string
	inClass   bool
}

// reading says how to take some tokens.
type reading uint8

const (
	asType                reading = 1 << iota // a class that is named here stands for its instances
	annotating                                // the tokens are all one type, whatever brackets they hold
	asParameter                               // type[T] is something that callers supply
	inString                                  // the tokens are a forward reference
	stringsNameAttributes                     // as for hasattr
	stringsAreData                            // as in __slots__
	asPattern                                 // a keyword names an attribute
)

// draft is a part that is being written.
type draft struct {
	Part
	b        *builder
	print    hash.Hash
	mentions []Mention
	objects  []ClassObject
	bases    []Class
	// instances holds the type variables that it uses outside type[...].
	instances []string
}

func (b *builder) draft(kind Kind, at place) *draft {
	d := &draft{b: b, print: fnv.New128a(), Part: Part{Kind: kind, Class: at.class, Global: at.class == None, HeaderOf: None, Function: None}}
	d.note(strconv.Itoa(int(kind)), at.path)
	return d
}

// add appends the part to the outline, and returns its index.
func (d *draft) add() int {
	o := d.b.outline
	index := len(o.Parts)
	d.Fingerprint = string(d.print.Sum(nil))
	o.Parts = append(o.Parts, d.Part)
	slices.SortFunc(d.mentions, compareMentions)
	for _, m := range slices.Compact(d.mentions) {
		m.Part = int32(index)
		o.Mentions = append(o.Mentions, m)
	}
	for _, object := range d.objects {
		object.Part = index
		o.ClassObjects = append(o.ClassObjects, object)
	}
	for _, class := range d.bases {
		class.Header, class.Local = index, true
		o.Classes = append(o.Classes, class)
	}
	if d.Binding != nil {
		o.Imports = append(o.Imports, index)
	}
	return index
}

func (d *draft) mentioned() (names []string) {
	for _, m := range d.mentions {
		names = append(names, m.Name)
	}
	return names
}

// note adds to what the part says.
func (d *draft) note(texts ...string) {
	for _, text := range texts {
		d.b.scratch = append(append(d.b.scratch[:0], text...), 0)
		d.print.Write(d.b.scratch)
	}
}

func (d *draft) noteTokens(ts tokens) {
	for _, t := range ts {
		d.note(t.Text)
	}
	d.note("\n")
}

// take makes the tokens the part's own: what they say, and what they mention.
func (d *draft) take(ts tokens, in scope, how reading) {
	d.noteTokens(ts)
	d.mention(ts, in, how)
}

// takeStatement takes a simple statement or a clause's header, with its decorators and type comments.
func (d *draft) takeStatement(s *syntax.Statement, in scope) {
	var how reading
	switch {
	case s.Keyword == "case":
		how = asPattern
	case s.Has("hasattr"), s.Has("__match_args__"):
		how = stringsNameAttributes
	case s.Tokens[0].Is("__slots__"), s.Tokens[0].Is("__all__"):
		how = stringsAreData
	}
	for _, decorator := range s.Decorators {
		d.take(decorator, in, 0)
	}
	before, declared, after := annotation(s)
	if isBare := len(s.Targets) == 1 && len(s.Targets[0]) == 1 && s.Keyword == "" && isOneOf(tokens(s.Tokens).at(1), "=", ":"); isBare {
		d.noteTokens(before[:1]) // it binds the name, and does not look it up
		before = before[1:]
	}
	d.take(before, in, how)
	d.take(declared, in, asType)
	d.take(after, in, how)
	d.takeTypeComments(s, in)
}

func (d *draft) takeTypeComments(s *syntax.Statement, in scope) {
	for _, comment := range d.b.typeCommentsFrom(s.Span.Start, s.Tokens[len(s.Tokens)-1].End()) {
		d.note(comment.place, comment.text)
		d.mentionText(strings.ReplaceAll(comment.text, "->", ","), in, asType)
	}
}

// takeInner takes a statement of a function's body. It may be a class, which depends on all the members of its ancestors.
func (d *draft) takeInner(s step, in scope) {
	d.note(strconv.Itoa(s.depth))
	d.takeStatement(s.Statement, in)
	if s.Keyword == "class" {
		if class := readLocalClass(s.Statement, in); len(class.Bases) > 0 || class.HasDynamicBase {
			d.bases = append(d.bases, class)
		}
	}
}
