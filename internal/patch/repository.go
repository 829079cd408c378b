package patch

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"shadowlens/internal/base/text"
)

// gitFileStart matches the first line that git prints for a file.
var gitFileStart = regexp.MustCompile(`(?m)^(?:diff --(?:git|cc|combined) |\* Unmerged path )`)

// IsRepositoryDiff reports whether git could have printed the input. It prints nothing if nothing has changed.
func IsRepositoryDiff(input string) bool {
	return strings.TrimSpace(input) == "" || gitFileStart.MatchString(input)
}

// ParseRepository is Parse for git's diff of a whole repository, which may be empty or hold files that cannot be patched.
// A fault in one file's part waits for Apply, so that the caller can Filter that file out.
func ParseRepository(input string, options Options) (*Draft, error) {
	isMail := mailStart.MatchString(input)
	if start := gitFileStart.FindStringIndex(input); start != nil && isMessage(input[:start[0]]) {
		input = input[start[0]:]
	}
	d := newDraft(options)
	d.size = len(input)
	if strings.TrimSpace(input) == "" {
		d.size = 0
	}
	lines := text.Lines(input)
	p := newParser(d, lines, options)
	p.inMail = isMail
	p.trees = p.findTrees()
	for p.at < len(lines) {
		size := len(lines[p.at])
		end := p.at + 1
		for ; end < len(lines) && !gitFileStart.MatchString(lines[end]); end++ {
			size += len(lines[end])
		}
		p.lines = lines[:end]
		if err := p.readGitFile(size); err != nil {
			return nil, err
		}
		p.at = end
	}
	return d, nil
}

// commitStart matches the first line that git prints for a commit: in a mail, in a log, or in one line.
var commitStart = regexp.MustCompile(`^(From |commit )?[0-9a-f]{7,64}\s`)

// isMessage reports whether the text above git's first file is about the commit, and holds no part of the patch.
func isMessage(head string) bool {
	if commitStart.MatchString(head) {
		return !strings.Contains(head, "\n@@")
	}
	p := newParser(nil, text.Lines(head), Options{})
	for i := range p.lines {
		if p.startsEdit(i) || firstRefusal(p.line(i), unreadEdits) != "" || strayHeader.MatchString(p.line(i)) {
			return false
		}
	}
	return true
}

// readGitFile reads the rest of the lines, which are one file's part of a diff and take size bytes.
// It fails only if a fault belongs to no file.
func (p *parser) readGitFile(size int) error {
	commit := len(p.draft.commits) - 1
	known := len(p.draft.commits[commit])
	err := p.readUnified()
	read := slices.Concat(p.draft.commits[commit][known:], slices.Concat(p.draft.commits[commit+1:]...))
	if len(read) == 0 {
		return err
	}
	read[0].size = size
	if fault, ok := errors.AsType[*Error](err); ok {
		for _, s := range read {
			s.fault = fault
		}
		return nil
	}
	return err
}

// Size is the number of bytes of a repository's diff, less those of the files that were filtered out.
func (d *Draft) Size() int { return d.size }
