package hook

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"shadowlens/internal/patch"
)

// cellEdit holds the arguments of Claude Code's NotebookEdit.
type cellEdit struct {
	Notebook string `json:"notebook_path"`
	// CellID is a cell's own id, or "cell-" and its index. A new cell goes after that one, or else first.
	CellID    string `json:"cell_id"`
	NewSource string `json:"new_source"`
	CellType  string `json:"cell_type"`
	// Mode is "replace", which is the default, "insert" or "delete".
	Mode string `json:"edit_mode"`
}

// jsonObject keeps the members that we do not know as they were written.
type jsonObject map[string]json.RawMessage

func (o jsonObject) set(key string, value any) {
	o[key], _ = json.Marshal(value) // each value here was JSON before
}

func (o jsonObject) text(key string) (value string) {
	_ = json.Unmarshal(o[key], &value)
	return value
}

// withCellSteps restates an edit of a notebook's cell as the writing of the whole file. One that does not fit gets no steps.
func (e edit) withCellSteps() edit {
	if e.cell == nil {
		return e
	}
	now, _ := readVersion(e.path) // no edit fits a file that cannot be read
	if text, fits := e.cell.apply(now.Content); fits {
		e.steps = []patch.Edit{{Path: e.path.OS(), Content: &text}}
	}
	return e
}

// apply returns a notebook's text after the edit, and whether the edit fits it.
func (c cellEdit) apply(text []byte) (string, bool) {
	var notebook jsonObject
	var cells []jsonObject
	if json.Unmarshal(text, &notebook) != nil || json.Unmarshal(notebook["cells"], &cells) != nil {
		return "", false
	}
	at := c.indexIn(cells)
	switch {
	case c.Mode == "insert" && (at >= 0 || c.CellID == ""):
		cells = slices.Insert(cells, at+1, c.rewrite(jsonObject{"metadata": []byte("{}")}))
	case at < 0 || cells[at] == nil:
		return "", false
	case c.Mode == "delete":
		cells = slices.Delete(cells, at, at+1)
	default:
		c.rewrite(cells[at])
	}
	notebook.set("cells", cells)

	var edited strings.Builder
	encoder := json.NewEncoder(&edited)
	encoder.SetIndent("", " ")
	err := encoder.Encode(notebook)
	return edited.String(), err == nil
}

// indexIn returns -1 if the edit names none of the cells.
func (c cellEdit) indexIn(cells []jsonObject) int {
	if c.CellID == "" {
		return -1
	}
	if at := slices.IndexFunc(cells, func(cell jsonObject) bool { return cell.text("id") == c.CellID }); at >= 0 {
		return at
	}
	if at, err := strconv.Atoi(strings.TrimPrefix(c.CellID, "cell-")); err == nil && at >= 0 && at < len(cells) {
		return at
	}
	return -1
}

// rewrite gives a cell its new source and type. Only code has outputs, and new code has none yet.
func (c cellEdit) rewrite(cell jsonObject) jsonObject {
	kind := cmp.Or(c.CellType, cell.text("cell_type"), "code")
	cell.set("cell_type", kind)
	cell.set("source", c.NewSource)
	delete(cell, "outputs")
	delete(cell, "execution_count")
	if kind == "code" {
		cell.set("outputs", []string{})
		cell.set("execution_count", nil)
	}
	return cell
}
