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

// bracket is an open bracket, with the mode that holds inside it.
type bracket struct {
	round bool
	mode  readMode
	// inTypeBrackets says that it lies in type[...].
	inTypeBrackets bool
}

// mention records the names that some tokens use.
func (d *draft) mention(ts tokens, in scope, mode readMode) {
	if mode&asType != 0 {
		mode |= inAnnotation
	}
	d.mentionWithin(ts, in, bracket{mode: mode})
}

func (d *draft) mentionWithin(ts tokens, in scope, outer bracket) {
	stack := []bracket{outer}
	root := ""
	for i, t := range ts {
		within := stack[len(stack)-1]
		switch {
		case opens(t):
			stack = append(stack, enter(ts.at(i-1), t, within))
		case closes(t) && len(stack) > 1:
			stack = stack[:len(stack)-1]
		case t.Kind == syntax.String && ts.at(i+1).Is(":") && isOneOf(ts.at(i-1), "{", ","): // A dict key is no forward reference.
		case t.Kind == syntax.String:
			d.mentionString(t.Text, in, within)
		case t.Kind != syntax.Name:
		case within.round && ts.at(i+1).Is("=") && isOneOf(ts.at(i-1), "(", ","):
			if within.mode&asPattern != 0 {
				d.mentions = append(d.mentions, Mention{Name: t.Identifier(), Role: Attribute})
			}
		default:
			root = d.mentionName(ts, i, root, in, within)
		}
	}
}

// enter returns the state inside a bracket, which depends on what precedes it: list[...] holds types, f(...) holds values.
func enter(previous, opener syntax.Token, outer bracket) bracket {
	inner := bracket{round: opener.Is("("), mode: outer.mode, inTypeBrackets: outer.inTypeBrackets}
	switch {
	case inner.round && (previous.Kind == syntax.Name || closes(previous)):
		inner.mode &^= asType
	case !opener.Is("["):
	case isOneOf(previous, "type", "Type"):
		inner.inTypeBrackets = true
	case previous.Is("Callable"):
		inner.mode = inner.mode&^asParameter | asType // The function, not its caller, supplies the arguments of a callback.
	case isOneOf(previous, "Union", "Optional", "List", "Dict", "Tuple", "Set", "Iterable", "Sequence", "Mapping", "list", "dict", "tuple", "set"):
		inner.mode |= asType
	}
	return inner
}

// mentionName records the name at i. root is that of the dotted name so far, and is returned for the next.
func (d *draft) mentionName(ts tokens, i int, root string, in scope, within bracket) string {
	m := Mention{Name: ts[i].Identifier()}
	next := ts.at(i + 1)
	if !next.Is(".") {
		m.Role |= LastInChain
	}
	yieldsClass := m.Is(LastInChain) || isDunder(ts.at(i+2).Text) && !isNameAttribute(ts.at(i+2))
	if next.Is("(") || yieldsClass && (within.mode&asType == 0 || within.inTypeBrackets) {
		m.Role |= Callable
	}
	if within.mode&(inAnnotation|inString) == inAnnotation {
		m.Role |= UnquotedType
	}
	d.recordClassObject(ts, i, m, within)

	switch receiver := ts.at(i - 2); {
	case !ts.at(i - 1).Is("."):
		if m.Name == in.cls && m.Is(Callable) {
			d.objects = append(d.objects, ClassObject{IsCls: true})
		}
		if in.locals[m.Name] {
			return ""
		}
		root = m.Name
		if in.inClass {
			m.Role |= InClass
		}
	case receiver.Kind != syntax.Name:
		m.Role |= Attribute
		root = ""
		if in.self != "" && ts.at(i-3).Is("(") && ts.at(i-4).Is("super") {
			m.Role |= OnSelf
		}
	default:
		m.Role |= Attribute
		m.Root = root
		if receiver.Is(in.self) && !ts.at(i-3).Is(".") {
			m.Role |= OnSelf
		}
	}
	d.mentions = append(d.mentions, m)
	return root
}

// recordClassObject records the name at i if it can yield a class that the code does not name.
//
//	type(x)(1)          # recorded, as are x.__class__ and "-> type[T]"
//	type(x) is int      # not recorded, and neither is type(x).__name__
func (d *draft) recordClassObject(ts tokens, i int, m Mention, within bracket) {
	end := i
	switch {
	case !within.inTypeBrackets && d.b.typeVariables[m.Name]:
		d.instances = append(d.instances, m.Name)
		return
	case within.inTypeBrackets && m.Is(LastInChain) && !ts.at(i+1).Is("["):
		if within.mode&asParameter == 0 {
			d.objects = append(d.objects, ClassObject{Of: m.Name})
		}
		return
	case m.Name == "type" && (!ts.at(i-1).Is(".") || ts.at(i-2).Is("builtins")) && ts.at(i+1).Is("("):
		end = ts.matchingBracket(i + 1)
	case d.Kind == Statement && within.mode&inAnnotation == 0 && isOneOf(ts[i], "type", "Type") && i == len(ts)-1:
		// The statement makes an alias, as in "kind = type".
	case m.Name != "__class__":
		return
	}
	if after := ts.at(end + 1); !isOneOf(after, "is", "==", "!=") && (!after.Is(".") || !isNameAttribute(ts.at(end+2))) {
		d.objects = append(d.objects, ClassObject{})
	}
}

func isNameAttribute(t syntax.Token) bool {
	return isOneOf(t, "__name__", "__qualname__", "__module__")
}

func isDunder(name string) bool {
	return len(name) > 4 && strings.HasPrefix(name, "__") && strings.HasSuffix(name, "__")
}

// mentionString treats a string as a forward reference whenever it could be one.
func (d *draft) mentionString(literal string, in scope, within bracket) {
	text := unquote(literal)
	if within.mode&stringsNameAttributes != 0 {
		d.mentions = append(d.mentions, Mention{Name: text, Role: Attribute})
	}
	if within.mode&(stringsAreData|inString) == 0 {
		within.round = false
		within.mode |= asType | inString
		d.mentionWithin(typeTokens(text), in, within)
	}
}

func (d *draft) mentionText(text string, in scope, mode readMode) {
	d.mention(typeTokens(text), in, mode)
}

func unquote(literal string) string {
	literal = literal[strings.IndexAny(literal, `"'`):]
	if quotes := strings.Repeat(literal[:1], 3); len(literal) >= 6 && strings.HasPrefix(literal, quotes) {
		return literal[3 : len(literal)-3]
	}
	return literal[1 : len(literal)-1]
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
			flat = append(flat, typeTokens(unquote(t.Text))...)
		} else {
			flat = append(flat, t)
		}
	}
	return flat
}
