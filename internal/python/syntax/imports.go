package syntax

import "slices"

// Import is one module that an import statement names.
type Import struct {
	// Level is the number of leading dots.
	Level int
	// Module holds the parts of the dotted name. There are none in "from . import x".
	Module []string
	// Names holds what a from-import takes, without aliases. "*" stands for all.
	Names []string
	// HasAlias says that a plain import binds only its last module, as "import a.b as c" does.
	HasAlias bool
}

// Equal reports whether both name the same things.
func (i Import) Equal(other Import) bool {
	return i.Level == other.Level && slices.Equal(i.Module, other.Module) && slices.Equal(i.Names, other.Names)
}

// Imports returns the imports of source in order, nested ones too, without building a tree.
//
// It takes what it can from misplaced or unfinished statements, as pyright does. So it fails only where [Tokenize] does,
// and the list is then incomplete.
func Imports(source string) ([]Import, error) {
	var imports []Import
	var line []Token
	mayImport := false
	err := scan(source, func(t Token) {
		if t.Kind == Comment {
			return
		}
		// Nothing ahead of these words bears on an import, and a line can have millions of tokens.
		if len(line) > 0 || t.Is("import") || t.Is("from") || t.Is("raise") || t.Is("yield") {
			line = append(line, t)
		}
		mayImport = mayImport || t.Kind == Keyword && (t.Text == "import" || t.Text == "from")
		if t.Kind == Newline {
			if mayImport {
				imports = append(imports, importsIn(line)...)
			}
			line = line[:0]
			mayImport = false
		}
	})
	return imports, err
}

// Imports returns what the statement itself imports.
func (s *Statement) Imports() []Import { return importsIn(s.Tokens) }

func importsIn(tokens []Token) []Import {
	var imports []Import
	c := cursor{tokens: tokens}
	inExpression := false // a raise or a yield can own the next from
	for c.peek().Kind != EOF {
		switch t := c.next(); {
		case t.Is("raise"), t.Is("yield"):
			inExpression = true
		case t.Is(";"):
			inExpression = false
		case t.Is("import"):
			for more := true; more; more = c.accept(",") {
				if found := c.moduleName(); found.Level > 0 || len(found.Module) > 0 {
					found.HasAlias = c.at("as")
					imports = append(imports, found)
				}
				c.skipAlias()
			}
		case t.Is("from"):
			found := c.moduleName()
			if c.accept("import") || !inExpression {
				found.Names = c.importedNames()
				imports = append(imports, found)
			}
		}
	}
	return imports
}

func (c *cursor) moduleName() Import {
	var found Import
	for c.at(".", "...") {
		found.Level += len(c.next().Text)
	}
	for more := true; more && c.peek().Kind == Name; more = c.accept(".") {
		found.Module = append(found.Module, c.next().Identifier())
	}
	return found
}

func (c *cursor) importedNames() []string {
	var names []string
	c.accept("(")
	for more := true; more && (c.peek().Kind == Name || c.at("*")); more = c.accept(",") {
		names = append(names, c.next().Identifier())
		c.skipAlias()
	}
	return names
}

func (c *cursor) skipAlias() {
	if c.accept("as") {
		c.acceptKind(Name)
	}
}
