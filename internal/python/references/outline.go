package references

import (
	"slices"
	"strings"

	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/text"
	"shadowlens/internal/python/symbols"
	"shadowlens/internal/python/syntax"
	"shadowlens/internal/vfs"
)

// outline is what a module's source says of the names that the module will have when it has run.
type outline struct {
	source string
	// file is nil for a source with a syntax error.
	file  *syntax.File
	table symbols.Table
	// skipped holds the statements that do not run when the module is imported, such as those under "if TYPE_CHECKING".
	skipped map[*syntax.Statement]bool

	// isOpen says that the module may have any name, since it computes some.
	isOpen bool
	// lazy holds the names that its __getattr__ answers for, and those that a function declares global.
	lazy map[string]bool
	// stored holds the ends of the attributes that it assigns: both "b.c" and ".c" for a.b.c. For setattr(b, ...) it holds "b.*".
	stored map[string]bool

	// exports holds the strings in __all__. It is nil if there is no __all__.
	exports map[string]bool
	// computesExports says that __all__ may hold more.
	computesExports bool
}

// outlines parses each version of a file once.
type outlines map[*vfs.File]*outline

// of returns the outline of a file. That of nil is empty.
func (known outlines) of(file *vfs.File) *outline {
	if known[file] == nil {
		known[file] = newOutline(sourceOf(file))
	}
	return known[file]
}

func sourceOf(file *vfs.File) string {
	if file == nil {
		return ""
	}
	return decode(file.Content)
}

func decode(content string) string { return strings.TrimPrefix(text.Source([]byte(content)), text.BOM) }

func newOutline(source string) *outline {
	o := &outline{source: source, skipped: map[*syntax.Statement]bool{}, lazy: map[string]bool{}, stored: map[string]bool{}}
	file, err := syntax.Parse(source)
	if err != nil {
		o.isOpen = true
		return o
	}
	o.file = file
	o.table = symbols.Of(file)
	for s := range syntax.All(file.Body) {
		o.readStatement(s)
	}
	for _, s := range o.table["__getattr__"].Statements {
		o.readGetattr(s)
	}
	return o
}

func (o *outline) readStatement(s *syntax.Statement) {
	if isSkippedOnImport(s) {
		for inner := range syntax.All(s.Body) {
			o.skipped[inner] = true
		}
	}
	if s.Keyword == "global" {
		for _, t := range s.Tokens[1:] {
			o.lazy[t.Identifier()] = true
		}
	}
	for _, target := range s.Targets {
		if n := len(target); n >= 3 && target[n-2].Is(".") && s.Keyword != "del" {
			o.stored["."+target[n-1].Text] = true
			o.stored[target[n-3].Text+"."+target[n-1].Text] = true
		}
		o.isOpen = o.isOpen || startsWith(target, "globals", "(") || startsWith(target, "sys", ".", "modules", "[")
	}
	for i := range s.Tokens {
		rest := s.Tokens[i:]
		if startsWith(rest, "setattr", "(") {
			o.stored[rest[2].Text+".*"] = true
		}
		o.isOpen = o.isOpen || addsNames(rest, o.startsLine(s))
	}
	if s.Has("__all__") {
		o.readExports(s)
	}
}

// startsLine reports whether a statement is not indented.
func (o *outline) startsLine(s *syntax.Statement) bool {
	return s.Span.Start == 0 || o.source[s.Span.Start-1] == '\n'
}

// addsNames reports whether the tokens start with one of the ways in which a module gives itself names that it does not spell.
func addsNames(tokens []syntax.Token, atTop bool) bool {
	switch tokens[0].Text {
	case "globals":
		return startsWith(tokens[1:], "(", ")") && !startsWith(tokens[3:], "[") && !startsWith(tokens[3:], ".", "get")
	case "locals", "vars":
		return startsWith(tokens[1:], "(", ")", "[") || startsWith(tokens[1:], "(", ")", ".", "update")
	case "exec":
		return atTop
	case "modules":
		return startsWith(tokens[1:], "[", "__name__", "]")
	case "__path__":
		return startsWith(tokens[1:], "=") || startsWith(tokens[1:], ".")
	}
	return tokens[0].Is("global_enum")
}

func isSkippedOnImport(s *syntax.Statement) bool {
	if s.Keyword != "if" {
		return false
	}
	condition := s.Tokens[1 : len(s.Tokens)-1]
	if chain := asChain(condition); chain != nil {
		return chain[len(chain)-1].Is("TYPE_CHECKING")
	}
	return len(condition) == 3 && startsWith(condition, "__name__", "==")
}

func (o *outline) readExports(s *syntax.Statement) {
	if o.exports == nil {
		o.exports = map[string]bool{}
	}
	for _, name := range stringsIn(s.Tokens) {
		o.exports[name] = true
	}
	o.computesExports = o.computesExports || slices.ContainsFunc(s.Tokens, func(t syntax.Token) bool {
		return t.Kind == syntax.Name && !slices.Contains([]string{"__all__", "list", "tuple", "str", "append", "extend"}, t.Text)
	})
}

// readGetattr understands a module's __getattr__ that only answers for the names which it spells. Any other opens the module.
//
//	def __getattr__(name):
//	    if name == "OldName":
//	        return NewName
//	    raise AttributeError(name)
func (o *outline) readGetattr(definition *syntax.Statement) {
	if definition.Keyword != "def" {
		o.isOpen = true
		return
	}
	parameter := definition.Tokens[3].Text
	for _, s := range definition.Body {
		isBranch := s.Keyword == "if" || s.Keyword == "elif"
		switch {
		case isBranch && comparesWithStrings(s.Tokens[1:], parameter):
			for _, name := range stringsIn(s.Tokens) {
				o.lazy[name] = true
			}
		case s.Keyword == "raise", s.Keyword == "else" && s.Body[0].Keyword == "raise":
			return
		case len(s.Body) > 0, s.Keyword == "return":
			o.isOpen = true
		}
	}
	o.isOpen = true
}

func comparesWithStrings(condition []syntax.Token, name string) bool {
	return (startsWith(condition, name, "==") || startsWith(condition, name, "in")) &&
		!slices.ContainsFunc(condition[2:], func(t syntax.Token) bool { return t.Kind != syntax.String && t.Kind != syntax.Operator })
}

func stringsIn(tokens []syntax.Token) []string {
	literals := lists.Filter(tokens, func(t syntax.Token) bool { return t.Kind == syntax.String })
	return lists.Map(literals, syntax.Token.Unquoted)
}

// exportsToStar reports whether "from module import *" would take a name, if the module has it.
func (o *outline) exportsToStar(name string) bool {
	if o.exports == nil {
		return !strings.HasPrefix(name, "_")
	}
	return o.exports[name] || o.computesExports
}

// stars returns the module's star imports.
func (o *outline) stars() (list []symbols.Import) {
	for _, s := range o.table["*"].Statements {
		list = append(list, symbols.Imports(s)...)
	}
	return list
}

// constant returns the value of a name that the module binds once, to a plain string.
func (o *outline) constant(name string) (string, bool) {
	bindings := o.table[name].Statements
	if len(bindings) != 1 {
		return "", false
	}
	tokens := bindings[0].Tokens
	if n := len(tokens); n >= 3 && tokens[n-2].Is("=") && tokens[n-1].Kind == syntax.String {
		return tokens[n-1].Unquoted(), true
	}
	return "", false
}
