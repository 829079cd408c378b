package patch

import (
	"cmp"
	"slices"
	"strings"

	"shadowlens/internal/base/text"
)

// replacement puts new lines in the place of the file's lines from start up to end.
type replacement struct {
	start, end int
	lines      []string
	hunk       *hunk
}

// splice applies hunks to a file's text. Every hunk is placed in the text as it was, so their order does not matter and
// their context may overlap.
func splice(path, content string, hunks []*hunk, r *repairs) (string, error) {
	p := newPlacer(path, text.Lines(content), r)
	var all []replacement
	previousEnd := 0
	for _, h := range hunks {
		at, lines, err := p.place(h)
		if err != nil {
			return "", err
		}
		if at < previousEnd {
			p.repaired(h, "the hunk starts above the end of the one before it, so the hunks were sorted and merged")
		}
		var replacements []replacement
		replacements, previousEnd = p.replacements(h, at, lines)
		all = append(all, replacements...)
	}
	slices.SortStableFunc(all, func(a, b replacement) int { return cmp.Or(a.start-b.start, a.end-b.end) })

	var result []string
	next := 0
	for i, this := range all {
		if i > 0 && (this.start < next || this.end == all[i-1].start) {
			return "", p.fail(this.hunk, "hunk %d changes the same place, at line %d; merge the two", all[i-1].hunk.number, this.start+1)
		}
		result = append(append(result, p.lines[next:this.start]...), this.lines...)
		next = this.end
	}
	return p.join(append(result, p.lines[next:]...)), nil
}

// replacements turns the lines of a hunk that starts at a given line into its runs of changes, and returns where it ends.
func (p *placer) replacements(h *hunk, at int, lines []hunkLine) (runs []replacement, end int) {
	adapt := !p.spellsEndings(h, at, lines)
	open := false
	for _, l := range lines {
		if l.sign == kept {
			open = false
			at++
			continue
		}
		if !open {
			open = true
			runs = append(runs, replacement{start: at, end: at, hunk: h})
		}
		run := &runs[len(runs)-1]
		if l.sign == removed {
			at++
			run.end = at
			continue
		}
		content, ending := cutEnding(l.text)
		if adapt && ending != "" {
			ending = cmp.Or(p.endingNear(at-1), ending)
		}
		run.lines = append(run.lines, content+ending)
	}
	return runs, at
}

// spellsEndings reports whether a hunk's old lines end just as the file's do. Then its new lines mean their ends too,
// and the hunk may convert a file. Otherwise they take the ends of their neighbours.
func (p *placer) spellsEndings(h *hunk, at int, lines []hunkLine) bool {
	var compared, differ bool
	for _, l := range lines {
		if l.sign == added {
			continue
		}
		_, ours := cutEnding(l.text)
		_, theirs := cutEnding(p.lines[at])
		if (ours == "") != (theirs == "") {
			p.repaired(h, "the hunk is wrong about the file's final newline, which was ignored")
		} else if ours != "" {
			compared = true
			differ = differ || ours != theirs
		}
		at++
	}
	return compared && !differ
}

// endingNear returns the terminator of a line or, if it has none, of the line above. It is "" if the file has none at all.
func (p *placer) endingNear(at int) string {
	for i := max(at, 0); i >= 0 && i < len(p.lines); i-- {
		if _, ending := cutEnding(p.lines[i]); ending != "" {
			return ending
		}
	}
	return ""
}

// join ends every line but the last, so that two lines never run together.
func (p *placer) join(lines []string) string {
	var out strings.Builder
	for i, line := range lines {
		out.WriteString(line)
		if i < len(lines)-1 && !strings.HasSuffix(line, "\n") {
			p.repairs.add(p.path, 0, "a line without a newline is not the last, so it was given one")
			out.WriteString(cmp.Or(p.endingNear(len(p.lines)-1), "\n"))
		}
	}
	return out.String()
}
