package syntax

// cursor steps through tokens, and yields EOF for ever at their end.
type cursor struct {
	tokens []Token
	pos    int
}

func (c *cursor) ahead(n int) Token {
	if c.pos+n < len(c.tokens) {
		return c.tokens[c.pos+n]
	}
	return Token{}
}

func (c *cursor) peek() Token { return c.ahead(0) }

func (c *cursor) next() Token {
	t := c.peek()
	c.pos = min(c.pos+1, len(c.tokens))
	return t
}

// at reports whether the next token is one of texts.
func (c *cursor) at(texts ...string) bool { return c.peek().IsAny(texts...) }

// accept steps over the next token if it is one of texts.
func (c *cursor) accept(texts ...string) bool {
	found := c.at(texts...)
	if found {
		c.pos++
	}
	return found
}

func (c *cursor) acceptKind(kind Kind) bool {
	found := c.peek().Kind == kind
	if found {
		c.next()
	}
	return found
}

// since returns the tokens from start up to the cursor.
func (c *cursor) since(start int) []Token { return c.tokens[start:c.pos:c.pos] }
