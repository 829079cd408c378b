package testoutput

import (
	"slices"
	"strings"

	"shadowlens/internal/api"
)

// traceback gathers the project's frames and the message of a Python exception.
type traceback struct {
	// frames has the outermost first.
	frames []location
	// causes holds the frames of the exceptions that led to this one.
	causes  []location
	message string
	// open says that frames have begun, and that the message has not come yet.
	open bool
}

// read takes a line in the interpreter's own format, and reports whether it belongs to the traceback.
func (t *traceback) read(line string, files *tree) bool {
	if t.open {
		line = strings.TrimPrefix(line, "  | ") // the margin of an exception group
	}
	p, isFrame := cutPythonFrame(line)
	switch {
	case isFrame:
		t.frames = files.push(t.frames, p)
		t.open = true
	case isTracebackStart(line):
		t.open = true
	case isChainLink(line):
		t.causes = append(t.frames, t.causes[:min(len(t.causes), maxFrames)]...)
		t.frames = nil
		t.message = ""
	case !t.open:
		return false
	case line != "" && line[0] != ' ':
		t.message = line
		t.open = false
	}
	return true
}

// failure places a test in its file, which may be unknown, preferring the frame of the test's own function.
func (t *traceback) failure(test, file string) api.TestFailure {
	names := pythonNames(test)
	frames := slices.Concat(t.frames, t.causes)
	for _, p := range frames {
		if p.function != "" && p.function == names[len(names)-1] && (file == "" || file == p.file) {
			return p.failure(test, t.message)
		}
	}
	return locate(test, file, t.message, frames)
}

func isTracebackStart(line string) bool {
	return line == "Traceback (most recent call last):" || line == "  + Exception Group Traceback (most recent call last):"
}

func isChainLink(line string) bool {
	return strings.HasPrefix(line, "The above exception was the direct cause") ||
		strings.HasPrefix(line, "During handling of the above exception")
}

// cutPythonFrame parses `  File "name", line 1, in function`, where a syntax error has no function.
func cutPythonFrame(line string) (p location, ok bool) {
	rest, ok := strings.CutPrefix(line, `  File "`)
	if !ok {
		return location{}, false
	}
	p.file, rest, _ = strings.Cut(rest, `", line `)
	p.line, rest = cutNumber(rest)
	p.function = strings.TrimPrefix(rest, ", in ")
	return p, p.line > 0
}

// python reads the tracebacks of the interpreter and of unittest.
type python struct {
	files *tree
	found *list
	test  string
	trace traceback
	// afterRule says that the line before was unittest's rule of equals signs.
	afterRule bool
}

func (p *python) read(line string) bool {
	afterRule := p.afterRule
	p.afterRule = len(line) == 70 && strings.Trim(line, "=") == ""
	// Only a blank line and a link can continue a traceback that has its message.
	if p.trace.message != "" && line != "" && !isChainLink(line) {
		p.flush()
	}
	if afterRule {
		if test := unittestName(line); test != "" {
			p.flush()
			p.test = test
			return true
		}
	}
	return p.trace.read(line, p.files)
}

func (p *python) flush() {
	p.found.add(p.pending()...)
	p.test = ""
	p.trace = traceback{}
}

func (p *python) pending() []api.TestFailure {
	if p.test != "" {
		return []api.TestFailure{p.trace.failure(p.test, "")}
	}
	// A stack that was only printed is followed by any text, not by the name of an exception.
	if kind, _, _ := strings.Cut(p.trace.message, ":"); kind == "" || strings.Contains(kind, " ") {
		return nil
	}
	var innermost location
	if n := len(p.trace.frames); n > 0 {
		innermost = p.trace.frames[n-1]
	}
	return []api.TestFailure{innermost.failure("", p.trace.message)}
}

// unittestName turns "FAIL: test_a (module.Case.test_a) (i=1)" into "Case.test_a (i=1)".
func unittestName(line string) string {
	outcome, rest, _ := strings.Cut(line, ": ")
	method, rest, ok := strings.Cut(rest, " (")
	if !ok || outcome != "FAIL" && outcome != "ERROR" {
		return ""
	}
	owner, subtest, _ := strings.Cut(rest, ")")
	owner = strings.TrimSuffix(owner, "."+method) // Python before 3.11 does not repeat the method
	return owner[strings.LastIndexByte(owner, '.')+1:] + "." + method + subtest
}
