package lsptest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"shadowlens/internal/testenv"
)

type buffer struct {
	text    string
	version int
	// mayRepeat allows the diagnostics to be sent once more, as an editor needs when it opens a file.
	mayRepeat bool
}

// Open opens a file with this text.
func (e *Editor) Open(path, text string) {
	e.mu.Lock()
	e.buffers[URI(path)] = &buffer{text, 1, true}
	e.mu.Unlock()
	e.Notify("textDocument/didOpen", Object{"textDocument": Object{"uri": URI(path), "languageId": "python", "version": 1, "text": text}})
}

// Close closes a file without saving it.
func (e *Editor) Close(path string) {
	e.mu.Lock()
	delete(e.buffers, URI(path))
	delete(e.published, URI(path))
	e.mu.Unlock()
	e.Notify("textDocument/didClose", Object{"textDocument": Object{"uri": URI(path)}})
}

// Type replaces a range of an open file or, if that is nil, all of it.
func (e *Editor) Type(path string, at *Range, text string) {
	e.t.Helper()
	e.mu.Lock()
	b := e.buffers[URI(path)]
	edited := text
	var err error
	if at != nil {
		edited, err = e.edited(b.text, []textEdit{{*at, text}})
	}
	b.text = edited
	b.version++
	document := Object{"uri": URI(path), "version": b.version}
	e.mu.Unlock()
	testenv.Must(e.t, err)
	e.Notify("textDocument/didChange", Object{"textDocument": document, "contentChanges": []Object{{"range": at, "text": text}}})
}

// Text returns the text of an open file.
func (e *Editor) Text(path string) string {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.buffers[URI(path)].text
}

// AnswerEdits makes the editor answer workspace/applyEdit with this JSON, and apply nothing. "" restores the usual.
func (e *Editor) AnswerEdits(result string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.editAnswer = result
}

// IgnoreEdits makes the editor leave workspace/applyEdit unanswered.
func (e *Editor) IgnoreEdits() { e.AnswerEdits(unanswered) }

type textEdit struct {
	Range   Range
	NewText string
}

type documentChange struct {
	Kind, URI, OldURI, NewURI string
	Options                   struct{ Overwrite bool }
	TextDocument              struct {
		URI     string
		Version json.RawMessage
	}
	Edits []textEdit
}

// receiveEdit changes open files in their buffers, without telling the server, and all others on disk.
func (e *Editor) receiveEdit(raw json.RawMessage) (string, error) {
	var params struct {
		Label string
		Edit  struct {
			Changes         map[string][]textEdit
			DocumentChanges []documentChange
		}
	}
	e.seen.Edits++
	if e.editAnswer != "" {
		return e.editAnswer, nil
	}
	err := decode(raw, &params)
	for uri, edits := range params.Edit.Changes {
		err = cmp.Or(err, e.editDocument(uri, edits))
	}
	var created []string
	for _, change := range params.Edit.DocumentChanges {
		err = cmp.Or(err, e.applyChange(change, created))
		if change.Kind == "create" {
			created = append(created, change.URI)
		}
	}
	return fmt.Sprintf(`{"applied":%t}`, err == nil), err
}

// applyChange makes one step of an edit. The files that earlier steps have created have no version yet.
func (e *Editor) applyChange(c documentChange, created []string) error {
	if !e.can.DocumentChanges || c.Kind != "" && !e.can.ResourceOperations {
		return errors.New("the editor did not offer this kind of change")
	}
	switch c.Kind {
	case "":
		version := "null"
		if b := e.buffers[c.TextDocument.URI]; b != nil {
			version = fmt.Sprint(b.version)
		}
		if string(c.TextDocument.Version) != version && !slices.Contains(created, c.TextDocument.URI) {
			return fmt.Errorf("%s is at version %s", c.TextDocument.URI, version)
		}
		return e.editDocument(c.TextDocument.URI, c.Edits)
	case "create":
		return cmp.Or(prepareNewPath(Path(c.URI)), os.WriteFile(Path(c.URI), nil, 0o644))
	case "rename":
		if e.buffers[c.NewURI] != nil && !c.Options.Overwrite {
			return fmt.Errorf("%s is open", c.NewURI)
		}
		delete(e.buffers, c.NewURI)
		if b := e.buffers[c.OldURI]; b != nil {
			e.buffers[c.NewURI] = b
			delete(e.buffers, c.OldURI)
		}
		return cmp.Or(prepareNewPath(Path(c.NewURI)), os.Rename(Path(c.OldURI), Path(c.NewURI)))
	case "delete":
		delete(e.buffers, c.URI)
		return os.Remove(Path(c.URI))
	}
	return fmt.Errorf("%q is no kind of change", c.Kind)
}

// Path is the inverse of URI. It is "" for a malformed one.
func Path(uri string) string {
	path, _ := url.PathUnescape(strings.TrimPrefix(uri, "file://"))
	return path
}

func prepareNewPath(path string) error {
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s exists", path)
	}
	return os.MkdirAll(filepath.Dir(path), 0o755)
}

func (e *Editor) editDocument(uri string, edits []textEdit) (err error) {
	if b := e.buffers[uri]; b != nil {
		b.text, err = e.edited(b.text, edits)
		return err
	}
	content, err := os.ReadFile(Path(uri))
	if err != nil {
		return err
	}
	text, err := e.edited(string(content), edits)
	return cmp.Or(err, os.WriteFile(Path(uri), []byte(text), 0o644))
}

// edited applies edits that are in order, and refuses a position that the text does not have.
func (e *Editor) edited(text string, edits []textEdit) (string, error) {
	offsets := map[Position]int{}
	var at Position
	for i, r := range text {
		if r == '\n' && i > 0 && text[i-1] == '\r' {
			continue
		}
		offsets[at] = i
		switch {
		case r == '\n' || r == '\r':
			at = Position{Line: at.Line + 1}
		case e.can.Encoding == "utf-8":
			at.Character += uint32(utf8.RuneLen(r))
		case e.can.Encoding == "utf-32":
			at.Character++
		default:
			at.Character += uint32(utf16.RuneLen(r))
		}
	}
	offsets[at] = len(text)
	limit := len(text)
	for _, edit := range slices.Backward(edits) {
		start, hasStart := offsets[edit.Range.Start]
		end, hasEnd := offsets[edit.Range.End]
		if !hasStart || !hasEnd || start > end || end > limit {
			return text, fmt.Errorf("the range %v is not in the text, or overlaps another", edit.Range)
		}
		text = text[:start] + edit.NewText + text[end:]
		limit = start
	}
	return text, nil
}
