package patch

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/text"
)

// rewrite replaces some lines of a base text, from start up to end.
type rewrite struct {
	start, end int
	text       string
	// onDisk is false for a rewrite that the patch makes.
	onDisk bool
}

// merge returns the text that has both what the patch and what the disk have made of base. ok is false for a conflict.
// Where the disk has the patch's work already, even in another layout, the disk's text stays.
func merge(base, patched, disk string) (merged string, ok bool) {
	switch {
	case disk == base:
		return patched, true
	case patched == base || patched == disk:
		return disk, true
	}
	merged, ok = mergeLines(base, patched, disk)
	// isWritten cannot see a hunk that only adds a call's parentheses, indents or reorders. A merge shows that the disk lacks it.
	// A merge that adds tokens shows no such thing: it has twice the lines that an import sorter has moved.
	lacksHunk := ok && hasSameTokens(merged, disk) && !hasSameCode(merged, disk)
	if !lacksHunk && isWritten(base, patched, disk) {
		return disk, true
	}
	return merged, ok
}

func mergeLines(base, patched, disk string) (merged string, ok bool) {
	if text.IsWide(base) {
		return "", false
	}
	lines := text.Lines(base)
	all := slices.Concat(rewrites(lines, patched, false), rewrites(lines, disk, true))
	slices.SortStableFunc(all, func(a, b rewrite) int { return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.end, b.end)) })

	var kept []rewrite
	for _, group := range neighbors(lines, all) {
		ours := lists.Filter(group, func(r rewrite) bool { return !r.onDisk })
		theirs := lists.Filter(group, func(r rewrite) bool { return r.onDisk })
		start := group[0].start
		end := slices.MaxFunc(group, func(a, b rewrite) int { return cmp.Compare(a.end, b.end) }).end
		before, _ := rewritten(lines, start, end, nil) // the rewrites of one side never overlap
		withOurs, _ := rewritten(lines, start, end, ours)
		withTheirs, _ := rewritten(lines, start, end, theirs)
		if isWritten(before, withOurs, withTheirs) {
			group = theirs
		}
		kept = append(kept, group...)
	}
	return rewritten(lines, 0, len(lines), kept)
}

func rewrites(base []string, changed string, onDisk bool) (list []rewrite) {
	lines := text.Lines(changed)
	for _, h := range text.Compare(base, lines) {
		list = append(list, rewrite{h.OldStart, h.OldStart + h.OldLines, strings.Join(lines[h.NewStart:][:h.NewLines], ""), onDisk})
	}
	return list
}

// neighbors groups the rewrites that have only blank lines between them, since a comparison may put one edit on either side of those.
func neighbors(lines []string, sorted []rewrite) (groups [][]rewrite) {
	end := 0
	for i, r := range sorted {
		if i == 0 || r.start > end && strings.TrimSpace(strings.Join(lines[end:r.start], "")) != "" {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], r)
		end = max(end, r.end)
	}
	return groups
}

// rewritten returns the lines from start up to end with the rewrites made. ok is false if two of them contradict each other.
func rewritten(lines []string, start, end int, sorted []rewrite) (result string, ok bool) {
	var pieces []string
	for i, r := range sorted {
		if i > 0 && r.start == sorted[i-1].start && r.end == sorted[i-1].end {
			if r.text != sorted[i-1].text {
				return "", false
			}
			continue
		}
		if r.start < start {
			return "", false
		}
		pieces = append(append(pieces, lines[start:r.start]...), r.text)
		start = r.end
	}
	pieces = slices.DeleteFunc(append(pieces, lines[start:end]...), func(piece string) bool { return piece == "" })
	unended := slices.IndexFunc(pieces, func(piece string) bool { return !strings.HasSuffix(piece, "\n") })
	return strings.Join(pieces, ""), unended < 0 || unended == len(pieces)-1
}

// token matches a word, or a sign that formatters neither add nor remove.
var token = regexp.MustCompile(`\w+|[^\w\s"'(),;\\]`)

// isWritten reports whether disk is the patched text, or what a formatter or an import sorter could make of it but not of base.
func isWritten(base, patched, disk string) bool {
	if patched == disk {
		return true
	}
	if found := tokens(disk); slices.Equal(found, tokens(patched)) {
		return !slices.Equal(found, tokens(base))
	}
	return hasSameTokens(disk, patched) && !hasSameTokens(disk, base)
}

func tokens(source string) []string { return token.FindAllString(source, -1) }

// hasSameTokens allows any order.
func hasSameTokens(a, b string) bool {
	return slices.Equal(slices.Sorted(slices.Values(tokens(a))), slices.Sorted(slices.Values(tokens(b))))
}

// hasSameCode reports whether two texts differ only in blank lines, in the kind of quotes, and in spaces other than indentation.
func hasSameCode(a, b string) bool { return slices.Equal(codeLines(a), codeLines(b)) }

func codeLines(source string) (lines []string) {
	for line := range strings.Lines(strings.ReplaceAll(source, "'", `"`)) {
		if words := strings.Fields(line); len(words) > 0 {
			indentation, _, _ := strings.Cut(line, words[0])
			lines = append(lines, indentation+strings.Join(words, ""))
		}
	}
	return lines
}
