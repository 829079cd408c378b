package patch

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// The markers of a block are aider's, or the dashes and pluses of Cline. Roo Code puts line numbers and a rule below the first.
var (
	searchMarker  = regexp.MustCompile(`^(\s*)(<{3,}|-{3,}) ?SEARCH>?\s*$`)
	dividerMarker = regexp.MustCompile(`^={3,}\s*$`)
	replaceMarker = regexp.MustCompile(`^\s*(>{3,}|\+{3,}) ?REPLACE>?\s*$`)
	lineHint      = regexp.MustCompile(`^:(start|end)_line:\s*(\d{1,9})\s*$`)
)

const (
	hintRule    = "-------"
	sendABlock  = "a block has the lines `<<<<<<< SEARCH`, `=======` and `>>>>>>> REPLACE`"
	nameTheFile = "put the file's path alone on the line above the block"
)

// readBlocks reads search/replace blocks. Each is for the file named above it, or else for that of the block before.
func (p *parser) readBlocks() error {
	path := ""
	for number := 1; p.at < len(p.lines); {
		var err error
		switch line := p.line(p.at); {
		case searchMarker.MatchString(line):
			if path, err = p.blockPath(path); err == nil {
				err = p.readBlock(path, fmt.Sprintf("block %d", number))
			}
			number++
		case replaceMarker.MatchString(line), strings.TrimSpace(line) == "=======":
			err = p.errorHere(path, "no `<<<<<<< SEARCH` opens this block")
		default:
			err = p.skipProse()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// blockPath returns the path for the block that starts here, given that of the block before.
func (p *parser) blockPath(previous string) (string, error) {
	var mentioned []string
	hasProse := false
	for i := p.at - 1; i >= p.editEnd; i-- {
		line := p.line(i)
		name := p.pathIn(line)
		if name == "" && bareWord.MatchString(line) {
			// Below a path, the word is the language of a fence that was lost in copying.
			name = cmp.Or(p.pathIn(p.line(max(i-1, p.editEnd))), strings.TrimSpace(line))
		}
		if name != "" && !hasProse {
			return targetPath(name), nil
		}
		hasProse = hasProse || strings.TrimSpace(line) != "" && !isAnyFence(line)
		mentioned = append(mentioned, p.filesMentioned(line)...)
	}
	isOther := func(name string) bool { return !strings.HasSuffix("/"+previous, "/"+Clean(name)) }
	switch other := slices.IndexFunc(mentioned, isOther); {
	case previous == "":
		return "", p.errorHere("", "no file is named; "+nameTheFile)
	case other >= 0:
		return "", p.errorHere("", fmt.Sprintf("the block may be for %s or for %s; %s", previous, mentioned[other], nameTheFile))
	case hasProse && dividerMarker.MatchString(p.line(p.at+1)):
		return "", p.errorHere("", "the block has no path, and no SEARCH text that would show its file; "+nameTheFile)
	case hasProse:
		p.draft.repairs.add(previous, 0,
			"the line above a block is no path, so the block was taken to be for the same file as the one before")
	}
	return previous, nil
}

func (p *parser) readBlock(path, label string) error {
	opening := searchMarker.FindStringSubmatch(p.line(p.at))
	start, startLine := p.readHints(p.at + 1)
	end := start
	for ; !replaceMarker.MatchString(p.line(end)); end++ {
		if end >= len(p.lines) || searchMarker.MatchString(p.line(end)) {
			return p.errorHere(path, "no `>>>>>>> REPLACE` closes this block")
		}
	}
	// A block in a list is indented as a whole, its divider too.
	indent := opening[1]
	dividers := p.dividers(start, end, "", len(opening[2]))
	if len(dividers) == 0 {
		dividers = p.dividers(start, end, indent, len(opening[2]))
	} else {
		indent = ""
	}
	if len(dividers) != 1 {
		return p.errorHere(path, fmt.Sprintf(
			"the block has %d `=======` lines and needs one; if they are the file's text, send edits", len(dividers)))
	}
	old := p.blockText(start, dividers[0], indent)
	replacement := p.blockText(dividers[0]+1, end, indent)
	if old == "" {
		p.draft.addStep(path, path, addition{label: label, text: replacement})
	} else {
		p.draft.addStep(path, path, block{label: label, old: old, new: replacement, startLine: startLine})
	}
	p.at = end + 1
	p.editEnd = p.at
	return nil
}

// readHints reads the line numbers that may stand from line i on. It returns where the SEARCH text starts in the patch,
// and the line at which it is said to start in the file, or 0.
func (p *parser) readHints(i int) (start, startLine int) {
	for start = i; lineHint.MatchString(p.line(start)); start++ {
		if hint := lineHint.FindStringSubmatch(p.line(start)); hint[1] == "start" {
			startLine, _ = strconv.Atoi(hint[2]) // The pattern keeps it in range.
		}
	}
	if start > i && strings.TrimSpace(p.line(start)) == hintRule {
		start++
	}
	return start, startLine
}

// dividers lists the lines that may divide a block. Those as wide as its first marker go before the others,
// which may underline a heading.
func (p *parser) dividers(start, end int, indent string, width int) []int {
	var usual, sameWidth []int
	for i := start; i < end; i++ {
		line := strings.TrimPrefix(p.line(i), indent)
		switch n := len(strings.TrimSpace(line)); {
		case !dividerMarker.MatchString(line):
		case n == width:
			sameWidth = append(sameWidth, i)
		case 5 <= n && n <= 9:
			usual = append(usual, i)
		}
	}
	if len(sameWidth) > 0 {
		return sameWidth
	}
	return usual
}

func (p *parser) blockText(start, end int, indent string) string {
	var out strings.Builder
	for i := start; i < end; i++ {
		out.WriteString(strings.TrimPrefix(p.line(i), indent) + "\n")
	}
	return out.String()
}
