package patch

import "strings"

// cutEnding splits a line into its text and its terminator, which is "\r\n", "\n" or "".
func cutEnding(line string) (content, ending string) {
	content, ok := strings.CutSuffix(line, "\n")
	if ok {
		content = strings.TrimSuffix(content, "\r")
	}
	return content, line[len(content):]
}

func withoutEnding(line string) string {
	content, _ := cutEnding(line)
	return content
}

func withoutTrailingSpace(line string) string { return strings.TrimRight(line, " \t\r\n") }

// withEnding gives text the line ends of a CRLF file. For any other file it stays as it was written.
func withEnding(s, ending string) string {
	if ending != "\r\n" {
		return s
	}
	return strings.ReplaceAll(withLF(s), "\n", ending)
}

func withLF(s string) string { return strings.ReplaceAll(s, "\r\n", "\n") }

// lastEnding returns the last line end in s, or "\n" if it has none.
func lastEnding(s string) string {
	if i := strings.LastIndexByte(s, '\n'); i > 0 && s[i-1] == '\r' {
		return "\r\n"
	}
	return "\n"
}

// terminated ends the last line of s, if it has one.
func terminated(s string) string {
	if s == "" || strings.HasSuffix(s, "\n") {
		return s
	}
	return s + lastEnding(s)
}
