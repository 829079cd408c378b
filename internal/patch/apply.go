package patch

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/text"
)

// Apply fits the draft to the files that read supplies, and writes nothing. It reads each of Targets and Sources at most once,
// and no other path; read must return fs.ErrNotExist for an absent file. Apply fails with an *Error, or wraps read's own error.
// It does not change the draft, so it may be called again.
func (d *Draft) Apply(read func(path string) (Original, error)) (*Patch, error) {
	if len(d.Sections()) == 0 {
		return nil, emptyError()
	}
	t := &tree{
		read: read, files: map[string]*file{}, disk: map[string]Original{},
		gitDisagrees: d.gitDisagrees, maxFileBytes: d.maxFileBytes,
	}
	t.repairs.addAll(d.repairs)
	for _, commit := range d.commits {
		if err := t.applyCommit(commit); err != nil {
			return nil, err
		}
	}
	if err := t.repairs.refuseIf(d.strict); err != nil {
		return nil, err
	}
	p := &Patch{Changes: t.changes(), Repairs: t.repairs.list()}
	if len(p.Changes) == 0 {
		return nil, &Error{File: d.Targets()[0], Reason: "the patch changes nothing; check that its new text differs from what is on disk"}
	}
	if t.gitDisagrees || len(p.Repairs) > 0 || d.dependsOnOrder() {
		p.Normalized = Diff(p.Changes)
	}
	return p, nil
}

// dependsOnOrder reports whether a path is created, deleted, moved or copied and is also used by another section. Git takes
// only repeated edits of one file in sequence.
func (d *Draft) dependsOnOrder() bool {
	uses := map[string]int{}
	isMoreThanEdited := map[string]bool{}
	for _, s := range d.Sections() {
		for _, path := range s.targets() {
			uses[path]++
			isMoreThanEdited[path] = isMoreThanEdited[path] || s.OldPath != s.NewPath || s.executable != nil
			if isMoreThanEdited[path] && uses[path] > 1 {
				return true
			}
		}
	}
	return false
}

// file is a file as the sections so far have left it.
type file struct {
	Original
	// origin is the path on disk that it descends from, or "" if the patch made it. copied says that it is not that file itself.
	origin string
	copied bool
	// changed says that a section has written it.
	changed bool
}

// tree is the workspace as the sections so far have left it.
type tree struct {
	read func(path string) (Original, error)
	// files has every path that was looked at, with nil for no file. disk has those that exist on disk.
	files        map[string]*file
	disk         map[string]Original
	repairs      repairs
	gitDisagrees bool
	maxFileBytes int
	// rereadBytes and stepBytes count towards maxRereadBytes and maxStepBytes.
	rereadBytes, stepBytes int

	// The rest concerns the current commit, whose copies and renames git means to happen at once. A copy takes its file from
	// sources. A file that a later section renames, and so is leaving, waits in displaced if its path is taken first.
	sources, displaced map[string]*file
	leaving            map[string]int
}

func (t *tree) lookup(path string) (*file, error) {
	if f, seen := t.files[path]; seen {
		return f, nil
	}
	original, err := t.read(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		t.files[path] = nil
	case err != nil:
		return nil, fmt.Errorf("reading %s: %w", path, err)
	default:
		t.files[path] = &file{Original: original, origin: path}
		t.disk[path] = original
	}
	return t.files[path], nil
}

func (t *tree) applyCommit(sections []*Section) error {
	t.sources = map[string]*file{}
	t.displaced = map[string]*file{}
	t.leaving = map[string]int{}
	for _, s := range sections {
		switch {
		case s.fault != nil:
			return s.fault
		case s.Renames():
			t.leaving[s.OldPath]++
		case s.Copies:
			source, err := t.lookup(s.OldPath)
			if err != nil {
				return err
			}
			t.sources[s.OldPath] = source
		}
	}
	for _, s := range sections {
		if err := t.applySection(s); err != nil {
			return err
		}
	}
	return nil
}

// applySection replaces files and never alters one, so that t.sources keeps its meaning.
func (t *tree) applySection(s *Section) error {
	if s.step != nil {
		return t.applyStep(s)
	}
	f, err := t.take(s)
	if err != nil {
		return err
	}
	if s.whole != nil {
		if !bytes.Equal(f.Content, s.whole.before) {
			return &Error{File: s.Path(), Reason: "the file on disk is not the one that the change was made for"}
		}
		f.Content = s.whole.after
	}
	if len(s.hunks) > 0 {
		if f.Content, err = t.applyHunks(s, f); err != nil {
			return err
		}
	}
	if s.NewPath == "" {
		return t.checkDeletion(s, f.Content)
	}
	if s.executable != nil {
		f.Executable = *s.executable
	}
	f.changed = true
	return t.put(s.NewPath, &f)
}

// maxRereadBytes bounds the bytes that are gone through again because several sections edit one file. Each such section costs
// the whole file, so without a bound a long patch could take quadratic time.
const maxRereadBytes = 64 << 20

func (t *tree) applyHunks(s *Section, f file) ([]byte, error) {
	if f.changed {
		t.rereadBytes += len(f.Content)
	}
	if t.rereadBytes > maxRereadBytes {
		return nil, &Error{File: s.Path(), Reason: "too many sections edit this file in turn; put its hunks under one header"}
	}
	content, made, err := edit(cmp.Or(s.OldPath, s.NewPath), f.Content, s.hunks)
	if err != nil {
		return nil, err
	}
	t.repairs.addAll(made)
	t.gitDisagrees = t.gitDisagrees || !gitGives(content, f.Content, s.hunks)
	return content, nil
}

// take returns the file that a section starts from and, unless the section copies it, empties its path.
func (t *tree) take(s *Section) (file, error) {
	if s.OldPath == "" {
		return file{}, nil
	}
	f, err := t.lookup(s.OldPath)
	if err != nil {
		return file{}, err
	}
	switch waiting := t.displaced[s.OldPath]; {
	case s.Copies:
		f = cmp.Or(t.sources[s.OldPath], f)
	case s.Renames() && waiting != nil:
		f = waiting
		t.displaced[s.OldPath] = nil
	default:
		t.files[s.OldPath] = nil
	}
	if s.Renames() {
		t.leaving[s.OldPath]--
	}
	if f == nil {
		return file{}, t.createInstead(s)
	}
	taken := *f
	taken.copied = f.copied || s.Copies
	// Git would copy the file on disk.
	t.gitDisagrees = t.gitDisagrees || s.Copies && f.changed
	return taken, nil
}

// createInstead lets a section that only adds lines at the top create the missing file that it claims to edit.
func (t *tree) createInstead(s *Section) error {
	if s.OldPath != s.NewPath || len(s.hunks) != 1 || s.hunks[0].stated.oldStart > 0 || len(s.hunks[0].side(added)) > 0 {
		return &Error{File: s.OldPath, Reason: "the file does not exist; give its path from the workspace's root, " +
			"or create it with `--- /dev/null`"}
	}
	t.repairs.add(s.Path(), 0, "the file does not exist and the hunk only adds lines, so the file was created")
	return nil
}

func (t *tree) put(path string, f *file) error {
	occupant, err := t.lookup(path)
	if err != nil {
		return err
	}
	if occupant != nil {
		if t.leaving[path] == 0 || t.displaced[path] != nil {
			return &Error{File: path, Reason: "the file already exists; edit it with hunks, or delete it earlier in the patch"}
		}
		t.displaced[path] = occupant
	}
	t.files[path] = f
	return nil
}

func (t *tree) checkDeletion(s *Section, left []byte) error {
	content, _, _ := text.Decode(left) // Even on failure there is text to show.
	switch {
	case s.discards:
	case len(s.hunks) == 0 && len(left) > 0:
		t.repairs.add(s.Path(), 0, "the deletion does not show the file's lines, which were added")
	case content != "":
		return &Error{File: s.Path(), Hunk: s.hunks[len(s.hunks)-1].number, Reason: fmt.Sprintf(
			"the file is deleted, but its hunks leave `%s`; remove every line", withoutEnding(text.Lines(content)[0]))}
	case len(left) > 0:
		t.gitDisagrees = true // Git would not delete a file that still holds its BOM.
	}
	return nil
}

// changes compares the tree with the disk.
func (t *tree) changes() []Change {
	survives := map[string]bool{}
	for _, f := range t.files {
		if f != nil && !f.copied {
			survives[f.origin] = true
		}
	}
	var changes []Change
	for path, f := range t.files {
		_, existed := t.disk[path]
		switch {
		case f == nil && existed && !survives[path]:
			changes = append(changes, t.change(path, "", file{}))
		case f == nil:
		case existed && !survives[path] && (f.origin == "" || f.copied):
			// A file that is deleted and made anew is simply edited.
			changes = append(changes, t.change(path, path, file{Original: f.Original}))
		case f.copied && (f.origin == "" || f.origin == path):
			changes = append(changes, t.change("", path, file{Original: f.Original}))
		default:
			changes = append(changes, t.change(f.origin, path, *f))
			if existed && !survives[path] {
				changes = append(changes, t.change(path, "", file{}))
			}
		}
	}
	changes = slices.DeleteFunc(changes, Change.IsIdle)
	sortChanges(changes)
	return changes
}

func (t *tree) change(oldPath, newPath string, f file) Change {
	old := t.disk[oldPath]
	return Change{
		OldPath: fspath.Rel(oldPath), NewPath: fspath.Rel(newPath), Old: old.Content, New: f.Content,
		Copy: f.copied, OldExecutable: old.Executable, NewExecutable: f.Executable,
	}
}
