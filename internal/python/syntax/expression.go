package syntax

// The rules here only recognize expressions, so they follow precedence no further than it decides what is valid.

func (p *parser) atExpression() bool {
	switch p.peek().Kind {
	case Name, Number, String, FStringStart:
		return true
	default:
		return p.at("(", "[", "{", "-", "+", "~", "*", "**", "...", "not", "lambda", "await", "None", "True", "False")
	}
}

// sequence reads one or more items, with an optional last comma.
func (p *parser) sequence(item func()) {
	for item(); p.accept(",") && p.atExpression(); {
		item()
	}
}

// value reads what can stand on the right of an assignment.
func (p *parser) value() {
	switch {
	case !p.accept("yield"):
		p.expressions()
	case p.accept("from"):
		p.expression()
	case p.atExpression():
		p.expressions()
	}
}

func (p *parser) expressions() { p.sequence(p.starredExpression) }

func (p *parser) starredExpression() {
	if p.accept("*") {
		p.arithmetic()
	} else {
		p.expression()
	}
}

// item reads an element of a tuple, a list or a set.
func (p *parser) item() {
	if p.at("*") {
		p.starredExpression()
	} else {
		p.namedExpression()
	}
}

func (p *parser) namedExpression() {
	if p.peek().Kind == Name && p.ahead(1).Is(":=") {
		p.asTargets(p.primary)
		p.next()
	}
	p.expression()
}

func (p *parser) expression() {
	p.nested(func() {
		if p.accept("lambda") {
			p.listUntil(":", func() { p.parameter(false) })
			p.expression()
			return
		}
		p.condition()
		if p.accept("if") {
			p.condition()
			p.expect("else")
			p.expression()
		}
	})
}

func (p *parser) condition() {
	for more := true; more; more = p.accept("and", "or") {
		p.skipAll("not")
		for p.arithmetic(); p.acceptComparison(); {
			p.arithmetic()
		}
	}
}

func (p *parser) acceptComparison() bool {
	switch {
	case p.accept("is"):
		p.accept("not")
	case p.accept("not"):
		p.expect("in")
	default:
		return p.accept("==", "!=", "<", ">", "<=", ">=", "in")
	}
	return true
}

func (p *parser) arithmetic() {
	for more := true; more; more = p.accept("+", "-", "*", "/", "//", "%", "**", "@", "&", "|", "^", "<<", ">>") {
		p.skipAll("+", "-", "~")
		p.accept("await")
		p.primary()
	}
}

func (p *parser) skipAll(texts ...string) {
	for p.at(texts...) {
		p.next()
	}
}

// primary reads an atom with its attributes, calls and subscripts, and records it as an operand. A bare tuple or list
// leaves its elements as the operands instead.
func (p *parser) primary() {
	start, mark := p.pos, len(p.operands)
	whole := !p.at("(", "[")
	p.atom()
	for p.acceptTrailer() {
		whole = true
	}
	if whole {
		p.operands = append(p.operands[:mark], p.since(start))
	}
}

func (p *parser) acceptTrailer() bool {
	switch {
	case p.accept("."):
		p.name()
	case p.accept("("):
		p.arguments()
	case p.accept("["):
		p.slice()
		p.remainingItems("]", p.slice)
	default:
		return false
	}
	return true
}

func (p *parser) atom() {
	switch {
	case p.acceptKind(Name), p.acceptKind(Number), p.accept("None", "True", "False", "..."), p.acceptStrings():
	case p.accept("("):
		if p.at("yield") {
			p.value()
			p.expect(")")
		} else {
			p.display(")", p.item)
		}
	case p.accept("["):
		p.display("]", p.item)
	case p.accept("{"):
		p.dictOrSet()
	default:
		p.fail("expected an expression")
	}
}

// display reads what follows an opening bracket: nothing, a list of items, or a comprehension.
func (p *parser) display(closer string, item func()) {
	if p.accept(closer) {
		return
	}
	unpacks := p.at("*", "**")
	item()
	if unpacks || !p.at("for", "async") {
		p.remainingItems(closer, item)
		return
	}
	for p.at("for", "async", "if") {
		if !p.accept("if") {
			p.accept("async")
			p.expect("for")
			p.loopTargets()
		}
		p.condition()
	}
	p.expect(closer)
}

func (p *parser) remainingItems(closer string, item func()) {
	if p.accept(",") {
		p.listUntil(closer, item)
	} else {
		p.expect(closer)
	}
}

func (p *parser) dictOrSet() {
	var hasPairs, hasElements bool
	p.display("}", func() {
		if p.accept("**") {
			p.arithmetic()
			hasPairs = true
			return
		}
		starred := p.at("*")
		p.item()
		if !starred && p.accept(":") {
			p.expression()
			hasPairs = true
		} else {
			hasElements = true
		}
	})
	if hasPairs && hasElements {
		p.fail("a display is both a dict and a set")
	}
}

func (p *parser) arguments() {
	p.display(")", func() {
		if p.accept("*", "**") || p.acceptKeywordName() {
			p.expression()
		} else {
			p.namedExpression()
		}
	})
}

// acceptKeywordName steps over the "name=" of an argument or a class pattern.
func (p *parser) acceptKeywordName() bool {
	return p.ahead(1).Is("=") && p.acceptKind(Name) && p.accept("=")
}

func (p *parser) slice() {
	if !p.at(":") {
		p.item()
	}
	for range 2 {
		if p.accept(":") && p.atExpression() {
			p.expression()
		}
	}
}

// acceptStrings steps over any run of adjacent string literals.
func (p *parser) acceptStrings() bool {
	for found := false; ; found = true {
		switch {
		case p.acceptKind(String):
		case p.acceptKind(FStringStart):
			p.template()
			p.acceptKind(FStringEnd)
		default:
			return found
		}
	}
}

// template reads the text and fields of an f-string or a format specification. The scanner has matched their ends.
func (p *parser) template() {
	for p.acceptKind(FStringMiddle); p.accept("{"); p.acceptKind(FStringMiddle) {
		p.value()
		p.accept("=")
		if p.accept("!") {
			p.name()
		}
		if p.accept(":") {
			p.template()
		}
		p.expect("}")
	}
}
