package testoutput

import (
	"path"
	"slices"
	"strings"

	"shadowlens/internal/api"
)

// rustCase is what is known about one Rust test, or about a panic outside any.
type rustCase struct {
	name, message string
	// stack has the innermost frame first.
	stack []location
	// failed is not set by a panic alone, since the test may expect that.
	failed bool
}

// cargoTest reads Rust's test harness and panics. It lists the failures of a test binary when that ends.
type cargoTest struct {
	files *tree
	found *list

	// target is the root source file of the binary.
	target       string
	cases        []*rustCase
	current      *rustCase
	awaitMessage bool
	// listing says that the closing list of failed tests is being read.
	listing bool
}

func (c *cargoTest) read(line string) bool {
	text := unindent(line)
	if c.awaitMessage && line != "" {
		c.current.message = line
		c.awaitMessage = false
		return true
	}
	listing := c.listing
	c.listing = line == "failures:" && len(c.cases) > 0
	switch {
	case listing && strings.HasPrefix(line, "    "):
		c.named(text).failed = true
		c.listing = true
	case strings.HasPrefix(line, "     Running "), strings.HasPrefix(line, "test result: "):
		c.found.add(c.pending()...)
		*c = cargoTest{files: c.files, found: c.found}
		c.target, _, _ = strings.Cut(strings.TrimPrefix(strings.TrimPrefix(text, "Running "), "unittests "), " (")
	case strings.HasPrefix(line, "test ") && strings.HasSuffix(line, " ... FAILED"):
		name := strings.TrimSuffix(line[len("test "):], " ... FAILED")
		c.named(strings.TrimSuffix(name, " - should panic")).failed = true
	case strings.HasPrefix(line, "---- ") && strings.HasSuffix(line, " stdout ----"):
		c.current = c.named(strings.TrimSuffix(line[len("---- "):], " stdout ----"))
	case strings.HasPrefix(line, "thread '"):
		return c.readPanic(line)
	case c.current == nil:
		return false
	case strings.HasPrefix(text, "at "):
		if p, _, ok := cutLocation(text[len("at "):]); ok {
			c.current.stack = c.files.push(c.current.stack, p)
		}
	case strings.HasPrefix(line, "Error: "):
		c.current.message = line
	case strings.HasPrefix(line, "note: test did not panic"):
		message, at, _ := strings.Cut(line[len("note: "):], " at ")
		p, _, _ := cutLocation(at)
		c.current.message = message
		c.current.stack = c.files.push(nil, p)
	default:
		return false
	}
	return true
}

func (c *cargoTest) readPanic(line string) bool {
	thread, rest, _ := strings.Cut(line[len("thread '"):], "'")
	_, rest, _ = strings.Cut(rest, " panicked at ")
	p, _, ok := cutLocation(rest)
	if !ok {
		return false
	}
	switch {
	case thread == "main" && c.current != nil && strings.Contains(c.current.name, " (line "):
		// A documentation test runs as a program of its own.
	case thread == "main":
		c.current = c.named("")
		c.current.failed = true
	default:
		c.current = c.named(thread)
	}
	c.current.stack = c.files.push(nil, p)
	c.awaitMessage = true
	return true
}

func (c *cargoTest) named(name string) *rustCase {
	if i := slices.IndexFunc(c.cases, func(r *rustCase) bool { return r.name == name }); i >= 0 {
		return c.cases[i]
	}
	r := &rustCase{name: name}
	if len(c.cases) < 2*maxFailures {
		c.cases = append(c.cases, r)
	}
	return r
}

func (c *cargoTest) pending() []api.TestFailure {
	var failures []api.TestFailure
	for _, r := range c.cases {
		if !r.failed {
			continue
		}
		if file, rest, isDoc := strings.Cut(r.name, " - "); isDoc {
			_, rest, _ = strings.Cut(rest, "(line ")
			line, _ := cutNumber(rest)
			failures = append(failures, location{file: c.files.file(file), line: line}.failure(r.name, r.message))
			continue
		}
		failures = append(failures, locate(r.name, c.files.defining(r.name, c.candidates(r)), r.message, r.stack))
	}
	return failures
}

// candidates returns the files that may define a test: those of its modules, innermost first, then those of its stack.
func (c *cargoTest) candidates(r *rustCase) []string {
	var files []string
	for module := path.Dir(strings.ReplaceAll(r.name, "::", "/")); module != "." && module != "/"; module = path.Dir(module) {
		stem := path.Join(path.Dir(c.target), module)
		files = append(files, stem+".rs", stem+"/mod.rs")
	}
	files = append(files, c.target)
	for _, p := range r.stack {
		files = append(files, p.file)
	}
	return files
}
