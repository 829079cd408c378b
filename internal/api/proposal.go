package api

import (
	"maps"
	"strings"
	"time"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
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

// HookPrefix starts the ID of an author that is a hook's session.
const HookPrefix = "hook:"

// IsHook reports whether the author is a hook's session.
func (a Author) IsHook() bool { return strings.HasPrefix(a.ID, HookPrefix) }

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
	Rechecking bool  `json:"rechecking"`
	Basis      Basis `json:"basis"`

	// Corrected says that a deeper check has replaced the answer which the author was given.
	Corrected bool `json:"corrected"`
	// Decision is apply_patch or revise_patch. A patch whose check did not finish becomes a proposal only if it needs revision.
	Decision Decision    `json:"decision"`
	Mode     config.Mode `json:"mode"`
	// FilesChecked is 0 when no checker covers the patch, which then passes unseen.
	FilesChecked int `json:"files_checked"`
	// NothingChecked and NotChecked are copied from the result.
	NothingChecked bool  `json:"nothing_checked"`
	NotChecked     []Gap `json:"not_checked"`
	// Introduced and Fixed are complete and redacted. The first stand in the patched files, the second in the originals.
	Introduced   []finding.Finding `json:"introduced"`
	Fixed        []finding.Finding `json:"fixed"`
	Suppressions []Suppression     `json:"suppressions"`
	// Sources holds, as it was checked, each file that has an introduced finding and that the patch does not write.
	Sources map[fspath.Rel][]byte `json:"sources"`
}

// Basis says how a proposal was checked, and on what disk.
type Basis struct {
	// Target, Depth and NotChecked are copied from the request.
	Target     Target `json:"target"`
	Depth      Depth  `json:"depth"`
	NotChecked []Gap  `json:"not_checked"`
	Inputs     Inputs `json:"inputs"`
	// Once says that the board's engine would not give the same verdict, which other tools or other workspaces had a part in.
	// Such a proposal ends when its workspace changes.
	Once bool `json:"once"`
}

// Inputs stand for all that the checkers read of a workspace at one moment.
type Inputs struct {
	// Sources is a digest of the scanned files, and Installed one of the environment.
	Sources   string `json:"sources"`
	Installed string `json:"installed"`
	// Others holds the files that a checker asked for besides, such as a lock file.
	Others map[fspath.Abs]osutil.Stamp `json:"others"`
}

// Equal reports whether the checkers would read the same.
func (in Inputs) Equal(other Inputs) bool {
	return in.Sources == other.Sources && in.Installed == other.Installed && maps.Equal(in.Others, other.Others)
}

// Proposes reports whether the result's patch has become a proposal.
func (r *Result) Proposes() bool { return r.Effect != nil && r.Effect.ProposalID != "" }

// Superseding returns the ending of an author's earlier proposal, if a request was to replace that and has failed.
// The ending has no id, and its time is the request's.
func Superseding(req Request, result *Result) (Ending, bool) {
	wouldPropose := req.HasPatch() && !req.AlreadyApplied && !req.Unpublished && len(req.Beyond) == 0
	failure := result.Unanswered()
	if !wouldPropose || failure == nil || result.Proposes() {
		return Ending{}, false
	}
	ending := Ending{Author: req.Author, Root: fspath.FromOS(result.Root), At: time.Now().Add(-result.Duration)}
	ending.Reason = "its author's next patch could not be checked: " + failure.Detail
	if failure.Code == PatchRejected {
		ending.Reason = "its author's next patch does not fit the files"
	}
	return ending, true
}
