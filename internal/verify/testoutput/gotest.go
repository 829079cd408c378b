package testoutput

import (
	"path"
	"slices"
	"strings"

	"shadowlens/internal/api"
)

// maxRunning bounds the tests whose output is kept until their outcome comes.
const maxRunning = 1000

// goCase is what is known about one Go test, or about a panic outside any.
type goCase struct {
	name, message string
	// logged is where the test logged last, by base name. The output does not tell t.Log from t.Error.
	logged location
	// stack is that of a panic, with the innermost frame first.
	stack []location
}

// goTest reads go test, and the panics of any Go program. It lists a package's failures when the package is named.
type goTest struct {
	files *tree
	found *list

	// running holds the tests without an outcome yet, since with -v their output comes first.
	running map[string]*goCase
	failed  []*goCase
	// name is that of the test which the output is from.
	name     string
	current  *goCase
	previous string

	// panicked is a panic that only a stack can confirm.
	panicked *goCase
	inStack  bool
}

func (g *goTest) read(line string) bool {
	previous := g.previous
	g.previous = line
	text := unindent(line)
	switch {
	case strings.HasPrefix(line, "FAIL\t"), strings.HasPrefix(line, "ok  \t"):
		_, rest, _ := strings.Cut(line, "\t")
		importPath, _, _ := strings.Cut(rest, "\t")
		g.found.add(g.resolve(importPath)...)
		*g = goTest{files: g.files, found: g.found}
	case strings.HasPrefix(line, "=== RUN "), strings.HasPrefix(line, "=== CONT "), strings.HasPrefix(line, "=== NAME "):
		g.name = unindent(line[len("=== NAME"):])
		g.current = g.running[g.name]
	case strings.HasPrefix(text, "--- PASS: "), strings.HasPrefix(text, "--- SKIP: "):
		delete(g.running, outcomeName(text))
		g.name = ""
		g.current = nil
	case strings.HasPrefix(text, "--- FAIL: "):
		g.name = outcomeName(text)
		g.current = g.running[g.name]
		if g.current == nil {
			g.current = &goCase{name: g.name}
		}
		delete(g.running, g.name)
		g.fail(g.current)
	case strings.HasPrefix(line, "panic: "), strings.HasPrefix(line, "fatal error: "):
		g.panicked = &goCase{name: g.name}
		g.inStack = false
		if !strings.HasPrefix(unindent(previous), "--- FAIL: ") && !g.loggedOn(previous) {
			g.panicked.name = ""
		}
		g.panicked.message, _, _ = strings.Cut(line, " [recovered")
	case g.panicked != nil:
		return g.readPanic(line, previous)
	default:
		return g.readLog(line, text)
	}
	return true
}

// loggedOn reports whether a line was part of the log that is printed under a failed test's outcome.
func (g *goTest) loggedOn(line string) bool {
	return strings.HasPrefix(line, "    ") && slices.Contains(g.failed, g.current)
}

func outcomeName(text string) string {
	name, _, _ := strings.Cut(text[len("--- FAIL: "):], " ")
	return name
}

func (g *goTest) fail(c *goCase) {
	if len(g.failed) < 2*maxFailures {
		g.failed = append(g.failed, c)
	}
}

func (g *goTest) readLog(line, text string) bool {
	if g.name == "" {
		return false
	}
	indented := len(line) > len(text)
	p, rest, ok := cutLocation(text)
	if !ok || !strings.HasSuffix(p.file, ".go") || !strings.HasPrefix(rest, ":") {
		// A message may start on the next line; testify's comes after a label.
		if c := g.current; c != nil && indented && c.logged.line > 0 {
			if message, ok := strings.CutPrefix(text, "Error:  "); ok {
				c.message = unindent(message)
			} else if c.message == "" {
				c.message = text
			}
		}
		return indented
	}
	if !indented {
		return p.column == 0 // the test's own logging; a compiler gives a column
	}
	if g.current == nil {
		if g.running == nil || len(g.running) >= maxRunning {
			g.running = map[string]*goCase{}
		}
		g.current = &goCase{name: g.name}
		g.running[g.name] = g.current
	}
	g.current.logged = p
	g.current.message = unindent(rest[1:])
	return true
}

func (g *goTest) readPanic(line, previous string) bool {
	c := g.panicked
	switch {
	case previous == "\trunning tests:":
		c.name, _, _ = strings.Cut(unindent(line), " ")
	case !g.inStack && strings.HasPrefix(line, "goroutine "):
		g.inStack = true
		g.failed = slices.DeleteFunc(g.failed, func(other *goCase) bool { return other.name == c.name })
		g.fail(c)
	case g.inStack && strings.HasPrefix(line, "\t"):
		if p, _, ok := cutLocation(line[1:]); ok {
			c.stack = g.files.push(c.stack, p)
		}
	default:
		return false
	}
	return true
}

func (g *goTest) pending() []api.TestFailure { return g.resolve("") }

func (g *goTest) resolve(importPath string) []api.TestFailure {
	if len(g.failed) == 0 {
		return nil
	}
	dir, sources := g.packageDir(importPath)
	var failures []api.TestFailure
	for _, c := range g.failed {
		isChild := func(other *goCase) bool { return strings.HasPrefix(other.name, c.name+"/") }
		if c.message == "" && slices.ContainsFunc(g.failed, isChild) {
			continue
		}
		locations := c.stack
		if p := c.logged; p.line > 0 {
			if !path.IsAbs(p.file) {
				p.file = path.Join(dir, p.file)
			}
			locations = g.files.push(nil, p)
		}
		var candidates []string
		if len(locations) > 0 {
			candidates = []string{locations[0].file}
		}
		file := ""
		if c.name != "" {
			file = g.files.defining(c.name, append(candidates, sources...))
		}
		failures = append(failures, locate(c.name, file, c.message, locations))
	}
	return failures
}

// packageDir returns a package's directory and test files. Where go.mod does not tell, as in a workspace
// or below the module's root, the longest end of the import path that holds tests does.
func (g *goTest) packageDir(importPath string) (dir string, sources []string) {
	for line := range strings.Lines(g.files.source("go.mod")) {
		if words := strings.Fields(line); len(words) >= 2 && words[0] == "module" {
			if rest, ok := strings.CutPrefix(importPath+"/", strings.Trim(words[1], `"`)+"/"); ok {
				dir = path.Clean(rest)
				return dir, g.files.list(dir, "_test.go")
			}
		}
	}
	for dir = importPath; dir != ""; _, dir, _ = strings.Cut(dir, "/") {
		if sources = g.files.list(dir, "_test.go"); len(sources) > 0 {
			return dir, sources
		}
	}
	return ".", g.files.list(".", "_test.go")
}
