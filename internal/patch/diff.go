package patch

import (
	"cmp"
	"fmt"
	"strings"

	"shadowlens/internal/base/text"
)

const (
	contextLines = 3
	devNull      = "/dev/null"
	noNewline    = `\ No newline at end of file`
)

// Diff writes changes as a git diff, with the files' own bytes. A change that changes nothing is left out.
func Diff(changes []Change) string {
	var out strings.Builder
	for _, c := range changes {
		if c.IsIdle() {
			continue
		}
		writeHeader(&out, c)
		before, after := text.Lines(string(c.Old)), text.Lines(string(c.New))
		hunks := text.Compare(before, after)
		if len(hunks) > 0 {
			fmt.Fprintf(&out, "--- %s\n+++ %s\n", markerName("a/", string(c.OldPath)), markerName("b/", string(c.NewPath)))
		}
		for len(hunks) > 0 {
			n := 1
			for n < len(hunks) && hunks[n].OldStart-hunks[n-1].OldStart-hunks[n-1].OldLines <= 2*contextLines {
				n++
			}
			writeHunk(&out, before, after, hunks[:n])
			hunks = hunks[n:]
		}
	}
	return out.String()
}

func writeHeader(out *strings.Builder, c Change) {
	fmt.Fprintf(out, "diff --git %s %s\n", quote(string("a/"+cmp.Or(c.OldPath, c.NewPath))), quote(string("b/"+c.Path())))
	switch {
	case c.OldPath == "":
		fmt.Fprintf(out, "new file mode %s\n", gitMode(c.NewExecutable))
		return
	case c.NewPath == "":
		fmt.Fprintf(out, "deleted file mode %s\n", gitMode(c.OldExecutable))
		return
	case c.OldExecutable != c.NewExecutable:
		fmt.Fprintf(out, "old mode %s\nnew mode %s\n", gitMode(c.OldExecutable), gitMode(c.NewExecutable))
	}
	if c.OldPath != c.NewPath {
		verb := "rename"
		if c.Copy {
			verb = "copy"
		}
		fmt.Fprintf(out, "%s from %s\n%s to %s\n", verb, quote(string(c.OldPath)), verb, quote(string(c.NewPath)))
	}
}

func gitMode(executable bool) string {
	if executable {
		return "100755"
	}
	return "100644"
}

// markerName is a name as it follows "---" or "+++". A tab shows where a name with spaces ends.
func markerName(prefix, path string) string {
	switch {
	case path == "":
		return devNull
	case strings.Contains(path, " "):
		return quote(prefix+path) + "\t"
	}
	return quote(prefix + path)
}

// writeHunk writes differences that lie close enough to share their context.
func writeHunk(out *strings.Builder, before, after []string, group []text.Hunk) {
	first, last := group[0], group[len(group)-1]
	oldEnd, newEnd := last.OldStart+last.OldLines, last.NewStart+last.NewLines
	lead, trail := min(contextLines, first.OldStart), min(contextLines, len(before)-oldEnd)
	fmt.Fprintf(out, "@@ -%s +%s @@\n", lineRange(first.OldStart-lead, oldEnd+trail), lineRange(first.NewStart-lead, newEnd+trail))
	next := first.OldStart - lead
	for _, h := range group {
		writeLines(out, kept, before[next:h.OldStart])
		next = h.OldStart + h.OldLines
		writeLines(out, removed, before[h.OldStart:next])
		writeLines(out, added, after[h.NewStart:h.NewStart+h.NewLines])
	}
	writeLines(out, kept, before[next:next+trail])
}

func lineRange(start, end int) string {
	switch end - start {
	case 0:
		return fmt.Sprintf("%d,0", start)
	case 1:
		return fmt.Sprint(end)
	}
	return fmt.Sprintf("%d,%d", start+1, end-start)
}

func writeLines(out *strings.Builder, sign byte, lines []string) {
	for _, line := range lines {
		out.WriteByte(sign)
		out.WriteString(line)
		if !strings.HasSuffix(line, "\n") {
			out.WriteString("\n" + noNewline + "\n")
		}
	}
}
