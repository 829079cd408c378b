package patch

import (
	"strings"

	"shadowlens/internal/base/text"
)

// substitution replaces a piece of text, which need not be whole lines. Only line ends may differ from the file's.
type substitution struct {
	label, old, new string
	all             bool
	// undoes says that old and new were swapped.
	undoes bool
}

func (s substitution) reversed() (step, string) {
	if s.new == "" {
		return nil, s.label + " has an empty new_string, so nothing says where the old text stood"
	}
	// Even after replace_all, a second occurrence of the new text may have been there before.
	return substitution{label: s.label, old: s.new, new: s.old, undoes: true}, ""
}

func (s substitution) apply(in *draftFile) (string, error) {
	if !in.exists {
		return "", in.missing(s.label)
	}
	// Text that spells out the file's carriage returns means its line ends, and may convert them.
	flat, old := in.text, s.old
	literal := strings.Contains(old, "\r") && strings.Contains(flat, old)
	if !literal {
		flat, old = withLF(flat), withLF(old)
	}
	if !strings.HasPrefix(flat, text.BOM) && strings.HasPrefix(old, text.BOM) && old != text.BOM && !strings.Contains(flat, old) {
		old = old[len(text.BOM):] // Decoding took the file's away.
	}
	count := strings.Count(flat, old)
	if err := s.checkMatches(in, flat, old, count); err != nil {
		return "", err
	}
	if in.maxBytes > 0 && len(flat)+count*(len(s.new)-len(old)) > maxExpansion*in.maxBytes {
		return "", &SizeError{in.path}
	}
	if len(flat) == len(in.text) {
		return strings.ReplaceAll(flat, old, s.new), nil
	}
	return replaceAcrossEndings(in.text, flat, old, s.new), nil
}

func (s substitution) checkMatches(in *draftFile, flat, old string, count int) error {
	name := "old_string"
	remedy := "quote more of the text around it, or set replace_all"
	if s.undoes {
		name = "new_string"
		remedy = "the edit cannot be told from what was there, so send the output of `git diff`"
	}
	if count == 0 {
		return in.fail(s.label, "%s is not in the file: %s; read the file again and copy the text exactly",
			name, nearestFragment(flat, old, name))
	}
	first := strings.Index(flat, old)
	if gap := strings.Index(flat[first+1:], old); gap >= 0 && !s.all {
		line := strings.Count(flat[:first], "\n")
		return in.fail(s.label, "%s occurs %d times, such as on lines %d and %d (`%s`); %s", name, max(count, 2),
			line+1, strings.Count(flat[:first+1+gap], "\n")+1, withoutEnding(text.Lines(flat)[line]), remedy)
	}
	return nil
}

// replaceAcrossEndings replaces in content each occurrence of old in flat, which is content with LF line ends.
// The new text takes the ending of the line on which it starts.
func replaceAcrossEndings(content, flat, old, replacement string) string {
	at := 0
	advance := func(length int) string {
		start := at
		for ; length > 0; length-- {
			if content[at] == '\r' && strings.HasPrefix(content[at:], "\r\n") {
				at++
			}
			at++
		}
		return content[start:at]
	}
	var out strings.Builder
	withCRLF := withEnding(replacement, "\r\n")
	lineEnd := 0
	ending := ""
	for {
		before, rest, found := strings.Cut(flat, old)
		if !found {
			return out.String() + content[at:]
		}
		out.WriteString(advance(len(before)))
		if at >= lineEnd {
			line, _, _ := strings.Cut(content[at:], "\n")
			lineEnd = min(at+len(line)+1, len(content))
			ending = lastEnding(content[:lineEnd])
		}
		if ending == "\r\n" {
			out.WriteString(withCRLF)
		} else {
			out.WriteString(replacement)
		}
		advance(len(old))
		flat = rest
	}
}
