package patch

import (
	"errors"
	"fmt"
)

// Edit is one step of a patch as agents' own tools spell it: OldString and NewString, or Content, or Delete.
type Edit struct {
	Path       string  `json:"path"`
	OldString  *string `json:"old_string,omitempty"`
	NewString  *string `json:"new_string,omitempty"`
	Content    *string `json:"content,omitempty"`
	ReplaceAll bool    `json:"replace_all,omitempty"`
	Delete     bool    `json:"delete,omitempty"`
}

// Size is the number of bytes that the edit adds to a patch.
func (e Edit) Size() int {
	size := len(e.Path)
	for _, s := range []*string{e.OldString, e.NewString, e.Content} {
		if s != nil {
			size += len(*s)
		}
	}
	return size
}

// ErrBadEdit is wrapped by the error for an Edit whose fields make none of its three shapes.
var ErrBadEdit = errors.New("an edit is {path, old_string, new_string, replace_all?}, {path, content} or {path, delete: true}")

// malformedBecause returns what is wrong with the edit's shape, or "".
func (e Edit) malformedBecause() string {
	replaces := e.OldString != nil || e.NewString != nil
	switch {
	case e.Path == "":
		return "has no path"
	case e.Delete && e.Content != nil:
		return "has both delete and content"
	case e.Delete && replaces:
		return "has both delete and old_string or new_string"
	case e.Content != nil && replaces:
		return "has both content and old_string or new_string"
	case replaces && e.OldString == nil:
		return "has new_string but no old_string"
	case replaces && e.NewString == nil:
		return "has old_string but no new_string"
	case !replaces && e.ReplaceAll:
		return "has replace_all but no old_string"
	case !replaces && e.Content == nil && !e.Delete:
		return "has only a path"
	}
	return ""
}

// FromEdits is Parse for a list of edits, each of which sees the result of those before it. It fails with an *Error, or wraps ErrBadEdit.
func FromEdits(edits []Edit, options Options) (*Draft, error) {
	d := newDraft(options)
	for i, e := range edits {
		label := fmt.Sprintf("edits[%d]", i)
		path := options.nativePath(e.Path)
		switch reason := e.malformedBecause(); {
		case reason != "":
			return nil, fmt.Errorf("%s %s; %w", label, reason, ErrBadEdit)
		case e.Delete:
			d.addStep(path, "", removal{label})
		case e.Content != nil:
			d.addStep(path, path, overwrite{label, *e.Content})
		case *e.OldString == "":
			d.addStep(path, path, addition{label: label, text: *e.NewString, onlyNew: true})
		default:
			d.addStep(path, path, substitution{label: label, old: *e.OldString, new: *e.NewString, all: e.ReplaceAll})
		}
	}
	switch {
	case len(edits) == 0:
		return nil, &Error{Reason: "the patch is empty: edits lists no edit"}
	case options.Strict:
		return nil, strictError("", 0, "edits")
	}
	return d, nil
}
