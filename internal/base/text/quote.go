package text

import "strings"

// ShellQuote returns s as one quoted word of a POSIX shell.
func ShellQuote(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }
