package patch

import (
	"regexp"
	"strings"
)

// The lines that give a Codex envelope its structure.
const (
	beginPatch    = "*** Begin Patch"
	endPatch      = "*** End Patch"
	environmentID = "*** Environment ID:"
	addFile       = "*** Add File: "
	deleteFile    = "*** Delete File: "
	updateFile    = "*** Update File: "
	moveTo        = "*** Move to: "
	endOfFile     = "*** End of File"
)

var changesDirectory = regexp.MustCompile(`^\s*cd\s.*&&\s*apply_?patch\b`)

// readEnvelopes reads Codex envelopes, and passes over the prose, fences or here-document around them.
func (p *parser) readEnvelopes(options Options) error {
	for p.at < len(p.lines) {
		var err error
		switch line := p.line(p.at); {
		case strings.TrimSpace(line) == beginPatch:
			err = p.readEnvelope(options)
			p.editEnd = p.at
		case changesDirectory.MatchString(line):
			err = p.errorHere("", "the command changes directory; send the envelope alone, with paths from the workspace's root")
		default:
			err = p.skipProse()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *parser) readEnvelope(options Options) error {
	p.at++
	if strings.HasPrefix(p.line(p.at), environmentID) {
		p.at++
	}
	for p.at = p.skipBlank(p.at); p.at < len(p.lines); p.at = p.skipBlank(p.at) {
		line := strings.TrimSpace(p.line(p.at))
		pathAfter := func(header string) string {
			p.at++
			return options.nativePath(strings.TrimSpace(line[len(header):]))
		}
		switch {
		case line == endPatch:
			p.at++
			return nil
		case strings.HasPrefix(line, addFile):
			path := pathAfter(addFile)
			p.draft.addStep(path, path, creation{overwrite{"`Add File`", p.readAddedLines()}})
		case strings.HasPrefix(line, deleteFile):
			p.draft.addStep(pathAfter(deleteFile), "", removal{"`Delete File`"})
		case strings.HasPrefix(line, updateFile):
			if err := p.readUpdate(pathAfter(updateFile), options); err != nil {
				return err
			}
		default:
			return p.errorHere("", "expected `"+addFile+"`, `"+updateFile+"`, `"+deleteFile+"` or `"+endPatch+"`; "+
				"each line of an added file starts with `+`")
		}
	}
	return &Error{Reason: "the envelope lacks its `" + endPatch + "`, so it may have been cut short"}
}

func (p *parser) readAddedLines() string {
	var content strings.Builder
	for ; strings.HasPrefix(p.line(p.at), string(added)); p.at++ {
		content.WriteString(p.line(p.at)[1:] + "\n")
	}
	return content.String()
}

func (p *parser) readUpdate(path string, options Options) error {
	newPath := path
	if name, ok := strings.CutPrefix(p.line(p.at), moveTo); ok {
		newPath = options.nativePath(strings.TrimSpace(name))
		p.at++
	}
	var u update
	for p.at = p.skipBlank(p.at); p.at < len(p.lines) && !strings.HasPrefix(p.line(p.at), "*"); p.at = p.skipBlank(p.at) {
		p.hunkCounts[path]++
		c := chunk{hunk: hunk{number: p.hunkCounts[path]}}
		switch line := p.line(p.at); {
		case strings.TrimSpace(line) == "@@" && line[0] == '@':
			p.at++
		case strings.HasPrefix(line, "@@ "):
			c.anchor = line[len("@@ "):]
			p.at++
		case len(u.chunks) > 0:
			return p.errorHere(path, "each line of a hunk starts with a space, `-` or `+`, and a new hunk with `@@`")
		}
		p.readChunkLines(&c)
		if len(c.lines) == 0 {
			return p.errorHere(path,
				"expected the lines of a hunk, each starting with a space, `-` or `+`; Codex takes one `@@` line a hunk")
		}
		u.chunks = append(u.chunks, c)
	}
	if len(u.chunks) == 0 {
		return &Error{File: path, Reason: "no hunk follows `Update File`; Codex needs one even for a move, where a line of context will do"}
	}
	p.draft.addStep(path, newPath, u)
	return nil
}

func (p *parser) readChunkLines(c *chunk) {
	for ; p.at < len(p.lines); p.at++ {
		switch line := p.line(p.at); {
		case line == "":
			c.lines = append(c.lines, hunkLine{kept, "\n"})
		case hasSign(line) && line[0] != marker:
			c.lines = append(c.lines, hunkLine{line[0], line[1:] + "\n"})
		case strings.TrimSpace(line) == endOfFile:
			c.atEnd = true
			p.at++
			return
		default:
			return
		}
	}
}
