package patch

import (
	"regexp"
	"slices"
	"strings"
)

// A model wraps its edits in explanations, and a tool in headings. This file tells such prose from an edit that no reader took,
// which must be an error: to pass over it would be to check another patch than the one that is going to be applied.

var (
	// listOrRule matches what starts like a removed line, in Markdown and in a quoted test run.
	listOrRule = regexp.MustCompile(`^(- \S|-{3,}\s*$|-{5,} .* -{5,}$)`)
	// strayHeader matches a part of a diff that is indented, quoted or cut off from the rest.
	strayHeader = regexp.MustCompile(`^(@@|[\s>]*(@@ -\d|diff --git |\+\+\+ \S)|(rename|copy) (from|to) \S+$|\w+ (file )?mode \d{6}$)`)
	diffFence   = regexp.MustCompile("^[`~]+\\s*(u?diff|patch)$")
)

// looksChanged reports whether a line among prose is more likely an added or removed line.
func looksChanged(line string) bool { return isChange(line) && !listOrRule.MatchString(line) }

func isChange(line string) bool { return line != "" && (line[0] == added || line[0] == removed) }

// unreadEdits lists the lines that belong to edits in a form that is not read.
var unreadEdits = []refusal{
	{
		regexp.MustCompile(`^[\s>]*(<{4,}\s*\w*>?|>{4,}\s*[A-Za-z]+>?)$|^[\s>]*[-+<>=]{2,}\s*(SEARCH|REPLACE|ORIGINAL|UPDATED)\b`),
		"this looks like a marker of a search/replace block, but belongs to none; " + sendABlock,
	},
	{
		regexp.MustCompile(`(?i)^[\s>]*\*{3} ?((Add|Update|Delete|Create|Rename|Move) (File|to):|Begin Patch|End of File)`),
		"this looks like part of a Codex envelope, but belongs to none; put it between `" + beginPatch + "` and `" + endPatch + "`",
	},
	{regexp.MustCompile(`^(\*{15}|\*{3} \d+(,\d+)? \*{4})$`), "context diffs are not supported; " + sendADiff},
	{regexp.MustCompile(`^\d+(,\d+)?[acd](\d+(,\d+)?)?$`), "diffs without context are not supported; run diff with -u"},
	{regexp.MustCompile(`^Only in .+: `), "the diff leaves out a file that exists on one side only; run diff with -N"},
	{regexp.MustCompile(`^Common subdirectories: `), "the diff leaves out a directory; run diff with -r"},
	{regexp.MustCompile(`^File .+ is a .+ while file .+ is a `), "the diff leaves out a file that changes its kind; use `git diff`"},
	{regexp.MustCompile(`^Symbolic links .+ differ$`), unsupportedMode(symlinkMode)},
	{
		regexp.MustCompile(`^\s*<(write_to_file|insert_content|search_and_replace|edit_file|file_text|(old|new)_str(ing)?|search|replace)>|` +
			`^\s*(\{.*)?"(old_str(ing)?|oldText|file_text)"\s*:|<parameter name="(old_str(ing)?|file_text|content)"`),
		"this looks like a call of an editing tool, which is not read as text; send it in edits, or " + sendADiff,
	},
}

// skipProse passes over one line that is outside any hunk, block or envelope, unless that would lose a part of the patch.
func (p *parser) skipProse() error {
	if reason := p.unreadEdit(p.at); reason != "" {
		return p.errorHere("", reason)
	}
	if line := strings.TrimSpace(p.line(p.at)); p.opensFence(line) {
		p.fence = line
	} else if isAnyFence(line) {
		p.fence = ""
	}
	p.at++
	return nil
}

// unreadEdit returns why line i cannot be taken for prose, or "".
func (p *parser) unreadEdit(i int) string {
	line := p.line(i)
	if strings.TrimSpace(line) == "" {
		return ""
	}
	if reason := firstRefusal(line, unsupported, unreadEdits); reason != "" {
		return reason
	}
	switch {
	case strings.HasPrefix(line, "*** ") && strings.HasPrefix(p.line(i+1), "--- "):
		return "context diffs are not supported; " + sendADiff
	case looksChanged(line) || strayHeader.MatchString(line) || diffFence.MatchString(p.fence) && isChange(strings.TrimSpace(line)):
		return "this looks like part of a diff, but belongs to no file's hunks; " + sendADiff + ", unindented, and " + oneFormat
	case p.announcesNothing(i):
		return "no hunks follow for this file, which may be empty, copied or deleted; use the tool's --git option"
	case p.changesFiles(line):
		return "this command changes a file, and is not run; make the change a part of the patch, or leave the command out"
	case p.opensListing(i):
		return "this code is given for a file, but nothing says what it replaces; send it as a hunk or a block, or leave it out"
	}
	return ""
}

// announcesNothing reports whether line i is a tool's heading for a file, and the next such heading comes before any section.
func (p *parser) announcesNothing(i int) bool {
	for _, heading := range []string{indexStart, "diff -"} {
		if !strings.HasPrefix(p.line(i), heading) {
			continue
		}
		for next := i + 1; next < len(p.lines) && !strings.HasPrefix(p.line(next), heading); next++ {
			// A line that is refused for itself has the better reason.
			if p.startsSection(next) || firstRefusal(p.line(next), unsupported, unreadEdits) != "" {
				return false
			}
		}
		return true
	}
	return false
}

var (
	fileCommand  = regexp.MustCompile(`(?:^\s*(?:\$ )?|&& |; )(?:(?:git |hg |svn )?(?:rm|mv|cp)|sed .*-i|perl -\w*i\w*) (.*)`)
	writeCommand = regexp.MustCompile(`^\s*(?:\$ )?(?:(?:cat|echo|printf)\b.*>|tee (?:-a )?|touch )\s*['"]?([\w./-]+)`)
)

// changesFiles reports whether a line is a shell command that writes, moves or removes a file of the workspace.
func (p *parser) changesFiles(line string) bool {
	if written := writeCommand.FindStringSubmatch(line); written != nil {
		name := written[1]
		isThePatch := strings.HasSuffix(name, ".patch") || strings.HasSuffix(name, ".diff")
		return isSourceName(name) || p.has(name) && !isThePatch
	}
	command := fileCommand.FindStringSubmatch(line)
	return command != nil && slices.ContainsFunc(wordsOf(command[1]), p.has)
}

// notCode matches the opening of a fence that holds commands or their output.
var notCode = regexp.MustCompile("^[`~]+\\s*(\\w*sh|shell|console|cmd|text|plaintext|output)$")

// opensListing reports whether line i opens a fence that is labelled with a file, and holds code in no format of an edit.
func (p *parser) opensListing(i int) bool {
	opening := strings.TrimSpace(p.line(i))
	if !p.opensFence(opening) {
		return false
	}
	end := i + 1
	for ; end < len(p.lines) && !isAnyFence(p.line(end)); end++ {
		if p.startsEdit(end) {
			return false
		}
	}
	first := p.skipBlank(i + 1)
	if first >= end || notCode.MatchString(opening) {
		return false
	}
	if p.skipBlank(first+1) >= end && p.pathIn(p.line(first)) != "" {
		return false // Some models give a block's path a fence of its own.
	}
	above := i - 1
	for above > 0 && strings.TrimSpace(p.line(above)) == "" {
		above--
	}
	labels := []string{opening, p.line(first)}
	if above >= 0 && above >= p.editEnd {
		labels = append(labels, p.line(above))
		if p.introducesCode(p.line(above)) {
			return true
		}
	}
	return slices.ContainsFunc(labels, func(label string) bool {
		name := p.pathIn(label)
		return isSourceName(name) || p.has(name)
	})
}

var editVerb = regexp.MustCompile(`(?i)\b(add|append|insert|put|creat|chang|updat|replac|modif|edit|` +
	`remov|delet|renam|rewrit|new|becom)|^in\b`)

// introducesCode reports whether a sentence asks for the code below it to be put in a file.
func (p *parser) introducesCode(line string) bool {
	return strings.HasSuffix(strings.TrimRight(line, "* "), ":") && editVerb.MatchString(line) && len(p.filesMentioned(line)) > 0
}

func isFence(line string) bool {
	return strings.HasPrefix(line, "```") || strings.HasPrefix(line, "~~~")
}

// tagFence matches the tags that take the place of a fence when the code itself holds fences, and those of tool calls.
var tagFence = regexp.MustCompile(`^</?(source|sourcecode|code|codeblock|pre|diff|content)>[\w+-]*$`)

func isAnyFence(line string) bool {
	line = strings.TrimSpace(line)
	return isFence(line) || tagFence.MatchString(line)
}

// opensFence reports whether a line, without its indentation, opens a fence. One that names no language may also close it.
func (p *parser) opensFence(line string) bool {
	isBare := strings.Trim(line, "`~") == ""
	return isAnyFence(line) && !strings.HasPrefix(line, "</") && (!isBare || p.fence == "")
}
