package syntax

// pattern reads one pattern of a case clause.
func (p *parser) pattern() {
	p.nested(func() {
		if p.accept("*") {
			p.name()
			return
		}
		p.separated("|", p.closedPattern)
		p.alias()
	})
}

func (p *parser) closedPattern() {
	switch {
	case p.accept("None", "True", "False"), p.acceptStrings():
	case p.accept("("):
		p.listUntil(")", p.pattern)
	case p.accept("["):
		p.listUntil("]", p.pattern)
	case p.accept("{"):
		p.listUntil("}", p.mappingEntry)
	case p.peek().Kind == Name:
		p.dottedName()
		if p.accept("(") {
			p.listUntil(")", func() {
				p.acceptKeywordName()
				p.pattern()
			})
		}
	default:
		p.accept("-")
		if !p.acceptKind(Number) || p.accept("+", "-") && !p.acceptKind(Number) {
			p.fail("expected a pattern")
		}
	}
}

func (p *parser) mappingEntry() {
	if p.accept("**") {
		p.name()
		return
	}
	p.closedPattern()
	p.expect(":")
	p.pattern()
}
