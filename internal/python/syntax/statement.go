package syntax

// header reads a clause from its keyword up to its colon.
func (p *parser) header(s *Statement) {
	s.Keyword = p.next().Text
	switch s.Keyword {
	case "if", "elif", "while":
		p.namedExpression()
	case "for":
		p.loopTargets()
		p.expressions()
	case "with":
		if p.atGroupedWithItems() {
			p.next()
			p.listUntil(")", p.withItem)
		} else {
			p.separated(",", p.withItem)
		}
	case "except":
		if p.accept("*") || !p.at(":") {
			p.separated(",", p.expression)
			p.alias()
		}
	case "def":
		s.Name = p.name()
		p.typeParameters()
		p.expect("(")
		p.listUntil(")", func() { p.parameter(true) })
		if p.accept("->") {
			start := p.pos
			p.expression()
			s.Returns = p.since(start)
		}
	case "class":
		s.Name = p.name()
		p.typeParameters()
		if p.accept("(") {
			p.arguments()
		}
	case "match":
		p.sequence(p.item)
	case "case":
		p.sequence(p.pattern)
		if p.accept("if") {
			p.namedExpression()
		}
	}
}

// atGroupedWithItems tells "with (a as b, c):" from a with whose first expression starts with a parenthesis.
func (p *parser) atGroupedWithItems() bool {
	if !p.at("(") {
		return false
	}
	for n, depth := 1, 1; depth > 0 && p.ahead(n).Kind != EOF; n++ {
		switch t := p.ahead(n); {
		case t.Is("as"):
			return true
		case t.Is("("):
			depth++
		case t.Is(")"):
			depth--
		}
	}
	return false
}

func (p *parser) withItem() {
	p.expression()
	if p.accept("as") {
		p.asTargets(p.primary)
	}
}

func (p *parser) alias() {
	if p.accept("as") {
		p.name()
	}
}

func (p *parser) typeParameters() {
	if !p.accept("[") {
		return
	}
	p.sequence(func() {
		p.accept("*", "**")
		p.name()
		if p.accept(":") {
			p.expression()
		}
		if p.accept("=") {
			p.starredExpression()
		}
	})
	p.expect("]")
}

func (p *parser) parameter(annotated bool) {
	if p.accept("/") || p.accept("*") && p.peek().Kind != Name {
		return
	}
	p.accept("**")
	p.name()
	if annotated && p.accept(":") {
		p.starredExpression()
	}
	if p.accept("=") {
		p.expression()
	}
}

func (p *parser) simple(s *Statement) {
	isAlias := p.at("type") && p.ahead(1).Kind == Name
	if !isAlias && !p.at("pass", "break", "continue", "return", "raise", "assert", "del", "global", "nonlocal", "import", "from") {
		p.assignment()
		return
	}
	s.Keyword = p.next().Text
	switch s.Keyword {
	case "return":
		if p.atExpression() {
			p.expressions()
		}
	case "raise", "assert":
		p.raiseOrAssert(s.Keyword)
	case "del":
		p.asTargets(func() { p.sequence(p.primary) })
	case "global", "nonlocal":
		p.separated(",", func() { p.name() })
	case "import":
		p.separated(",", func() {
			p.dottedName()
			p.alias()
		})
	case "from":
		p.fromImport()
	case "type":
		s.Name = p.name()
		p.typeParameters()
		p.expect("=")
		p.expression()
	}
}

func (p *parser) raiseOrAssert(keyword string) {
	separator := ","
	if keyword == "raise" {
		if !p.atExpression() {
			return
		}
		separator = "from"
	}
	p.expression()
	if p.accept(separator) {
		p.expression()
	}
}

func (p *parser) dottedName() { p.separated(".", func() { p.name() }) }

func (p *parser) fromImport() {
	relative := false
	for p.accept(".", "...") {
		relative = true
	}
	if !relative || !p.at("import") {
		p.dottedName()
	}
	p.expect("import")
	item := func() {
		p.name()
		p.alias()
	}
	switch {
	case p.accept("*"):
	case p.accept("("):
		p.sequence(item)
		p.expect(")")
	default:
		p.separated(",", item)
	}
}

// assignment reads an expression statement, or an assignment of any form.
func (p *parser) assignment() {
	// Pyright takes the annotation "match[i]: int" for the start of a match statement.
	likeMatch := p.at("match") && !p.ahead(1).Is(":") && !p.ahead(1).Is(".")
	p.value()
	switch {
	case p.at(":") && likeMatch:
		p.fail("an annotation looks like a match statement")
	case p.accept(":"):
		p.claimTargets(0)
		p.expression()
		if p.accept("=") {
			p.value()
		}
	case p.accept("+=", "-=", "*=", "/=", "//=", "%=", "**=", "@=", "&=", "|=", "^=", "<<=", ">>="):
		p.claimTargets(0)
		p.value()
	default:
		for p.accept("=") {
			p.claimTargets(0)
			p.value()
		}
	}
}

// loopTargets reads what lies between for and in, and the in.
func (p *parser) loopTargets() {
	p.asTargets(func() {
		p.sequence(func() {
			p.accept("*")
			p.primary()
		})
	})
	p.expect("in")
}

// asTargets runs a rule and records its operands as targets.
func (p *parser) asTargets(rule func()) {
	mark := len(p.operands)
	rule()
	p.claimTargets(mark)
}

func (p *parser) claimTargets(mark int) {
	p.targets = append(p.targets, p.operands[mark:]...)
	p.operands = p.operands[:mark]
}
