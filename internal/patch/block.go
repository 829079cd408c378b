package patch

import (
	"slices"
	"strings"

	"shadowlens/internal/base/text"
)

// block replaces whole lines, which must occur once or at startLine.
type block struct {
	label, old, new string
	// startLine counts from 1 in the file as it was before the patch. It is 0 if the block gives none.
	startLine int
	// undoes says that old and new were swapped.
	undoes bool
}

func (b block) reversed() (step, string) {
	if b.new == "" {
		return nil, b.label + " has an empty REPLACE, so nothing says where the old text stood"
	}
	return block{label: b.label, old: b.new, new: b.old, undoes: true}, ""
}

func (b block) apply(in *draftFile) (string, error) {
	if !in.exists {
		return "", in.missing(b.label)
	}
	if at, ok := onlyExactPlace(in.text, b.old); ok {
		return in.text[:at] + b.new + in.text[at+len(b.old):], nil
	}
	name := "the SEARCH text"
	if b.undoes {
		name = "the REPLACE text"
	}
	lines, run := text.Lines(in.text), text.Lines(b.old)
	for i, key := range []func(string) string{withoutEnding, withoutTrailingSpace, strings.TrimSpace} {
		at, again := firstTwo(lines, run, key)
		if at < 0 {
			continue
		}
		if stated, ok := b.statedPlace(in, lines, run, key); ok {
			at = stated
		} else if again >= 0 {
			return "", in.fail(b.label, "%s fits in several places, such as lines %d and %d (`%s`); add lines around it",
				name, at+1, again+1, withoutEnding(lines[at]))
		}
		end := at + len(run)
		indent, even := lostIndent(lines[at:end], run)
		if !even {
			break
		}
		if i > 0 {
			in.repairs.add(in.path, 0, "a block differs from the file in indentation or trailing white space, and was adjusted to it")
		}
		before := strings.Join(lines[:at], "")
		found := strings.Join(lines[at:end], "")
		replacement := withEnding(indented(b.new, indent), lastEnding(before+found))
		if !strings.HasSuffix(found, "\n") {
			replacement = withoutEnding(replacement)
		}
		return before + replacement + strings.Join(lines[end:], ""), nil
	}
	return "", in.fail(b.label, "%s is not in the file: %s; read the file again and copy whole lines", name, nearest(lines, run, 0, name))
}

// statedPlace returns where startLine is now, if the run is there. Earlier blocks may have moved it, so the place
// is known only above or below all that they changed.
func (b block) statedPlace(in *draftFile, lines, run []string, key func(string) string) (at int, ok bool) {
	if b.startLine == 0 {
		return 0, false
	}
	original, _, _ := text.Decode(in.onDisk) // Even on failure there are lines to count.
	before := text.Lines(original)
	at = b.startLine - 1
	end := at + len(run)
	if end > len(before) {
		return 0, false
	}
	if end > len(lines) || !slices.Equal(before[:end], lines[:end]) {
		moved := at + len(lines) - len(before)
		if moved < 0 || !slices.Equal(before[at:], lines[moved:]) {
			return 0, false
		}
		at = moved
	}
	index := lineIndex{lines: lines, key: key}
	return at, index.matchesAt(run, at)
}

// onlyExactPlace settles the usual case, lines that occur once in a file with LF ends, without splitting the file.
func onlyExactPlace(content, lines string) (at int, ok bool) {
	if !strings.HasSuffix(content, "\n") || strings.Contains(content, "\r") {
		return 0, false
	}
	at = strings.Index(content, lines)
	return at, (at == 0 || at > 0 && content[at-1] == '\n') && !strings.Contains(content[at+1:], lines)
}

// firstTwo returns the first two lines at which a run starts, with -1 for each that there is not.
// One search does not pay for a lineIndex.
func firstTwo(lines, run []string, key func(string) string) (first, second int) {
	join := func(lines []string) string {
		var out strings.Builder
		for _, line := range lines {
			out.WriteByte('\n')
			out.WriteString(key(line))
		}
		out.WriteByte('\n')
		return out.String()
	}
	all, wanted := join(lines), join(run)
	at := strings.Index(all, wanted)
	if at < 0 {
		return -1, -1
	}
	first = strings.Count(all[:at], "\n")
	second = -1
	if gap := strings.Index(all[at+1:], wanted); gap >= 0 {
		second = strings.Count(all[:at+1+gap], "\n")
	}
	return first, second
}

// lostIndent returns the white space that a run lacks in front of each line, provided that it is the same for all.
func lostIndent(lines, run []string) (indent string, even bool) {
	known := false
	for i, line := range lines {
		if strings.TrimSpace(line) == "" {
			continue
		}
		lost, ok := strings.CutSuffix(withoutTrailingSpace(line), withoutTrailingSpace(run[i]))
		if !ok || known && lost != indent {
			return "", false
		}
		indent = lost
		known = true
	}
	return indent, true
}

func indented(s, indent string) string {
	var out strings.Builder
	for line := range strings.Lines(s) {
		if strings.TrimSpace(line) != "" {
			out.WriteString(indent)
		}
		out.WriteString(line)
	}
	return out.String()
}
