package text

import "strings"

// CountLineEnds counts the terminators in s, as [PythonLines] sees them.
func CountLineEnds(s string) int {
	return strings.Count(s, "\n") + strings.Count(s, "\r") - strings.Count(s, "\r\n")
}

// LineStarts returns the offset at which each of a text's lines starts, and then the length of the text.
func LineStarts(lines []string) []int {
	starts := make([]int, len(lines)+1)
	for i, line := range lines {
		starts[i+1] = starts[i] + len(line)
	}
	return starts
}
