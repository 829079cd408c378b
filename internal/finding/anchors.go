package finding

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"

	"shadowlens/internal/base/text"
)

// AnchorFunc works out the anchors of a source text.
type AnchorFunc func(source string) Anchors

// Anchors is what a language tells of a source text, so that findings can be followed through an edit.
// It is the zero value for a text that does not parse.
//
// All code in it is spelled as words with one space between them, and reads the same however the source is formatted.
type Anchors struct {
	// Statements holds the simple statements, the headers of compound ones and the comments, in order.
	Statements []Statement
	// Subject says what a finding is about. It is called only if there are statements.
	Subject func(Finding) Subject
}

// Statement is the unit in which two versions of a definition are compared.
type Statement struct {
	// Owner is the dotted name of the innermost function or class, header included. It is empty at the top level.
	Owner string
	// Depth counts the blocks around the statement, inside its owner.
	Depth               int
	FirstLine, LastLine int
	Text                string
	// Lead is the part that an edit most likely leaves: the keyword, the target or the function that is called.
	Lead      string
	Bindings  []Binding
	IsComment bool
	// Handles is the first statement of the block whose failures this one handles, or "". It tells equal handlers apart.
	Handles string
	// IsCell says that it is no code, but stands for a notebook's cell, and is the header of the statements there.
	IsCell bool
}

// Binding is a name that a statement defines.
type Binding struct {
	Name string
	// Value is the assigned expression, or else a description that does not depend on the name.
	Value string
	// Shared says that other definitions can use the name, as they can a global or an attribute.
	Shared bool
}

// Subject is the code that a finding is about.
type Subject struct {
	// First and Last are the indexes of the statements in which the range starts and ends.
	First, Last int
	// Offset tells apart the places in the first statement.
	Offset int
	// Expression is the marked code with its receiver: "head . group", where the range holds only "group".
	// It is empty if the range holds only space.
	Expression string
	// Destination is the function or the target that takes the expression, if the finding is about that too.
	Destination string
	// Entries holds the keywords and keys under which the expression stands, each with the sign that follows it: "name =".
	Entries []string
	// Gist is the part of the expression that must stay, if the finding is to outlast an edit to the rest.
	Gist string
	// Exact says that the rest bears on the finding too, as it does on the type of a value, so that little of it may change.
	Exact bool
}

// maxSpelled is the length from which Shortened gives a hash.
const maxSpelled = 1000

// Shortened returns a line or a string as it is or, if it is very long, as a mark and a hash.
// There may be a finding at each of its words, and each has all of it for its subject.
func Shortened(mark, code string) string {
	if len(code) <= maxSpelled {
		return code
	}
	return fmt.Sprintf("%s%x", mark, sha256.Sum256([]byte(code)))
}

var plainWord = regexp.MustCompile(`[\pL\pN_]+|\S`)

// lineAnchors takes each line of a text for a statement, and for the subject of its findings.
func lineAnchors(source string) Anchors {
	lines := text.PythonLines(source)
	statements := make([]Statement, len(lines))
	expressions := make([]string, len(lines))
	for i, line := range lines {
		spelled := strings.Join(plainWord.FindAllString(line, -1), " ")
		lead, _, _ := strings.Cut(spelled, " ")
		statements[i] = Statement{Depth: indentation(line), FirstLine: i + 1, LastLine: i + 1, Text: spelled, Lead: lead}
		expressions[i] = Shortened(lead+" ", spelled)
	}
	index := func(line int) int { return min(max(line, 1), len(lines)) - 1 }
	subject := func(f Finding) Subject {
		first := index(f.Range.StartLine)
		return Subject{
			First: first, Last: first, Offset: f.Range.StartColumn - statements[first].Depth,
			Expression: expressions[first], Gist: statements[first].Lead, Exact: f.Severity == Error,
		}
	}
	return Anchors{Statements: statements, Subject: subject}
}

func indentation(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }
