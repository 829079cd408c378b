package cli

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"shadowlens/internal/base/text"
)

// fileDiff is one file's part of what git diff prints. Unlike the patch parser, which repairs what models write,
// this reads only git's own output, and only far enough to drop a file or to rename it.
type fileDiff struct {
	raw string
	// oldPath and newPath are equal except in a rename or a copy, and empty if the header is not git's.
	oldPath, newPath string
	// header holds the lines between the first and the first hunk.
	header []string
	hunks  string
}

var (
	fileDiffStart = regexp.MustCompile(`(?m)^(?:diff --(?:git|cc|combined) |\* Unmerged path )`)
	specialMode   = regexp.MustCompile(`^(?:index \S+|(?:old|new|new file|deleted file) mode) (120000|160000)\s*$`)
	hunkStart     = regexp.MustCompile(`^@@ -\d+(?:,\d+)? \+(\d+)(?:,(\d+))? @@`)
)

// splitDiff returns the files of a git diff, and what comes before them.
func splitDiff(diff string) (preamble string, files []fileDiff) {
	starts := append(fileDiffStart.FindAllStringIndex(diff, -1), []int{len(diff)})
	for i, start := range starts[:len(starts)-1] {
		files = append(files, readFileDiff(diff[start[0]:starts[i+1][0]]))
	}
	return diff[:starts[0][0]], files
}

func readFileDiff(raw string) fileDiff {
	d := fileDiff{raw: raw}
	head := raw
	if i := strings.Index(raw, "\n@@"); i >= 0 {
		head, d.hunks = raw[:i+1], raw[i+1:]
	}
	lines := text.Lines(head)
	d.header = lines[1:]
	names, ok := strings.CutPrefix(strings.TrimRight(lines[0], "\r\n"), "diff --git ")
	if !ok {
		return d
	}
	d.oldPath = unquoted(cmp.Or(d.field("rename from "), d.field("copy from ")))
	d.newPath = unquoted(cmp.Or(d.field("rename to "), d.field("copy to ")))
	if half := len(names) / 2; d.oldPath == "" && half > 0 && names[half] == ' ' {
		before, after := unquoted(names[:half]), unquoted(names[half+1:])
		if before != after { // they have prefixes
			_, before, _ = strings.Cut(before, "/")
			_, after, _ = strings.Cut(after, "/")
		}
		if before == after {
			d.oldPath, d.newPath = before, after
		}
	}
	return d
}

// field returns the rest of the header's line that starts with key, or "".
func (d fileDiff) field(key string) string {
	for _, line := range d.header {
		if value, ok := strings.CutPrefix(line, key); ok {
			return strings.TrimRight(value, "\r\n")
		}
	}
	return ""
}

// opaque says what the file is if the diff does not show its text, and is otherwise "".
func (d fileDiff) opaque() string {
	for _, line := range d.header {
		if mode := specialMode.FindStringSubmatch(line); mode != nil {
			return map[string]string{"120000": "a symbolic link", "160000": "a submodule"}[mode[1]]
		}
	}
	if d.field("Binary files ") != "" || d.field("GIT binary ") != "" {
		return binaryFile
	}
	if _, body, _ := strings.Cut(d.hunks, "\n"); body != "" && strings.HasPrefix(body[1:], "version https://git-lfs.") {
		return "kept in Git LFS"
	}
	return ""
}

const binaryFile = "binary"

// renamed returns the diff with other paths.
func (d fileDiff) renamed(oldPath, newPath string) string {
	names := map[string]string{
		"--- ": "a/" + oldPath, "rename from ": oldPath, "copy from ": oldPath,
		"+++ ": "b/" + newPath, "rename to ": newPath, "copy to ": newPath,
	}
	header := slices.Clone(d.header)
	for i, line := range header {
		for key, name := range names {
			if strings.HasPrefix(line, key) && strings.TrimSpace(line) != key+"/dev/null" {
				header[i] = key + quoted(name) + "\n"
			}
		}
	}
	return fmt.Sprintf("diff --git %s %s\n%s%s", quoted("a/"+oldPath), quoted("b/"+newPath), strings.Join(header, ""), d.hunks)
}

// undo returns what the file held before the diff made it into content.
func (d fileDiff) undo(content string) string {
	lines, next := text.Lines(content), 0
	var old []string
	var sign byte
	for line := range strings.Lines(d.hunks) {
		if at := hunkStart.FindStringSubmatch(line); at != nil {
			start, _ := strconv.Atoi(at[1])
			if at[2] != "0" {
				start--
			}
			start = min(max(start, next), len(lines))
			old, next = append(old, lines[next:start]...), start
		}
		if line[0] == '\\' && (sign == ' ' || sign == '-') {
			old[len(old)-1] = strings.TrimSuffix(old[len(old)-1], "\n")
		}
		if sign = line[0]; sign == ' ' || sign == '-' {
			old = append(old, line[1:])
		}
		if sign == ' ' || sign == '+' {
			next = min(next+1, len(lines))
		}
	}
	return strings.Join(append(old, lines[next:]...), "")
}

// wholeFile returns the diff that creates a file, or deletes it.
func wholeFile(path, content string, created bool) string {
	lines := text.Lines(content)
	before, after := quoted("a/"+path), quoted("b/"+path)
	sign, verb, markers := "-", "deleted", fmt.Sprintf("--- %s\n+++ /dev/null\n@@ -1,%d +0,0 @@\n", before, len(lines))
	if created {
		sign, verb, markers = "+", "new", fmt.Sprintf("--- /dev/null\n+++ %s\n@@ -0,0 +1,%d @@\n", after, len(lines))
	}
	diff := fmt.Sprintf("diff --git %s %s\n%s file mode 100644\n", before, after, verb)
	if content == "" {
		return diff
	}
	diff += markers + sign + strings.Join(lines, sign)
	if !strings.HasSuffix(content, "\n") {
		diff += "\n\\ No newline at end of file\n"
	}
	return diff
}

func unquoted(name string) string {
	if bare, err := strconv.Unquote(name); err == nil && name[0] == '"' {
		return bare
	}
	return name
}

// quoted writes a name in git's C style, if it holds more than plain ASCII without spaces.
func quoted(name string) string {
	var out strings.Builder
	for _, b := range []byte(name) {
		if b <= ' ' || b > '~' || b == '"' || b == '\\' {
			fmt.Fprintf(&out, `\%03o`, b)
		} else {
			out.WriteByte(b)
		}
	}
	if out.Len() == len(name) {
		return name
	}
	return `"` + out.String() + `"`
}
