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
	// parameters holds the function's parameters, which surely mean nothing outside it.
	// A variable does not count: if pyright takes its assignment for dead code, the name means the module's.
	parameters map[string]bool
	// bound holds every name that the function may bind.
	bound   map[string]bool
	inClass bool
}

// readMode says how to read some tokens.
type readMode uint8

const (
	asType                readMode = 1 << iota // the tokens are an annotation or a base class
	inString                                   // the tokens are a forward reference
	stringsNameAttributes                      // as for hasattr
	stringsAreData                             // as in __slots__
	asPattern                                  // a class pattern reads attributes
)

// draft is a part that is being written.
type draft struct {
	Part
	b            *builder
	hasher       hash.Hash
	mentions     []Mention
	localClasses []Class
}

func (b *builder) newPart(kind Kind, at place) *draft {
	part := Part{Kind: kind, Class: at.class, Global: at.class == None, HeaderOf: None, Function: None}
	d := &draft{Part: part, b: b, hasher: fnv.New128a()}
	d.hash(strconv.Itoa(int(kind)), at.path)
	return d
}

// add appends the part to the outline, and returns its index.
func (d *draft) add() int {
	o := d.b.outline
	index := len(o.Parts)
	d.Fingerprint = string(d.hasher.Sum(nil))
	o.Parts = append(o.Parts, d.Part)
	slices.SortFunc(d.mentions, compareMentions)
	for _, m := range slices.Compact(d.mentions) {
		m.Part = int32(index)
		o.Mentions = append(o.Mentions, m)
	}
	for _, class := range d.localClasses {
		class.Header = index
		class.Local = true
		o.Classes = append(o.Classes, class)
	}
	if d.Binding != nil {
		o.Imports = append(o.Imports, index)
	}
	return index
}

// hash adds texts to the part's fingerprint.
func (d *draft) hash(texts ...string) {
	for _, text := range texts {
		d.b.scratch = append(append(d.b.scratch[:0], text...), 0)
		d.hasher.Write(d.b.scratch)
	}
}

// hashTokens leaves out the commas that a formatter adds when it breaks a call over several lines.
func (d *draft) hashTokens(ts tokens) {
	for _, t := range ts.withoutTrailingCommas() {
		d.hash(t.Text)
	}
	d.hash("\n")
}

// read adds the tokens to the part's fingerprint, and their names to its mentions.
func (d *draft) read(ts tokens, in scope, mode readMode) {
	d.hashTokens(ts)
	d.mention(ts, in, mode)
}

// readStatement reads a simple statement or a clause's header, with its decorators and type comments.
func (d *draft) readStatement(s *syntax.Statement, in scope) {
	var mode readMode
	switch {
	case s.Keyword == "case":
		mode = asPattern
	case s.Has("hasattr"):
		mode = stringsNameAttributes
	case s.Tokens[0].Is("__slots__"), s.Tokens[0].Is("__all__"):
		mode = stringsAreData
	}
	for _, decorator := range s.Decorators {
		d.read(decorator, in, 0)
	}
	before, declared, after := annotation(s)
	hasOneName := len(s.Targets) == 1 && len(s.Targets[0]) == 1
	if hasOneName && s.Keyword == "" && tokens(s.Tokens).at(1).IsAny("=", ":") {
		d.hashTokens(before[:1]) // The statement binds the name, and does not look it up.
		before = before[1:]
	}
	d.read(before, in, mode)
	d.read(declared, in, asType)
	d.read(after, in, mode)
	d.readTypeComments(s, in)
}

func (d *draft) readTypeComments(s *syntax.Statement, in scope) {
	for _, comment := range d.b.typeCommentsFrom(s.Span.Start, s.Tokens[len(s.Tokens)-1].End()) {
		d.hash(comment.place, comment.text)
		d.mention(typeTokens(strings.ReplaceAll(comment.text, "->", ",")), in, asType)
	}
}

// readStep reads a statement of a function's body. It may be a class, which depends on all the members of its ancestors.
func (d *draft) readStep(s step, in scope) {
	d.hash(strconv.Itoa(s.depth))
	d.readStatement(s.Statement, in)
	if s.Keyword == "class" {
		if class := readLocalClass(s.Statement, in); len(class.Bases) > 0 || class.HasDynamicBase {
			d.localClasses = append(d.localClasses, class)
		}
	}
}
