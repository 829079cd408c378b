// Package patch reads a proposed edit and applies it in memory.
//
// It works in two stages, so that the caller can refuse unsafe paths before any file is read: Parse turns the input into a
// Draft, which knows its paths, and Draft.Apply fits that to the files and yields a Patch. A format is a function from
// input to Draft: diffs become hunks, and the formats of agents' own tools become steps.
// No part of a patch is dropped in silence, and a patch with two readings is an error.
package patch

import (
	"fmt"
	"strings"

	"shadowlens/internal/base/fspath"
)

// Patch is an edit that is known to fit.
type Patch struct {
	// Changes lists the files that end up different, sorted by Path. It is never empty. A path appears twice only when
	// a rename replaces a deleted file, and then the deletion is first.
	Changes []Change `json:"changes"`
	// Repairs says what was wrong with the input and was put right.
	Repairs []string `json:"repairs,omitempty"`
	// Normalized is the patch as a diff that git apply takes. It is "" if the input needed no repair and git apply gives the
	// same result with it. It holds the files' own bytes, so it is valid UTF-8 only if they are.
	Normalized string `json:"normalized,omitempty"`
}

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

// Original is a file as it is on disk.
type Original struct {
	Content    []byte
	Executable bool
}

// Error says that a patch does not parse or does not fit.
type Error struct {
	// File is "" if the fault belongs to no file.
	File string
	// Hunk counts from 1 among the hunks of File. It is 0 if the fault belongs to no hunk.
	Hunk int
	// Reason may quote whole lines of the patch or the file. They are neither escaped nor cut, so that they can be redacted.
	Reason string
}

func (e *Error) Error() string {
	var where strings.Builder
	if e.File != "" {
		where.WriteString(e.File + ": ")
	}
	if e.Hunk > 0 {
		fmt.Fprintf(&where, "hunk %d: ", e.Hunk)
	}
	return where.String() + e.Reason
}
