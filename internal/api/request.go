package api

import (
	"encoding/json"
	"time"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/config"
	"shadowlens/internal/patch"
)

// Caller is what a front end knows of its own process. A request carries it, because the
// engine may run in another process, with another directory and environment.
type Caller struct {
	// Dir is the working directory: the default workspace, and the base of a relative one.
	Dir fspath.Abs `json:"dir"`
	// Environ holds the KEY=value entries that bear on a validation.
	Environ []string `json:"environ"`
}

// NewCaller keeps, of a process's environment, the entries that a validation reads.
func NewCaller(dir fspath.Abs, environ []string) Caller {
	return Caller{Dir: dir, Environ: config.Relevant(environ)}
}

// Target names a workspace and the settings to use in it.
type Target struct {
	Caller    Caller                     `json:"caller"`
	Root      string                     `json:"root"`
	Overrides map[string]json.RawMessage `json:"overrides"`
}

// Request holds the arguments of one validation, unchecked. The zero value of a field means absent.
type Request struct {
	Target

	// Author owns the proposal that the patch becomes.
	Author Author `json:"author"`

	RequestID    string   `json:"request_id"`
	ChangedFiles []string `json:"changed_files"`
	// Patch, Edits and Changes are three ways to give the patch.
	// All are nil when ChangedFiles are to be checked as they are. An empty one is an error.
	Patch   *string        `json:"patch"`
	Edits   []patch.Edit   `json:"edits"`
	Changes []patch.Change `json:"changes"`
	// Origin, if set, is the real directory at which the relative paths of Patch, Edits and ChangedFiles start. Otherwise the root is.
	Origin fspath.Abs `json:"origin,omitempty"`
	// Base holds the changes of a proposal, by paths from the root. The patch applies on top of them, and the answer is for both.
	Base []patch.Change `json:"base,omitempty"`
	// Unpublished keeps the patch from becoming a proposal, since it is part of another workspace's.
	Unpublished bool `json:"unpublished,omitempty"`
	// DiffOrigins, if set, says that Patch is git's diff of the whole repository, and that what cannot be checked is passed over.
	// It lists the directories at which the diff's paths may start, as seen from the repository's top. The first is used.
	DiffOrigins []fspath.Rel `json:"diff_origins"`
	// AlreadyApplied says that the patch is on disk, so that the baseline is its reverse.
	AlreadyApplied bool `json:"already_applied"`
	// Beyond lists projects in the workspace where their part of the patch has been checked already. None holds another.
	// A finding that enters or leaves one counts as fixed and introduced, and the patch does not become a proposal again.
	Beyond []fspath.Rel `json:"beyond,omitempty"`
	// Outside holds what was applied outside the workspace together with the patch, by paths from the top of the file system.
	// The baseline is without that too. With it, the patch itself may be absent.
	Outside []patch.Change `json:"outside,omitempty"`
	// Without holds changes on disk that neither side is to have, by paths from the top of the file system. None is a rename.
	// They are only undone, so they may lack their new content.
	Without []patch.Change `json:"without,omitempty"`

	Mode        string `json:"mode"`
	SafetyMode  string `json:"safety_mode"`
	MaxFindings *int   `json:"max_findings"`

	// Depth is how far standard mode looks.
	Depth Depth `json:"depth"`
	// Patience is how long the answer waits for the import bound and for slow checkers. It then says what it went without.
	// Zero means as long as the request's timeout allows.
	Patience time.Duration `json:"patience"`
	// Limit, if set, is how long the answer waits for any checker. One that takes longer has failed, but stays warm.
	Limit time.Duration `json:"limit,omitempty"`
	// Background has the check give way to all others, and start again after them. A narrowed one leaves out the slow checkers.
	Background bool `json:"background,omitempty"`

	// Notes and NotChecked are the front end's own, and are added to the result.
	Notes      []Note `json:"notes"`
	NotChecked []Gap  `json:"not_checked,omitempty"`
}

// HasPatch reports whether the request gives a patch in any of the three ways, be it an empty one.
func (r Request) HasPatch() bool { return r.Patch != nil || r.Edits != nil || r.Changes != nil }

// Depth says what an answer in standard mode may rest on.
type Depth string

const (
	// Narrowed lets a checker leave out the code that, by a model of the tool, cannot see the change.
	Narrowed Depth = ""
	// ImportBound has it check all of every file that imports the change, directly or not.
	ImportBound Depth = "import_bound"
)

// Progress describes the step that a validation has reached. Total is 0 for a step that counts nothing.
type Progress struct {
	Message string `json:"message"`
	Done    int    `json:"done"`
	Total   int    `json:"total"`
}
