package testoutput

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"shadowlens/internal/api"
	"shadowlens/internal/base/text"
)

// TestLine returns the line, from 1, on which the failing test is defined in source, or 0.
// The name of f.File gives the language; without one, each is tried.
// A Go subtest whose name is not written out in its test gets the line of the nearest parent that is.
func TestLine(source string, f api.TestFailure) int {
	if f.Test == "" {
		return 0
	}
	source = strings.TrimPrefix(source, text.BOM)
	switch path.Ext(f.File) {
	case ".py":
		return pythonLine(source, f.Test)
	case ".go":
		return goLine(source, f.Test)
	case ".rs":
		return rustLine(source, f.Test)
	case "":
		return max(pythonLine(source, f.Test), goLine(source, f.Test), rustLine(source, f.Test))
	}
	return 0
}

// pythonNames returns the classes and the function in a test's name. It is never empty.
func pythonNames(test string) []string {
	if end := strings.IndexAny(test, "[ "); end >= 0 {
		test = test[:end]
	}
	return strings.Split(strings.ReplaceAll(test, "::", "."), ".")
}

// nesting follows the named blocks around a line by their indentation.
type nesting struct {
	names   []string
	indents []int
}

func (n *nesting) enter(line, name string) {
	indent := len(line) - len(unindent(line))
	depth, _ := slices.BinarySearch(n.indents, indent)
	n.names = append(n.names[:depth], name)
	n.indents = append(n.indents[:depth], indent)
}

// declared returns the name after the keyword that starts a line, or "".
func declared(line, keyword string) string {
	rest, ok := strings.CutPrefix(line, keyword+" ")
	if !ok {
		return ""
	}
	rest = unindent(rest)
	if end := strings.IndexAny(rest, "([<{:; \r\n"); end >= 0 {
		return rest[:end]
	}
	return rest
}

// pythonLine takes the last definition, as Python does. An inherited method is found if only one class has it.
func pythonLine(source, test string) int {
	want := pythonNames(test)
	var blocks nesting
	var exact int
	var sameName []int
	var quote string
	for i, line := range text.PythonLines(source) {
		inString := quote != ""
		quote = openQuote(line, quote)
		if inString {
			continue
		}
		code := strings.TrimPrefix(unindent(line), "async ")
		name := declared(code, "def") + declared(code, "class")
		if name == "" {
			continue
		}
		blocks.enter(line, name)
		if slices.Equal(blocks.names, want) {
			exact = i + 1
		} else if name == want[len(want)-1] {
			sameName = append(sameName, i+1)
		}
	}
	if exact == 0 && len(sameName) == 1 {
		return sameName[0]
	}
	return exact
}

// openQuote returns the triple quote that is open after a line of Python, given the one open before it.
func openQuote(line, quote string) string {
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case c == '\\':
			i++
		case quote != "":
			if strings.HasPrefix(line[i:], quote) {
				i += len(quote) - 1
				quote = ""
			}
		case c == '#':
			return ""
		case strings.HasPrefix(line[i:], `"""`), strings.HasPrefix(line[i:], "'''"):
			quote = line[i : i+3]
			i += 2
		case c == '"', c == '\'':
			quote = line[i : i+1]
		}
	}
	if len(quote) == 1 {
		return ""
	}
	return quote
}

func goLine(source, test string) int {
	name, subtests, _ := strings.Cut(test, "/")
	found := 0
	for i, line := range text.Lines(source) {
		switch {
		case found == 0:
			if name != "" && declared(line, "func") == name {
				found = i + 1
			}
		case subtests == "", strings.HasPrefix(line, "func "), strings.HasPrefix(line, "}"):
			return found
		default:
			if rest, ok := cutSubtest(line, subtests); ok {
				found = i + 1
				subtests = rest
			}
		}
	}
	return found
}

// cutSubtest looks in a line for a string literal that names the first of the subtests, and returns the others.
func cutSubtest(line, subtests string) (rest string, ok bool) {
	for {
		start := strings.IndexAny(line, "\"`")
		if start < 0 {
			return "", false
		}
		literal, err := strconv.QuotedPrefix(line[start:])
		if err != nil {
			return "", false
		}
		line = line[start+len(literal):]
		name, _ := strconv.Unquote(literal) // QuotedPrefix has checked it
		if rest, ok := strings.CutPrefix(subtests+"/", strings.ReplaceAll(name, " ", "_")+"/"); ok && name != "" {
			return strings.TrimSuffix(rest, "/"), true
		}
	}
}

// rustLine takes the function whose inline modules match the longest end of the test's path.
func rustLine(source, test string) int {
	want := strings.Split(test, "::")
	var blocks nesting
	found := 0
	depth := 0
	marked := false
	for i, line := range text.Lines(source) {
		code := unindent(line)
		if strings.HasPrefix(code, "#[") {
			attribute, rest, _ := strings.Cut(code, "]")
			marked = marked || strings.Contains(attribute, "test")
			code = unindent(rest)
		}
		for _, prefix := range []string{"pub ", "pub(crate) ", "pub(super) ", "async "} {
			code = strings.TrimPrefix(code, prefix)
		}
		function := declared(code, "fn")
		name := function + declared(code, "mod")
		if name == "" {
			continue
		}
		blocks.enter(line, name)
		n := len(blocks.names)
		endsPath := n <= len(want) && slices.Equal(blocks.names, want[len(want)-n:])
		if marked && function != "" && endsPath && n > depth {
			found = i + 1
			depth = n
		}
		marked = false
	}
	return found
}
