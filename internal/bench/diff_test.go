package bench

import (
	"fmt"
	"strings"

	"shadowlens/internal/base/text"
)

const contextLines = 3

// groups returns the differences between two texts, gathered as the hunks of a unified diff gather them.
func groups(oldLines, newLines []string) (all [][]text.Hunk) {
	end := 0
	for _, h := range text.Compare(oldLines, newLines) {
		if len(all) == 0 || h.OldStart-end > 2*contextLines {
			all = append(all, nil)
		}
		all[len(all)-1], end = append(all[len(all)-1], h), h.OldStart+h.OldLines
	}
	return all
}

// diff returns the patch that gives a file new text. An empty text stands for no file.
func diff(path, before, after string) string {
	oldLines, newLines := text.Lines(before), text.Lines(after)
	name := func(prefix, content string) string {
		if content == "" {
			return "/dev/null"
		}
		return prefix + path
	}
	var patch strings.Builder
	fmt.Fprintf(&patch, "--- %s\n+++ %s\n", name("a/", before), name("b/", after))
	add := func(sign string, lines []string) {
		for _, line := range lines {
			if patch.WriteString(sign + line); !strings.HasSuffix(line, "\n") {
				patch.WriteString("\n\\ No newline at end of file\n")
			}
		}
	}
	span := func(start, end int) string { return fmt.Sprintf("%d,%d", min(start+1, end), end-start) }
	for _, group := range groups(oldLines, newLines) {
		first, last := group[0], group[len(group)-1]
		oldEnd, newEnd := last.OldStart+last.OldLines, last.NewStart+last.NewLines
		lead, trail := min(contextLines, first.OldStart), min(contextLines, len(oldLines)-oldEnd)
		done := first.OldStart - lead
		fmt.Fprintf(&patch, "@@ -%s +%s @@\n", span(done, oldEnd+trail), span(first.NewStart-lead, newEnd+trail))
		for _, h := range group {
			add(" ", oldLines[done:h.OldStart])
			done = h.OldStart + h.OldLines
			add("-", oldLines[h.OldStart:done])
			add("+", newLines[h.NewStart:h.NewStart+h.NewLines])
		}
		add(" ", oldLines[done:done+trail])
	}
	return patch.String()
}
