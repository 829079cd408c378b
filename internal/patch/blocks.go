package patch

import (
	"fmt"
	"regexp"
	"strings"

	"shadowlens/internal/base/text"
)

var (
	searchMarker  = regexp.MustCompile(`^\s*(<{5,9}) SEARCH>?\s*$`)
	dividerMarker = regexp.MustCompile(`^={5,9}\s*$`)
	replaceMarker = regexp.MustCompile(`^\s*>{5,9} REPLACE\s*$`)
)

// readBlocks reads search/replace blocks. Each is for the file named above it, or else for that of the block before.
func (p *parser) readBlocks() error {
	path, above := "", ""
	for number := 1; p.at < len(p.lines); {
		line := p.line(p.at)
		if !searchMarker.MatchString(line) {
			if replaceMarker.MatchString(line) {
				return p.errorHere(path, "no `<<<<<<< SEARCH` opens this block")
			}
			if strings.TrimSpace(line) != "" && (!isFence(line) || strings.ContainsAny(line, "./") && above == "") {
				above = line
			}
			if err := p.skipProse(); err != nil {
				return err
			}
			continue
		}
		label := fmt.Sprintf("block %d", number)
		name := p.fileNameIn(above)
		if name == "" && path == "" {
			return p.errorHere("", "no file is named; put its path alone on the line above the block")
		}
		if name != "" {
			path = targetPath(name)
		} else if above != "" {
			p.draft.repairs.add(path, 0, "the line above a block is no path, so the block was taken to be for the same file as the one before")
		}
		old, replacement, err := p.readBlock(path)
		if err != nil {
			return err
		}
		if old == "" {
			p.draft.addStep(path, path, addition{label: label, text: replacement})
		} else {
			p.draft.addStep(path, path, block{label: label, old: old, new: replacement})
		}
		number++
		above = ""
	}
	return nil
}

// fileNameIn returns the path that a line holds, without the Markdown around it, or "" if the line is prose.
func (p *parser) fileNameIn(line string) string {
	name := strings.Trim(strings.TrimSuffix(strings.TrimSpace(strings.TrimLeft(line, "# ")), ":"), "`*: ")
	looksLikeOne := !strings.ContainsAny(name, " \t") && !strings.HasSuffix(name, ".") &&
		(strings.ContainsAny(name, "./") || !strings.HasSuffix(strings.TrimSpace(line), ":"))
	if looksLikeOne || p.has(name) {
		return name
	}
	return ""
}

func (p *parser) readBlock(path string) (old, replacement string, err error) {
	width := len(searchMarker.FindStringSubmatch(p.line(p.at))[1])
	var dividers, sameWidth []int
	end := p.at + 1
	for ; !replaceMarker.MatchString(p.line(end)); end++ {
		switch line := p.line(end); {
		case end >= len(p.lines) || searchMarker.MatchString(line):
			return "", "", p.errorHere(path, "no `>>>>>>> REPLACE` closes this block")
		case dividerMarker.MatchString(line):
			dividers = append(dividers, end)
			if len(strings.TrimSpace(line)) == width {
				sameWidth = append(sameWidth, end)
			}
		}
	}
	if len(sameWidth) > 0 {
		dividers = sameWidth
	}
	if len(dividers) != 1 {
		return "", "", p.errorHere(path, fmt.Sprintf("the block has %d `=======` lines and needs one; if they are the file's text, send edits", len(dividers)))
	}
	old = strings.Join(p.lines[p.at+1:dividers[0]], "")
	replacement = strings.Join(p.lines[dividers[0]+1:end], "")
	p.at = end + 1
	return withLF(old), withLF(replacement), nil
}

// block replaces whole lines, which must occur once.
type block struct {
	label, old, new string
	// undoes says that old and new were swapped.
	undoes bool
}

func (b block) reversed() (step, string) {
	if b.new == "" {
		return nil, b.label + " has an empty REPLACE, so nothing says where the old text stood"
	}
	return block{b.label, b.new, b.old, true}, ""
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
		if again >= 0 {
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
	first, second = strings.Count(all[:at], "\n"), -1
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
