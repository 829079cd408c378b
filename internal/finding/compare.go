package finding

import (
	"regexp"
	"slices"
	"sort"
	"strings"

	"shadowlens/internal/text"
)

// Revision describes how a patch changes one file that exists both before and after it.
type Revision struct {
	OldFile, NewFile   string
	oldLines, newLines []string
	lines              *text.LineMap
}

// NewRevision compares two texts of a file. The names differ for a rename.
func NewRevision(oldFile, newFile, oldText, newText string) *Revision {
	return &Revision{
		OldFile: oldFile, NewFile: newFile,
		oldLines: text.PythonLines(oldText), newLines: text.PythonLines(newText),
		lines: text.NewLineMap(oldText, newText),
	}
}

// Difference holds the findings that a patch introduces, at their patched positions, and fixes, at their original ones.
type Difference struct {
	Introduced, Fixed []Finding
}

// Empty reports whether the patch makes no difference.
func (d Difference) Empty() bool { return len(d.Introduced) == 0 && len(d.Fixed) == 0 }

// Compare pairs each finding that a patch only moves with its former self, and returns the rest.
// A file without a revision is taken to be unchanged.
func Compare(before, after []Finding, revisions []*Revision) Difference {
	byOld, byNew := index(revisions)
	fixed, introduced := make([]placed, len(before)), make([]placed, len(after))
	for i, f := range before {
		fixed[i] = byOld[f.File].placeOld(f)
	}
	for i, f := range after {
		introduced[i] = byNew[f.File].placeNew(f)
	}

	// From the surest evidence to the weakest. Equal messages alone never pair: a fix must not pay for a new error.
	for _, same := range []func(placed) (place, bool){samePosition, sameHunkAndText, sameHunk} {
		fixed, introduced = pair(fixed, introduced, same, same)
	}
	// Code that moved: the line reads the same, and the patch removed it, or added it, or both.
	fixed, introduced = pair(fixed, introduced, rewrittenText, rewrittenText)
	fixed, introduced = pair(fixed, introduced, rewrittenText, anyText)
	fixed, introduced = pair(fixed, introduced, anyText, rewrittenText)
	return Difference{Introduced: sorted(introduced), Fixed: sorted(fixed)}
}

// Remote returns the part of d that stands on lines which the patch leaves alone.
func (d Difference) Remote(revisions []*Revision) Difference {
	byOld, byNew := index(revisions)
	var remote Difference
	for _, f := range d.Fixed {
		if byOld[f.File].placeOld(f).kept {
			remote.Fixed = append(remote.Fixed, f)
		}
	}
	for _, f := range d.Introduced {
		if byNew[f.File].placeNew(f).kept {
			remote.Introduced = append(remote.Introduced, f)
		}
	}
	return remote
}

func index(revisions []*Revision) (byOld, byNew map[string]*Revision) {
	byOld, byNew = map[string]*Revision{}, map[string]*Revision{}
	for _, r := range revisions {
		byOld[r.OldFile], byNew[r.NewFile] = r, r
	}
	return byOld, byNew
}

// identity is what stays the same when a finding only moves.
type identity struct {
	file, code, message string
	source              Source
	severity            Severity
}

// placed is a finding with its position in terms that both sides of the patch share.
type placed struct {
	Finding
	identity identity
	// kept says that the patch leaves the first line alone; line is then its index in the patched file.
	kept bool
	line int
	// hunk is the first hunk that the range touches, or -1.
	hunk int
	text string
}

var quotedLine = regexp.MustCompile(`\bline \d+`)

func newPlaced(f Finding, file, message string) placed {
	if strings.Contains(message, "line ") {
		message = quotedLine.ReplaceAllString(message, "line N")
	}
	return placed{
		Finding: f, identity: identity{file, f.Code, message, f.Source, f.Severity},
		kept: true, line: f.Range.StartLine - 1, hunk: -1,
	}
}

func (r *Revision) placeOld(f Finding) placed {
	if r == nil {
		return newPlaced(f, f.File, f.Message)
	}
	p := newPlaced(f, r.NewFile, r.withoutNames(f.Message))
	p.text = trimmedLine(r.oldLines, p.line)
	p.line, p.kept = r.lines.Forward(p.line)
	p.hunk = r.firstHunk(f.Range, func(h text.Hunk) (int, int) { return h.OldStart, h.OldLines })
	return p
}

func (r *Revision) placeNew(f Finding) placed {
	if r == nil {
		return newPlaced(f, f.File, f.Message)
	}
	p := newPlaced(f, r.NewFile, r.withoutNames(f.Message))
	p.text = trimmedLine(r.newLines, p.line)
	_, p.kept = r.lines.Backward(p.line)
	p.hunk = r.firstHunk(f.Range, func(h text.Hunk) (int, int) { return h.NewStart, h.NewLines })
	return p
}

// withoutNames hides the file's own path, which some messages quote and a rename changes.
func (r *Revision) withoutNames(message string) string {
	if r.OldFile == r.NewFile {
		return message
	}
	return strings.NewReplacer(r.OldFile, "FILE", r.NewFile, "FILE").Replace(message)
}

func (r *Revision) firstHunk(span Range, side func(text.Hunk) (start, lines int)) int {
	hunks := r.lines.Hunks()
	i := sort.Search(len(hunks), func(i int) bool {
		start, lines := side(hunks[i])
		return start+lines >= span.StartLine
	})
	if i < len(hunks) {
		if start, _ := side(hunks[i]); start < max(span.StartLine, span.EndLine) {
			return i
		}
	}
	return -1
}

func trimmedLine(lines []string, i int) string {
	if i < 0 || i >= len(lines) {
		return ""
	}
	return strings.TrimSpace(lines[i])
}

// place is one kind of evidence that two findings are the same.
type place struct {
	identity
	major, minor int
	text         string
}

func samePosition(p placed) (place, bool) {
	return place{identity: p.identity, major: p.line, minor: p.Range.StartColumn}, p.kept
}

func sameHunkAndText(p placed) (place, bool) {
	return place{identity: p.identity, major: p.hunk, text: p.text}, p.hunk >= 0
}

func sameHunk(p placed) (place, bool) {
	return place{identity: p.identity, major: p.hunk}, p.hunk >= 0
}

func anyText(p placed) (place, bool) {
	return place{identity: p.identity, text: p.text}, p.text != ""
}

func rewrittenText(p placed) (place, bool) {
	at, ok := anyText(p)
	return at, ok && !p.kept
}

// pair removes, one for one and in order, the findings of both lists that have the same place.
func pair(before, after []placed, placeBefore, placeAfter func(placed) (place, bool)) (restBefore, restAfter []placed) {
	waiting := map[place][]int{}
	for i, p := range before {
		if at, ok := placeBefore(p); ok {
			waiting[at] = append(waiting[at], i)
		}
	}
	paired := make([]bool, len(before))
	for _, p := range after {
		if at, ok := placeAfter(p); ok && len(waiting[at]) > 0 {
			paired[waiting[at][0]] = true
			waiting[at] = waiting[at][1:]
		} else {
			restAfter = append(restAfter, p)
		}
	}
	for i, p := range before {
		if !paired[i] {
			restBefore = append(restBefore, p)
		}
	}
	return restBefore, restAfter
}

func sorted(list []placed) []Finding {
	var findings []Finding
	for _, p := range list {
		findings = append(findings, p.Finding)
	}
	slices.SortFunc(findings, ByPosition)
	return findings
}
