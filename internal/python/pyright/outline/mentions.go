package outline

import (
	"cmp"
	"strings"

	"shadowlens/internal/python/syntax"
)

func compareMentions(a, b Mention) int {
	if c := strings.Compare(a.Name, b.Name); c != 0 {
		return c
	}
	return cmp.Or(cmp.Compare(a.Part, b.Part), strings.Compare(a.Root, b.Root), cmp.Compare(a.Role, b.Role))
}

// mention records the names that some tokens use.
func (d *draft) mention(ts tokens, in scope, mode readMode) {
	var brackets tokens
	root := ""
	for i, t := range ts {
		switch {
		case t.IsOpener():
			brackets = append(brackets, t)
			if mode&asPattern != 0 && t.Is("(") {
				d.mentionPatternAttributes(ts[i+1 : ts.matchingBracket(i)])
			}
		case t.IsCloser() && len(brackets) > 0:
			brackets = brackets[:len(brackets)-1]
		case t.Kind == syntax.String && ts.at(i+1).Is(":") && ts.at(i-1).IsAny("{", ","): // A dict key is no forward reference.
		case t.Kind == syntax.String:
			d.mentionString(t.Unquoted(), in, mode)
		case t.Kind != syntax.Name:
		case brackets.at(len(brackets)-1).Is("(") && ts.at(i+1).Is("=") && ts.at(i-1).IsAny("(", ","): // A keyword is not looked up.
		default:
			root = d.mentionName(ts, i, root, in, mode)
		}
	}
}

// mentionPatternAttributes records what the arguments of a class pattern read.
//
//	case Point(x=0)    # reads x
//	case Point(0)      # reads whichever attribute __match_args__ names first
func (d *draft) mentionPatternAttributes(arguments tokens) {
	for _, argument := range arguments.items() {
		if argument.at(1).Is("=") {
			d.mentionAttribute(argument[0].Identifier())
		} else {
			d.mentionAttribute(AnyName)
		}
	}
}

func (d *draft) mentionAttribute(name string) {
	d.mentions = append(d.mentions, Mention{Name: name, Role: Attribute})
}

// mentionName records the name at i. root is that of the dotted name so far, and is returned for the next.
func (d *draft) mentionName(ts tokens, i int, root string, in scope, mode readMode) string {
	m := Mention{Name: ts[i].Identifier()}
	if !ts.at(i + 1).Is(".") {
		m.Role |= LastInChain
	}
	if mode&(asType|inString) == asType {
		m.Role |= UnquotedType
	}
	switch {
	case !ts.at(i - 1).Is("."):
		if in.parameters[m.Name] {
			return ""
		}
		root = m.Name
		if in.inClass {
			m.Role |= InClass
		}
	case ts.at(i-2).Kind != syntax.Name:
		m.Role |= Attribute
		root = ""
	default:
		m.Role |= Attribute
		m.Root = root
	}
	d.mentions = append(d.mentions, m)
	return root
}

// mentionString treats a string as a forward reference whenever it could be one.
func (d *draft) mentionString(text string, in scope, mode readMode) {
	if mode&stringsNameAttributes != 0 {
		d.mentionAttribute(text)
	}
	if mode&(stringsAreData|inString) == 0 {
		d.mention(typeTokens(text), in, inString)
	}
}

// typeTokens returns the tokens of a text, including those inside its strings. It returns none if the text is plainly not a type.
func typeTokens(text string) tokens {
	all, err := syntax.Tokenize("(" + text + "\n)")
	if err != nil {
		return nil
	}
	var flat tokens
	for i, t := range all {
		if t.Kind == syntax.Name && tokens(all).at(i+1).Kind == syntax.Name {
			return nil
		}
		if t.Kind == syntax.String {
			flat = append(flat, typeTokens(t.Unquoted())...)
		} else {
			flat = append(flat, t)
		}
	}
	return flat
}
