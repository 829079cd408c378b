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
	if start := gitFileStart.FindStringIndex(input); start != nil && !strings.Contains(input[:start[0]], "\n@@") {
		input = input[start[0]:] // what comes first is a commit's message
	}
	d := newDraft(options)
	d.size = len(input)
	if strings.TrimSpace(input) == "" {
		d.size = 0
	}
	lines := text.Lines(input)
	p := &parser{draft: d, exists: options.Exists, hunkCounts: map[string]int{}}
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
