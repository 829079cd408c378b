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
