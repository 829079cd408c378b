package mypy

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/text"
	"shadowlens/internal/finding"
	"shadowlens/internal/vfs"
)

// message is an error of mypy's, or a note that belongs to none. Its File is empty if it is about no file of the workspace.
type message struct {
	finding.Finding
	// notes are kept out of the finding's words. mypy gives some only once in a run, so they can move between old errors.
	notes []string
}

func (m message) withNotes() finding.Finding {
	m.Message = strings.Join(append([]string{m.Message}, m.notes...), "\n")
	return m.Finding
}

var (
	// messageLine matches "file:line:column:line:column: error: words  [code]". An old mypy has no end, and any may lack the rest.
	messageLine = regexp.MustCompile(`^(.+?)(?::(\d+)(?::(\d+)(?::(\d+):(\d+))?)?)?: (error|note): (.*?)(?:  \[([\w-]+)\])?$`)
	definition  = regexp.MustCompile(`^\s*(?:def|async|class|if|elif|for|while|with|try|match)\b`)
)

// messageReader turns mypy's lines into messages.
type messageReader struct {
	workspace *vfs.Snapshot
	// dir is where mypy ran.
	dir     fspath.Abs
	sources map[fspath.Abs]*sourceLines
}

// sourceLines holds a file's lines, without their terminators.
type sourceLines struct {
	lines   []string
	columns text.Columns
}

// read keeps the messages about the workspace's files. Of a run that stopped it keeps all, since any may be the cause.
func (r *messageReader) read(lines []string, stopped bool) (messages []message) {
	for _, line := range lines {
		m, isNote := r.parse(line)
		last := len(messages) - 1
		switch {
		case isNote && strings.HasSuffix(m.Message, "defined here"): // it explains an error elsewhere
		case isNote && last >= 0 && messages[last].isExplainedBy(m):
			messages[last].notes = append(messages[last].notes, m.Message)
		case m.File != "" || stopped:
			messages = append(messages, m)
		}
	}
	return messages
}

func (m message) isExplainedBy(note message) bool {
	return m.Blocks() && m.File == note.File && m.Range.StartLine == note.Range.StartLine
}

func (r *messageReader) parse(line string) (m message, isNote bool) {
	m.Finding = finding.Finding{Source: name, Severity: finding.Error, Code: "error", Message: line}
	parts := messageLine.FindStringSubmatch(line)
	if parts == nil {
		return m, false
	}
	isNote = parts[6] == "note"
	if isNote {
		m.Severity = finding.Info
	}
	m.Code = cmp.Or(parts[8], parts[6])
	m.Message = parts[7]

	path := r.dir.Resolve(parts[1])
	source, exists := r.linesOf(path)
	if file, inside := r.workspace.Root().Rel(path); inside && exists {
		m.File = file
		m.Range = place(source, number(parts[2]), number(parts[3]), number(parts[4]), number(parts[5]))
	} else if parts[1] != name {
		m.Message = strings.TrimSuffix(parts[1]+":"+parts[2], ":") + ": " + m.Message
	}
	return m, isNote
}

func (r *messageReader) linesOf(path fspath.Abs) (source *sourceLines, exists bool) {
	if source, known := r.sources[path]; known {
		return source, true
	}
	content, err := r.workspace.Read(path)
	if err != nil {
		return nil, false
	}
	if r.sources == nil {
		r.sources = map[fspath.Abs]*sourceLines{}
	}
	lines := lists.Map(text.PythonLines(text.Source(content)), func(line string) string { return strings.TrimRight(line, "\r\n") })
	r.sources[path] = &sourceLines{lines: lines, columns: text.NewColumns(lines)}
	return r.sources[path], true
}

// number returns 0 for a number that is absent.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

// place converts mypy's position, whose columns count bytes and whose end is inclusive.
// A message about a whole block is put on its first line, so that edits to the body do not bear on it.
func place(source *sourceLines, line, column, endLine, endColumn int) finding.Range {
	textOf := func(line int) string {
		if line > len(source.lines) {
			return ""
		}
		return source.lines[line-1]
	}
	line = max(line, 1)
	first := textOf(line)
	indent := len(first) - len(strings.TrimLeft(first, " \t"))
	column = cmp.Or(column, indent+1)
	if endLine < line || endLine > line && column == indent+1 && definition.MatchString(first) {
		endLine = line
		endColumn = len(first)
	}
	return finding.Range{
		StartLine:   line,
		StartColumn: 1 + source.columns.Convert(line-1, column-1, text.Bytes, text.CodePoints),
		EndLine:     endLine,
		EndColumn:   1 + source.columns.Convert(endLine-1, endColumn, text.Bytes, text.CodePoints),
	}
}
