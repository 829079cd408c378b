package engine

import (
	"maps"
	"strings"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/redact"
	"shadowlens/internal/base/text"
	"shadowlens/internal/check"
	"shadowlens/internal/finding"
	"shadowlens/internal/vfs"
)

// maxSourceLineBytes bounds all the source lines of one result. A generated module can have very long ones.
const maxSourceLineBytes = 4 << 20

// sourceLines returns, by id, the redacted line on which each finding starts:
// in the patched workspace if it is introduced, and in the original if it is fixed.
func (t *task) sourceLines(effect *api.Effect) map[string]string {
	redactor := redact.New(t.Config.RedactionLiterals())
	room := maxSourceLineBytes
	lines := map[string]string{}
	add := func(side *vfs.Snapshot, findings []finding.Finding) {
		byFile := map[fspath.Rel][]string{}
		for _, f := range findings {
			if _, ok := byFile[f.File]; !ok {
				source := text.Source([]byte(side.Tree().Content(t.Root.Join(f.File))))
				byFile[f.File] = text.PythonLines(redact.PrivateKeys(strings.TrimPrefix(source, text.BOM)))
			}
			fileLines := byFile[f.File]
			i := f.Range.StartLine - 1
			if i >= 0 && i < len(fileLines) && len(fileLines[i]) <= room {
				room -= len(fileLines[i])
				line, _ := redactor.Redact(strings.TrimRight(fileLines[i], "\r\n"))
				lines[f.ID] = strings.ToValidUTF8(line, "\uFFFD")
			}
		}
	}
	add(t.job.After, effect.Introduced)
	add(t.job.Before, effect.Fixed)
	return lines
}

// cellPositions returns, by id, where the findings in the changed notebooks lie. A snapshot holds no notebook's text.
func (t *task) cellPositions(language check.Language, findings []finding.Finding) map[string]finding.CellPosition {
	if language.Cells == nil {
		return nil
	}
	byFile := map[fspath.Rel][]finding.Finding{}
	for _, f := range findings {
		byFile[f.File] = append(byFile[f.File], f)
	}
	positions := map[string]finding.CellPosition{}
	for _, c := range t.changes {
		if inFile := byFile[c.NewPath]; len(inFile) > 0 {
			maps.Copy(positions, language.Cells(c.NewPath, string(c.New), inFile))
		}
	}
	return positions
}
