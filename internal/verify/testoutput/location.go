package testoutput

import (
	"fmt"
	"strings"

	"shadowlens/internal/api"
)

// maxFrames bounds the locations that are kept of one stack.
const maxFrames = 64

// location is a position in a file, with the function around it if the tool names one.
type location struct {
	file         string
	line, column int
	function     string
}

// cutLocation splits "file:line" or "file:line:column" from the start of s.
func cutLocation(s string) (p location, rest string, ok bool) {
	file, rest, ok := strings.Cut(s, ":")
	if !ok || file == "" {
		return location{}, "", false
	}
	p.line, rest = cutNumber(rest)
	if p.line == 0 {
		return location{}, "", false
	}
	p.file = file
	if after, more := strings.CutPrefix(rest, ":"); more {
		if column, tail := cutNumber(after); len(tail) < len(after) {
			p.column = column
			rest = tail
		}
	}
	return p, rest, true
}

// cutNumber splits up to nine digits from the start of s.
func cutNumber(s string) (n int, rest string) {
	i := 0
	for ; i < len(s) && i < 9 && '0' <= s[i] && s[i] <= '9'; i++ {
		n = n*10 + int(s[i]-'0')
	}
	return n, s[i:]
}

func (p location) failure(test, message string) api.TestFailure {
	if p.file == "" {
		return api.TestFailure{Test: test, Message: message}
	}
	return api.TestFailure{Test: test, File: p.file, Line: p.line, Column: p.column, Message: message}
}

// locate places a failed test at the first of the locations that is in its own file.
// If none is, the message names the first. If the test's file is unknown, the first stands in for it.
func locate(test, file, message string, locations []location) api.TestFailure {
	for _, p := range locations {
		if file == "" || p.file == file {
			return p.failure(test, message)
		}
	}
	if len(locations) > 0 {
		message = fmt.Sprintf("%s (at %s:%d)", message, locations[0].file, locations[0].line)
	}
	return api.TestFailure{Test: test, File: file, Message: message}
}

// unindent drops the blanks at the start of a line.
func unindent(line string) string { return strings.TrimLeft(line, " \t") }
