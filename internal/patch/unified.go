package patch

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
)

// parser reads the lines of a patch in any format, and the text around it.
type parser struct {
	draft    *Draft
	exists   func(path string) bool
	rootName string
	// lines have their terminators, and at is the index of the next one to read.
	lines []string
	at    int

	// inMail says that the input is a series of mails, and inMessage that the current one's message has not ended.
	inMail, inMessage bool
	// inLog says that a commit's heading and its indented message are being read, as git show prints them.
	inLog bool
	// editEnd is the line below the last edit that was read.
	editEnd int
	// fence is the line that opened the current fence, or "".
	fence string
	// prefixed and bare say which styles of name have been seen.
	prefixed, bare bool
	// trees are the directories that a diff compares, if it shows them.
	trees      names
	hunkCounts map[string]int
}

func newParser(d *Draft, lines []string, options Options) *parser {
	return &parser{draft: d, exists: options.Exists, rootName: options.RootName, lines: lines, hunkCounts: map[string]int{}}
}

func (p *parser) readUnified() error {
	for p.at < len(p.lines) {
		read := p.skipText
		if p.startsSection(p.at) {
			read = p.readSection
		}
		if err := read(); err != nil {
			return err
		}
	}
	// Git decides once, for the whole patch, whether names have prefixes.
	if p.prefixed && p.bare {
		p.draft.gitDisagrees = true
	}
	return nil
}

// line returns line i without its terminator, or "" past the end.
func (p *parser) line(i int) string {
	if i >= len(p.lines) {
		return ""
	}
	return strings.TrimSuffix(strings.TrimSuffix(p.lines[i], "\n"), "\r")
}

// skipBlank returns the first line from i on that holds more than white space.
func (p *parser) skipBlank(i int) int {
	for i < len(p.lines) && strings.TrimSpace(p.lines[i]) == "" {
		i++
	}
	return i
}

func (p *parser) errorHere(file, reason string) error {
	return &Error{File: file, Reason: fmt.Sprintf("line %d of the patch, `%s`: %s", p.at+1, p.line(p.at), reason)}
}

func (p *parser) readSection() error {
	p.inMessage = false
	p.inLog = false
	start := p.at
	h, err := p.readHeader()
	if err != nil {
		return err
	}
	s, err := p.describe(h)
	if err != nil {
		return cmp.Or(h.modeFault, err)
	}
	// The section joins the draft before its faults are known, so that a repository's diff can pass over it.
	commit := &p.draft.commits[len(p.draft.commits)-1]
	*commit = append(*commit, s)
	s.FromGit = h.isGit
	s.NewHash = h.newHash
	s.Opaque = cmp.Or(h.opaque, p.opaqueHere())
	if err := cmp.Or(h.modeFault, p.readHunks(s, h)); err != nil {
		return err
	}
	if reason := unsupportedBecause(p.line(p.at)); reason != "" {
		return p.errorHere(s.Path(), reason)
	}
	p.editEnd = p.at
	hasProperties, err := p.readProperties(s)
	if err != nil {
		return err
	}
	if hasProperties && len(s.hunks) == 0 && s.OldPath == s.NewPath {
		if s.executable == nil {
			*commit = (*commit)[:len(*commit)-1] // It changes nothing, and may be about a directory.
		}
		return nil
	}
	if err := p.checkContent(s, h); err != nil {
		return err
	}
	if strings.HasSuffix(p.lines[start], "\r\n") {
		p.draft.repairs.add("", 0, "the patch was saved with CRLF line ends, which were read as LF")
	}
	if !strings.HasSuffix(p.lines[p.at-1], "\n") {
		p.draft.repairs.add("", 0, "the patch lacks its final newline, which was added")
	}
	return nil
}

// opaqueHere says what a file is if the lines below its header do not show its text, and otherwise returns "".
func (p *parser) opaqueHere() string {
	first := p.line(p.at + 1)
	switch {
	case binaryLine.MatchString(p.line(p.at)):
		return Binary
	case strings.HasPrefix(p.line(p.at), "@@") && hasSign(first) && strings.HasPrefix(first[1:], LFSPointer):
		return InLFS
	}
	return ""
}

const movesAndModes = "renames, copies or mode changes"

// checkContent refuses a section that lost its hunks, and one of a kind that a strict parse excludes.
func (p *parser) checkContent(s *Section, h *header) error {
	switch {
	case p.draft.strict && s.fault == nil && (s.Renames() || s.Copies || h.changesMode):
		return strictError(s.Path(), 0, movesAndModes)
	case len(s.hunks) > 0:
	case s.NewPath == "":
		s.wasEmpty = !h.hasMarkers && !h.hadContent
		if h.hasMarkers {
			p.draft.gitDisagrees = true
		}
	case h.changesContent || !h.hasMarkers && !h.standsAlone() || h.hasMarkers && s.OldPath == s.NewPath:
		return &Error{File: s.Path(), Reason: "no hunk follows the file's header; add its `@@` hunks or remove the header"}
	case h.hasMarkers:
		p.draft.repairs.add(s.Path(), 0, "no hunk follows the header, so it was taken to add no lines")
	}
	return nil
}

const hgExportStart = "# HG changeset patch"

var (
	logStart  = regexp.MustCompile(`^commit [0-9a-f]{7,64}\b`)
	mailStart = regexp.MustCompile(`^From [0-9a-f]{40,64} `)
	// gitVersion matches what git signs a mail with.
	gitVersion = regexp.MustCompile(`^\d+\.\d+\.\d+\S*( \(.*\))?$`)
)

func startsCommit(line string) bool {
	return mailStart.MatchString(line) || logStart.MatchString(line) || line == hgExportStart
}

// skipText passes over one line outside any section, which may belong to a commit's message.
func (p *parser) skipText() error {
	switch line := p.line(p.at); {
	case strings.TrimSpace(line) == "":
	case p.draft.strict && unsupportedBecause(line) == "" && !strings.HasPrefix(line, "diff "):
		return strictError("", 0, fmt.Sprintf("the text on line %d, which is no part of a diff", p.at+1))
	case mailStart.MatchString(line):
		p.inMail = true
		p.inMessage = true
		p.draft.commits = append(p.draft.commits, nil)
	case line == hgExportStart:
		p.inMessage = true
		p.draft.commits = append(p.draft.commits, nil)
	case logStart.MatchString(line):
		p.inLog = true
	case p.inLog && strings.HasPrefix(line, "    "):
	case encodedMail.MatchString(line):
		return p.errorHere("", decodeTheMail)
	case p.inMessage:
		p.inMessage = !isRule(line) && !strings.HasPrefix(line, "diff -r ")
	case !p.isSignature(p.at):
		return p.skipProse()
	}
	p.at++
	return nil
}

// isSignature recognises the "-- " that closes a mail. Unlike the removal of a line "- ", it has text of its own below.
func (p *parser) isSignature(i int) bool {
	below := p.line(i + 1)
	if strings.TrimSuffix(p.line(i), " ") != "--" || below == "" || hasSign(below) {
		return false
	}
	return (p.inMail || gitVersion.MatchString(below)) && !p.endsHunk(i+1)
}
