package api

import "fmt"

// Note is something that weakens an answer.
type Note struct {
	// Code is a stable name in snake case, such as "lsp_fallback".
	Code string `json:"code"`
	Text string `json:"text"`
}

// Notef returns a note with a formatted text.
func Notef(code, format string, args ...any) Note {
	return Note{Code: code, Text: fmt.Sprintf(format, args...)}
}

// String returns the note as "code: text".
func (n Note) String() string { return n.Code + ": " + n.Text }

// These are the codes of the notes that another package looks for.
const (
	// NoteUnresolvedImports counts the imports in the checked files that did not resolve before the patch.
	NoteUnresolvedImports = "unresolved_imports"
	// NoteUnresolvedImporter names files whose unresolved import could mean a module that the patch alters.
	NoteUnresolvedImporter = "unresolved_importer"
	// NoteNotTypeChecked says that a type checker's configuration leaves out changed files.
	NoteNotTypeChecked = "not_type_checked"
	// NoteNarrowed says that there was no time for the import bound.
	NoteNarrowed = "narrowed"
	// NoteOtherVersion says that the project uses another version of a checker than the one that answered.
	NoteOtherVersion = "other_version"
	// NotePassedOver names the files of a repository's diff that were left out.
	NotePassedOver = "passed_over"
)
