package api

import (
	"time"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/config"
	"shadowlens/internal/finding"
	"shadowlens/internal/patch"
)

// Author is whoever proposes patches: an MCP connection, a hook's session or the command line.
type Author struct {
	// ID tells authors apart. Each has at most one proposal in a workspace.
	ID string `json:"id"`
	// Name is for display. It is the client's own word, and may hold anything.
	Name string `json:"name"`
}

// Proposal is the latest validated patch of one author in one workspace. It is immutable.
type Proposal struct {
	ID     string `json:"id"`
	Author Author `json:"author"`
	// Root is the workspace's real path. All other paths are relative to it.
	Root    fspath.Abs     `json:"root"`
	Made    time.Time      `json:"made"`
	Changes []patch.Change `json:"changes"`

	// Revision counts the times that Changes were fitted again to files that had changed.
	Revision int `json:"revision"`
	// Version counts all that the board has changed of the proposal, so a watcher can tell whether its copy is the latest.
	Version int `json:"version"`
	// Rechecking says that the disk has changed, and that the verdict below is still the one from before.
	Rechecking bool `json:"rechecking"`

	// Corrected says that a deeper check has replaced the answer which the author was given. That happens at most once.
	Corrected bool `json:"corrected"`
	// Decision is apply_patch or revise_patch. A patch whose check did not finish becomes a proposal only if it needs revision.
	Decision Decision    `json:"decision"`
	Mode     config.Mode `json:"mode"`
	// FilesChecked is 0 when no checker covers the patch, which then passes unseen.
	FilesChecked int `json:"files_checked"`
	// NothingChecked and NotChecked are the result's.
	NothingChecked bool  `json:"nothing_checked"`
	NotChecked     []Gap `json:"not_checked"`
	// Introduced and Fixed are complete and redacted. The first stand in the patched files, the second in the originals.
	Introduced   []finding.Finding `json:"introduced"`
	Fixed        []finding.Finding `json:"fixed"`
	Suppressions []Suppression     `json:"suppressions"`
	// Sources holds, as it was checked, each file that has an introduced finding and that the patch does not write.
	Sources map[fspath.Rel][]byte `json:"sources"`
}
