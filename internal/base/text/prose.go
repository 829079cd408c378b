package text

import (
	"fmt"
	"strings"
)

// Ellipsis marks where a text was cut.
const Ellipsis = "…"

// Counted gives a number with its noun, as in "1 file" and "2 files".
func Counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// Listed names the first few of some items and counts the rest, as in "a, b and 3 more".
func Listed(items []string, most int) string {
	if len(items) <= most {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
}
