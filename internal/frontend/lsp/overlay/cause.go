package overlay

import (
	"regexp"
	"slices"

	"shadowlens/internal/base/text"
	"shadowlens/internal/project"
)

var (
	definition = regexp.MustCompile(`^\s*(?:async\s+)?(?:def|class)\s+([\pL\pN_]+)`)
	assignment = regexp.MustCompile(`^\s*(?:self\.)?([\pL\pN_]+)\s*[:=]`)
	word       = regexp.MustCompile(`[\pL\pN_]+`)
)

// Hunk is a run of lines that the patch changes in a real file.
type Hunk struct {
	File  *File
	lines text.Hunk
}

// causeIndex guesses which hunk is behind a finding. No checker says, so it goes by the names that the two share.
type causeIndex struct {
	byName map[string]Hunk
	// first is the last resort: the start of the patch, in a source file if it changes one.
	first Hunk
	// mentions caches the mentions on each line that has had a finding.
	mentions map[lineInFile][]mention
}

type lineInFile struct {
	file *File
	line int
}

// mention is a place on a line, in bytes, with a name of some hunk.
type mention struct {
	offset int
	hunk   Hunk
}

func newCauseIndex(files []*File, types project.FileTypes) causeIndex {
	isSource := func(f *File) bool { return types.IsSource(f.OldPath.Base()) }
	c := causeIndex{byName: map[string]Hunk{}, mentions: map[lineInFile][]mention{}}
	for _, file := range files {
		if file.Status == Created {
			continue
		}
		if c.first.File == nil || isSource(file) && !isSource(c.first.File) {
			c.first = file.FirstHunk()
		}
		if isSource(file) {
			c.index(file)
		}
	}
	return c
}

// index records the names that each hunk defines or assigns. A hunk without a definition stands for the one above it.
// Here a finding that mentions total is traced to the change of the parameter:
//
//	 def total(
//	-    price,
//	+    cost,
func (c causeIndex) index(file *File) {
	above := ""
	scanned := 0
	for _, h := range file.lines.Hunks() {
		for ; scanned < h.OldStart; scanned++ {
			if match := definition.FindStringSubmatch(file.Original.lines[scanned]); match != nil {
				above = match[1]
			}
		}
		names := []string{above}
		removed := file.Original.lines[h.OldStart:][:h.OldLines]
		added := file.Patched.lines[h.NewStart:][:h.NewLines]
		for _, line := range slices.Concat(removed, added) {
			if match := definition.FindStringSubmatch(line); match != nil {
				names = append(names, match[1])
				names[0] = match[1]
			} else if match := assignment.FindStringSubmatch(line); match != nil {
				names = append(names, match[1])
			}
		}
		for _, name := range names {
			if _, taken := c.byName[name]; !taken {
				c.byName[name] = Hunk{file, h}
			}
		}
	}
}

// of prefers the hunk that holds the finding, then one whose name the finding mentions, then the first.
func (c causeIndex) of(file *File, f Finding) Hunk {
	line := f.Patched.Start.Line
	if file.Status != Created {
		for _, h := range file.lines.Hunks() {
			if h.NewStart <= line && line < h.NewStart+h.NewLines {
				return Hunk{file, h}
			}
		}
	}
	if mentions := c.mentionsOn(file, line); len(mentions) > 0 {
		offset := file.Patched.convert(line, f.Patched.Start.Column, text.CodePoints, text.Bytes)
		next, _ := slices.BinarySearchFunc(mentions, offset, func(m mention, offset int) int { return m.offset - offset })
		return mentions[next%len(mentions)].hunk // the first from the finding on, or else the first on the line
	}
	for _, name := range word.FindAllString(f.Message, -1) {
		if h, ok := c.byName[name]; ok {
			return h
		}
	}
	if file.Status == Modified || file.Status == Renamed {
		return file.FirstHunk()
	}
	return c.first
}

// mentionsOn reads a line of the patched file once, however many findings it has.
func (c causeIndex) mentionsOn(file *File, line int) []mention {
	mentions, known := c.mentions[lineInFile{file, line}]
	if known {
		return mentions
	}
	content := file.Patched.line(line)
	for _, at := range word.FindAllStringIndex(content, -1) {
		if h, ok := c.byName[content[at[0]:at[1]]]; ok {
			mentions = append(mentions, mention{at[0], h})
		}
	}
	c.mentions[lineInFile{file, line}] = mentions
	return mentions
}
