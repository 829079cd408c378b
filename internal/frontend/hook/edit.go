package hook

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"reflect"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/frontend/judge"
	"shadowlens/internal/frontend/turn"
	"shadowlens/internal/patch"
	"shadowlens/internal/project"
)

// edit is what one call of an editing tool does: it changes one file, or it is an apply_patch envelope.
type edit struct {
	// path is real and absolute. steps is empty if the tool's arguments do not say what happens to the file.
	path  fspath.Abs
	steps []patch.Edit

	// cell is set for an edit of a notebook, whose steps depend on the notebook's text.
	cell *cellEdit

	// envelope has real and absolute paths, since Codex starts them at its own directory, which need not be a root.
	envelope *patch.Draft
}

// arguments is the union of the editing tools' arguments.
type arguments struct {
	FilePath             string          `json:"file_path"`
	Path                 string          `json:"path"`
	Content              *string         `json:"content"`
	Contents             *string         `json:"contents"`
	OldString            *string         `json:"old_string"`
	NewString            *string         `json:"new_string"`
	ReplaceAll           bool            `json:"replace_all"`
	AllowMultiple        bool            `json:"allow_multiple"`
	ExpectedReplacements int             `json:"expected_replacements"`
	Edits                []arguments     `json:"edits"`
	Command              json.RawMessage `json:"command"`

	copilotArguments
	opencodeArguments
	cellEdit
}

type copilotArguments struct {
	FileText *string `json:"file_text"`
	OldStr   *string `json:"old_str"`
	NewStr   *string `json:"new_str"`
	Input    string  `json:"input"`
}

type opencodeArguments struct {
	File       string  `json:"filePath"`
	Old        *string `json:"oldString"`
	New        *string `json:"newString"`
	Everywhere bool    `json:"replaceAll"`
	PatchText  string  `json:"patchText"`
}

func isEditTool(name string) bool {
	return slices.Contains([]string{
		"Edit", "Write", "MultiEdit", "NotebookEdit", "StrReplace", "apply_patch", "replace", "write_file", "edit", "write", "create",
	}, name)
}

func parseEdit(input json.RawMessage, dir fspath.Abs) (edit, error) {
	var quoted string
	if json.Unmarshal(input, &quoted) == nil {
		if !json.Valid([]byte(quoted)) && strings.Contains(quoted, "*** Begin Patch") { // Copilot sends an envelope bare
			return parseEnvelope(quoted, dir), nil
		}
		input = []byte(quoted)
	}
	var args arguments
	if err := json.Unmarshal(input, &args); err != nil {
		return edit{}, fmt.Errorf("the tool's arguments are not those of an edit: %w", err)
	}
	if args.Notebook != "" {
		return edit{path: realPath(dir, args.Notebook), cell: &args.cellEdit}, nil
	}
	name := cmp.Or(args.FilePath, args.Path, args.File)
	if name == "" {
		envelope := cmp.Or(args.PatchText, args.Input)
		if envelope == "" {
			if err := json.Unmarshal(args.Command, &envelope); err != nil {
				return edit{}, fmt.Errorf("the tool's arguments hold neither a file_path nor a patch: %w", err)
			}
		}
		return parseEnvelope(envelope, dir), nil
	}

	e := edit{path: realPath(dir, name)}
	for _, step := range append([]arguments{args}, args.Edits...) {
		e.addStep(step)
	}
	return e, nil
}

func (e *edit) addStep(args arguments) {
	content := cmp.Or(args.Content, args.Contents, args.FileText)
	from := cmp.Or(args.OldString, args.OldStr, args.Old)
	to := cmp.Or(args.NewString, args.NewStr, args.New)
	switch {
	case content != nil:
		e.steps = append(e.steps, patch.Edit{Path: e.path.OS(), Content: content})
	case from == nil || to == nil:
	case *from == "" && len(e.steps) == 0: // the clients' way to create a file
		e.steps = append(e.steps, patch.Edit{Path: e.path.OS(), Content: to})
	default:
		all := args.ReplaceAll || args.Everywhere || args.AllowMultiple || args.ExpectedReplacements > 1
		e.steps = append(e.steps, patch.Edit{Path: e.path.OS(), OldString: from, NewString: to, ReplaceAll: all})
	}
}

// parseEnvelope gives only the file at fault for an envelope that cannot be read.
// Its workspace is then recorded, so that the turn's end checks whatever Codex makes of it.
func parseEnvelope(envelope string, dir fspath.Abs) edit {
	draft, err := patch.Parse(envelope, patch.Options{})
	if fault, ok := errors.AsType[*patch.Error](err); ok && fault.File != "" {
		return edit{path: realPath(dir, fault.File)}
	}
	if err != nil {
		return edit{}
	}
	return edit{envelope: draft.Filter(func(s *patch.Section) bool {
		s.MapPaths(func(name string) string { return string(realPath(dir, name)) })
		return true
	})}
}

func (e edit) equal(other edit) bool { return reflect.DeepEqual(e, other) }

// fits reports whether the edit's steps apply to its file as it is now.
func (e edit) fits(w judge.Workspace) bool {
	draft, err := patch.FromEdits(e.steps, patch.Options{
		Relative:     func(path string) string { return w.Root.Display(fspath.FromOS(path)) },
		MaxFileBytes: w.Config.MaxChangedFileBytes,
	})
	if err == nil {
		_, err = draft.Apply(originalsIn(w))
	}
	return err == nil
}

// isCovered reports whether a checker reads any file that the edit touches.
func (e edit) isCovered(files project.FileTypes) bool {
	if e.envelope == nil {
		return files.Covers(e.path.Base())
	}
	return slices.ContainsFunc(e.envelope.Sections(), func(s *patch.Section) bool { return isCovered(s, files) })
}

func isCovered(s *patch.Section, files project.FileTypes) bool {
	return files.Covers(path.Base(s.OldPath)) || files.Covers(path.Base(s.NewPath))
}

// undo works out the file before the edit from the file after it, if there is only one way to.
func (e edit) undo(after turn.Version) (turn.Version, bool) {
	text := string(after.Content)
	for _, step := range slices.Backward(e.steps) {
		if step.NewString == nil || *step.NewString == "" || strings.Count(text, *step.NewString) != 1 {
			return turn.Version{}, false
		}
		text = strings.Replace(text, *step.NewString, *step.OldString, 1)
	}
	return turn.Version{Exists: true, Content: []byte(text), Executable: after.Executable}, len(e.steps) > 0
}

func readVersion(path fspath.Abs) (turn.Version, error) {
	content, err := osutil.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return turn.Version{}, nil
	}
	if err != nil {
		return turn.Version{}, err
	}
	info, err := os.Stat(path.OS())
	return turn.Version{Exists: true, Content: content, Executable: err == nil && osutil.IsExecutable(info.Mode())}, err
}

func originalsIn(w judge.Workspace) func(string) (patch.Original, error) {
	return func(rel string) (patch.Original, error) { return w.ReadTarget(fspath.Rel(rel)) }
}
