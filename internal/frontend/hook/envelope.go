package hook

import (
	"strings"
)

const (
	beginPatch = "*** Begin Patch"
	endPatch   = "*** End Patch"
	updateFile = "*** Update File:"
	moveTo     = "*** Move to:"
)

// section is one file's part of a Codex envelope. Its paths are real and absolute, in its text too,
// since Codex starts them at its own directory, which need not be the root.
type section struct {
	paths []string
	lines []string
}

// splitEnvelope reads only the headers. Judging the rest is left to the check.
func splitEnvelope(envelope, dir string) []section {
	var sections []section
	inUpdate := false
	for line := range strings.SplitSeq(envelope, "\n") {
		bare := strings.TrimSpace(line)
		if inUpdate && strings.HasPrefix(line, " ") {
			bare = "" // context, whatever it looks like
		}
		if bare == endPatch {
			break
		}
		for _, header := range []string{"*** Add File:", "*** Delete File:", updateFile, moveTo} {
			name, found := strings.CutPrefix(bare, header)
			if !found || header == moveTo && !inUpdate {
				continue
			}
			if header != moveTo {
				sections, inUpdate = append(sections, section{}), header == updateFile
			}
			path, last := realPath(dir, strings.TrimSpace(name)), &sections[len(sections)-1]
			line, last.paths = header+" "+path, append(last.paths, path)
		}
		if len(sections) > 0 {
			last := &sections[len(sections)-1]
			last.lines = append(last.lines, line)
		}
	}
	return sections
}

func joinEnvelope(sections []section) string {
	lines := []string{beginPatch}
	for _, s := range sections {
		lines = append(lines, s.lines...)
	}
	return strings.Join(append(lines, endPatch, ""), "\n")
}
