package patch

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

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
	case patched == base || isWritten(base, patched, disk):
		return disk, true
	case text.IsWide(base):
		return "", false
	}
	lines := text.Lines(base)
	all := slices.Concat(rewrites(lines, patched, false), rewrites(lines, disk, true))
	slices.SortStableFunc(all, func(a, b rewrite) int { return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.end, b.end)) })

	var kept []rewrite
	for _, group := range neighbors(lines, all) {
		ours := slices.DeleteFunc(slices.Clone(group), func(r rewrite) bool { return r.onDisk })
		theirs := slices.DeleteFunc(slices.Clone(group), func(r rewrite) bool { return !r.onDisk })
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
	before := token.FindAllString(base, -1)
	wanted := token.FindAllString(patched, -1)
	found := token.FindAllString(disk, -1)
	if slices.Equal(found, wanted) {
		return !slices.Equal(found, before)
	}
	for _, tokens := range [][]string{before, wanted, found} {
		slices.Sort(tokens)
	}
	return slices.Equal(found, wanted) && !slices.Equal(found, before)
}
