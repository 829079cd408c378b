package patch

import (
	"bytes"
	"cmp"
	"slices"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
)

// Change is what a patch does to one file. All changes of a patch happen at once: Old is what is on disk before it, and
// a path that one change leaves may be taken by another.
type Change struct {
	// OldPath is "" for a creation, and NewPath is "" for a deletion. Two different paths are a rename or a copy.
	OldPath fspath.Rel `json:"old_path,omitempty"`
	NewPath fspath.Rel `json:"new_path,omitempty"`
	// Old and New are the bytes as on disk.
	Old []byte `json:"old,omitempty"`
	New []byte `json:"new,omitempty"`
	// Copy says that this change leaves OldPath in place.
	Copy          bool `json:"copy,omitempty"`
	OldExecutable bool `json:"old_executable,omitempty"`
	NewExecutable bool `json:"new_executable,omitempty"`
}

// Path is the file's name after the change or, for a deletion, before it.
func (c Change) Path() fspath.Rel {
	if c.NewPath == "" {
		return c.OldPath
	}
	return c.NewPath
}

// Paths returns the old path and the new one, as far as the change has them.
func (c Change) Paths() []fspath.Rel {
	return lists.Filter([]fspath.Rel{c.OldPath, c.NewPath}, func(path fspath.Rel) bool { return path != "" })
}

// Vacates reports whether the change takes the file away from OldPath, as a deletion and a rename do.
func (c Change) Vacates() bool { return c.OldPath != "" && c.OldPath != c.NewPath && !c.Copy }

// Deletion returns the change that deletes the old file.
func (c Change) Deletion() Change {
	return Change{OldPath: c.OldPath, Old: c.Old, OldExecutable: c.OldExecutable}
}

// Creation returns the change that creates the new file.
func (c Change) Creation() Change {
	return Change{NewPath: c.NewPath, New: c.New, NewExecutable: c.NewExecutable}
}

// Reversed returns the change with its sides swapped. It is never a copy.
func (c Change) Reversed() Change {
	return Change{
		OldPath: c.NewPath, Old: c.New, OldExecutable: c.NewExecutable,
		NewPath: c.OldPath, New: c.Old, NewExecutable: c.OldExecutable,
	}
}

// Equal reports whether two changes do the same to the same file.
func (c Change) Equal(other Change) bool {
	return c.OldPath == other.OldPath && c.NewPath == other.NewPath && c.Copy == other.Copy &&
		c.OldExecutable == other.OldExecutable && c.NewExecutable == other.NewExecutable &&
		bytes.Equal(c.Old, other.Old) && bytes.Equal(c.New, other.New)
}

// IsIdle reports whether the change leaves its file as it is.
func (c Change) IsIdle() bool {
	return c.OldPath == c.NewPath && c.OldExecutable == c.NewExecutable && bytes.Equal(c.Old, c.New)
}

func sortChanges(changes []Change) {
	slices.SortFunc(changes, func(a, b Change) int {
		return cmp.Or(cmp.Compare(a.Path(), b.Path()), cmp.Compare(a.NewPath, b.NewPath))
	})
}
