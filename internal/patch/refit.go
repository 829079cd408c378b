package patch

import (
	"bytes"
	"slices"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
)

// Refit fits changes to files that may have changed since, by a three-way merge. It leaves out what is on disk already,
// so nothing is left of a patch that has been written. A conflict is an *Error.
func Refit(changes []Change, read func(fspath.Rel) (Original, error)) ([]Change, error) {
	r := refitter{disk: map[fspath.Rel]*Original{}, vacated: map[fspath.Rel]bool{}, taken: map[fspath.Rel]bool{}}
	for _, c := range changes {
		if c.OldPath != c.NewPath {
			r.vacated[c.OldPath] = r.vacated[c.OldPath] || c.Vacates()
			r.taken[c.NewPath] = c.NewPath != ""
		}
		for _, path := range c.Paths() {
			if r.disk[path] != nil {
				continue
			}
			if found, err := read(path); err == nil {
				r.disk[path] = &found
			} else if !osutil.IsMissing(err) {
				return nil, err
			}
		}
	}
	if !slices.ContainsFunc(changes, r.isPending) {
		return nil, nil
	}
	var fitted []Change
	for _, c := range changes {
		left, conflict := r.refit(c)
		if conflict != "" {
			return nil, &Error{File: string(c.Path()), Reason: conflict}
		}
		if !left.IsIdle() {
			fitted = append(fitted, left)
		}
	}
	sortChanges(fitted)
	return fitted, nil
}

// refitter holds the files of one patch as they are now.
type refitter struct {
	// disk has nil for a path with no file.
	disk map[fspath.Rel]*Original
	// vacated holds the paths that the patch deletes or renames, and taken those that it creates or renames to.
	vacated, taken map[fspath.Rel]bool
}

func (r refitter) holds(path fspath.Rel, content []byte, executable bool) bool {
	found := r.disk[path]
	return found != nil && bytes.Equal(found.Content, content) && found.Executable == executable
}

// isPending reports whether the disk lacks some of a change's exact result.
func (r refitter) isPending(c Change) bool {
	oldRemains := r.vacated[c.OldPath] && !r.taken[c.OldPath] && r.disk[c.OldPath] != nil
	return oldRemains || c.NewPath != "" && !r.holds(c.NewPath, c.New, c.NewExecutable)
}

// refit returns what is left to do of a change, or else a conflict.
func (r refitter) refit(c Change) (left Change, conflict string) {
	source, target := r.disk[c.OldPath], r.disk[c.NewPath]
	isIntact := c.OldPath == "" || r.holds(c.OldPath, c.Old, c.OldExecutable)
	isFree := target == nil || c.NewPath == c.OldPath || r.vacated[c.NewPath]
	switch {
	case isIntact && isFree:
		return c, ""
	case r.taken[c.OldPath] || r.vacated[c.NewPath]:
		return c, "it has changed, and the patch gives its name to another file"
	case c.NewPath == "" && source == nil:
		return Change{}, ""
	case c.NewPath == "":
		return c, "it has changed, and the patch deletes it"
	case c.Copy:
		return r.refit(c.Creation())
	case source == nil && target == nil:
		return c, "it has been deleted or moved"
	case source == nil:
		return r.mergeInto(c, c.NewPath)
	case isFree:
		return r.mergeInto(c, c.OldPath)
	case isIntact && isWritten("", string(c.New), string(target.Content)):
		return c.Deletion(), ""
	}
	return c, "another file has been given that name"
}

// mergeInto makes a change start from the file that is at a path now.
func (r refitter) mergeInto(c Change, path fspath.Rel) (left Change, conflict string) {
	found := r.disk[path]
	merged, ok := merge(string(c.Old), string(c.New), string(found.Content))
	switch {
	case !ok && c.OldPath == "":
		return c, "another file has been given that name"
	case !ok:
		return c, "lines that the patch changes have been edited"
	}
	left = Change{
		OldPath: path, NewPath: c.NewPath, Old: found.Content, New: []byte(merged),
		OldExecutable: found.Executable, NewExecutable: found.Executable,
	}
	if c.NewExecutable != c.OldExecutable {
		left.NewExecutable = c.NewExecutable
	}
	return left, ""
}
