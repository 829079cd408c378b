// Package anchor describes Python source to the pairing of findings: its statements, spelled without their formatting,
// and the expression that a finding is about.
package anchor

import (
	"slices"
	"strconv"
	"strings"

	"shadowlens/internal/base/text"
	"shadowlens/internal/finding"
	"shadowlens/internal/python/notebook"
	"shadowlens/internal/python/syntax"
)

// Parse returns the anchors of a source or a notebook, or none if it does not parse.
func Parse(source string) finding.Anchors {
	if strings.HasPrefix(source, "{") {
		if n := notebook.Parse(source); len(n.Cells) > 0 {
			return parseNotebook(n)
		}
	}
	return parseCode(source)
}

func parseCode(source string) finding.Anchors {
	tree, err := syntax.Parse(source)
	if err != nil {
		return finding.Anchors{}
	}
	f := &file{comments: tree.Comments, starts: text.LineStarts(text.PythonLines(source))}
	f.addBody(tree.Body, scope{})
	f.addComments(len(source), scope{})
	f.locateTokens(source)
	return finding.Anchors{Statements: f.statements, Subject: f.subject}
}

// commentLead is the lead of every comment.
const commentLead = "#"

type file struct {
	// starts holds the offset of each line, and of the end.
	starts []int
	// comments holds those that are not yet among the statements.
	comments   []syntax.Token
	statements []finding.Statement
	// code holds the tokens of each statement, and positions all tokens in the order of the source.
	code      []*code
	positions []position
}

// scope is where a statement stands.
type scope struct {
	owner      string
	depth      int
	inFunction bool
}

func (f *file) addBody(body []*syntax.Statement, outer scope) {
	var tried *syntax.Statement
	for _, s := range body {
		in := outer
		if s.IsDefinition() {
			in = scope{owner: strings.TrimPrefix(outer.owner+"."+s.Name, "."), inFunction: s.Keyword == "def"}
		}
		f.addComments(s.Span.Start, in)
		for _, decorator := range s.Decorators {
			f.add(newCode(decorator), "@", in, nil)
		}
		c := newCode(s.Tokens)
		f.add(c, lead(s, c), in, bindings(s, c, in))
		if s.Keyword == "try" {
			tried = s.Body[0]
		} else if s.Keyword == "except" && tried != nil {
			f.statements[len(f.statements)-1].Handles = newCode(tried.Tokens).spell(0, len(tried.Tokens))
		}
		f.addComments(f.starts[f.lineAt(s.Tokens[len(s.Tokens)-1].End()-1)], in)
		in.depth++
		f.addBody(s.Body, in)
	}
}

// addComments adds the comments that start before an offset.
func (f *file) addComments(before int, in scope) {
	for ; len(f.comments) > 0 && f.comments[0].Offset < before; f.comments = f.comments[1:] {
		f.add(newCode(f.comments[:1]), commentLead, in, nil)
	}
}

func (f *file) add(c *code, lead string, in scope, bindings []finding.Binding) {
	f.code = append(f.code, c)
	f.statements = append(f.statements, finding.Statement{
		Owner: in.owner, Depth: in.depth, FirstLine: c.tokens[0].Line, LastLine: f.lineAt(c.tokens[len(c.tokens)-1].End() - 1),
		Text: c.spell(0, len(c.tokens)), Lead: lead, Bindings: bindings, IsComment: lead == commentLead,
	})
}

// lineAt returns the number of the line that holds an offset.
func (f *file) lineAt(offset int) int {
	line, _ := slices.BinarySearch(f.starts, offset+1)
	return line
}

// lead returns a statement's keyword, or else the dotted name that it starts with.
func lead(s *syntax.Statement, c *code) string {
	if s.Keyword != "" {
		return s.Keyword
	}
	return c.head(0, len(c.tokens))
}

// bindings returns the parameters of a function, and the variables and attributes that any other statement assigns.
func bindings(s *syntax.Statement, c *code, in scope) (found []finding.Binding) {
	if s.Keyword == "def" {
		for i, t := range c.tokens {
			if c.isParameter(i) {
				found = append(found, finding.Binding{Name: t.Text, Value: "parameter-" + strconv.Itoa(len(found))})
			}
		}
		return found
	}
	if len(s.Targets) == 0 {
		return nil
	}
	value := assignedValue(s, c)
	for i, target := range s.Targets {
		if last := target[len(target)-1]; last.Kind == syntax.Name {
			b := finding.Binding{Name: last.Text, Value: value, Shared: !in.inFunction || len(target) > 1}
			if len(s.Targets) > 1 {
				b.Value = "target-" + strconv.Itoa(i) + " " + value[:min(len(value), maxSharedValue)]
			}
			found = append(found, b)
		}
	}
	return found
}

// maxSharedValue is how much of its statement describes each of several targets. There may be thousands.
const maxSharedValue = 200

// assignedValue returns the right side of an assignment, and any other statement without its targets.
func assignedValue(s *syntax.Statement, c *code) string {
	for i := len(c.tokens) - 1; i >= 0 && s.Keyword == ""; i-- {
		if c.tokens[i].Is("=") && c.openers[i] < 0 {
			return c.spell(i+1, len(c.tokens))
		}
	}
	isTarget := map[string]bool{}
	for _, target := range s.Targets {
		isTarget[target[len(target)-1].Text] = true
	}
	return strings.Join(slices.DeleteFunc(slices.Clone(c.words), func(word string) bool { return isTarget[word] }), " ")
}
