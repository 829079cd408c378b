package patch

import (
	"regexp"
	"slices"
	"strings"
)

var (
	// labelled matches a path with what models put around it: a heading or comment, a list's number, "File:", emphasis or a tag.
	labelled = regexp.MustCompile("^(?:[#>*`\\s]|// |- |\\d+[.)] )*(?i:(?:new )?(?:file ?(?:name|path)?|path)[*\\s]*:)?" +
		"(?:<(?:file_)?path>)?[*`\"'\\s]*" +
		"(.*?)[*`\"':\\s]*(?:</(?:file_)?path>|(?i:\\(new(?: file)?\\)))?[*:\\s]*$")
	// fenceLabel matches a path on a fence's own line, with or without a language before it.
	fenceLabel = regexp.MustCompile("^(?:`{3,}|~{3,})\\s*(?:\\w+[: ]\\s*)?(?:\\w+=)?\"?([^\\s\"]*[./][^\\s\"]*)\"?$")
	// pathShape matches a word with a dot or slash in it.
	pathShape  = regexp.MustCompile(`^[^\s<>()=]*[./][^\s<>()=]*[^\s<>()=.]$`)
	bareWord   = regexp.MustCompile(`^\s*\w[\w-]*\s*$`)
	sourceName = regexp.MustCompile(`^[\w./-]+\.(pyi?|toml|cfg|ini)$`)
)

// pathIn returns the path that a line holds, without the markup around it, or "" if the line is anything else.
func (p *parser) pathIn(line string) string {
	line = strings.TrimSpace(line)
	if isAnyFence(line) {
		if label := fenceLabel.FindStringSubmatch(line); label != nil {
			return label[1]
		}
		return ""
	}
	label := labelled.FindStringSubmatch(line)
	if label == nil {
		return ""
	}
	name := label[1]
	if pathShape.MatchString(name) || p.has(name) {
		return name
	}
	return ""
}

// isSourceName reports whether a word names a file that matters to a check, though it may not exist yet.
func isSourceName(word string) bool { return sourceName.MatchString(word) }

// filesMentioned lists the files that a sentence names.
func (p *parser) filesMentioned(line string) []string {
	return slices.DeleteFunc(wordsOf(line), func(word string) bool {
		return !isSourceName(word) && (!strings.Contains(word, ".") || !p.has(word))
	})
}

// wordsOf splits a line at white space, quotes and the punctuation of a sentence.
func wordsOf(line string) []string {
	words := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t`'\"*,:;()[]<>=", r) })
	for i, word := range words {
		words[i] = strings.TrimRight(word, ".!?")
	}
	return words
}
