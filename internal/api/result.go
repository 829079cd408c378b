package api

import (
	"cmp"
	"slices"
	"time"

	"github.com/google/uuid"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/proc"
	"shadowlens/internal/config"
	"shadowlens/internal/finding"
)

// Result is the complete answer to a Request. A refusal is a Result too.
// Front ends render it, and decide by its fields and codes, never by its sentences.
type Result struct {
	RequestID      string            `json:"request_id"`
	Root           string            `json:"root"`
	Mode           config.Mode       `json:"mode"`
	SafetyMode     config.SafetyMode `json:"safety_mode"`
	AlreadyApplied bool              `json:"already_applied"`
	// MaxDiagnostics is the workspace's cap on a list of findings in a reply to a model. The Result itself is not cut.
	MaxDiagnostics int `json:"max_diagnostics"`

	// Failure is why the validation ended without an answer. After Finish, at least one of Failure and Effect is set.
	// With both, Effect holds what the checkers that finished have found, and proves nothing by what it lacks.
	Failure *Failure `json:"failure"`
	Effect  *Effect  `json:"effect"`
	// Notes say what weakens the answer.
	Notes []Note `json:"notes"`
	// NotChecked has the checkers first, after Finish.
	NotChecked []Gap `json:"not_checked"`

	PatchBytes   int           `json:"patch_bytes"`
	ChangedFiles int           `json:"changed_files"`
	Checks       []CheckStatus `json:"checks"`
	Commands     []proc.Record `json:"commands"`
	// Tools says, by name, whether each tool can be used.
	Tools    map[string]bool `json:"tools"`
	Duration time.Duration   `json:"duration"`
	Audit    Audit           `json:"audit"`
}

// Audit records what a validation refused and hid.
type Audit struct {
	PermissionDecisions []string `json:"permission_decisions"`
	DeniedPaths         []string `json:"denied_paths"`
	LimitDecisions      []string `json:"limit_decisions"`
	// Redactions counts the secrets that were taken out of the result.
	Redactions int `json:"redactions"`
}

// Scope says how far a validation looked.
type Scope string

// The scopes, from the narrowest to the widest.
const (
	ScopeChangedFiles Scope = "changed_files"
	ScopeReachable    Scope = "reachable"
	ScopeWorkspace    Scope = "workspace"
)

// Effect is everything that a checked patch does.
type Effect struct {
	// ProposalID is empty when the call proposed no patch.
	ProposalID string `json:"proposal_id"`
	Scope      Scope  `json:"scope"`
	// FilesChecked is 0 when no checker covers the patch.
	FilesChecked int `json:"files_checked"`
	// NoneCovered says that no checker covers any file that the patch changes, though their importers may have been checked.
	NoneCovered bool `json:"none_covered"`
	// Introduced and Fixed are complete, and in order of position.
	Introduced []finding.Finding `json:"introduced"`
	Fixed      []finding.Finding `json:"fixed"`
	// Late holds what a slow checker has since found in the author's earlier patches: what blocks, and formatting advice.
	// It does not bear on the decision.
	Late []finding.Finding `json:"late"`
	// OuterImports holds, by file, the lines whose import does not resolve but may mean code of a project around the workspace.
	// A workspace with an environment or type settings of its own has none.
	OuterImports map[fspath.Rel][]int `json:"outer_imports,omitempty"`
	// UnresolvedImporters lists the files whose import does not resolve, but may mean a module that the patch alters.
	UnresolvedImporters []fspath.Rel `json:"unresolved_importers,omitempty"`
	// SourceLines holds, by finding id, the redacted line on which each finding starts.
	// It lacks those that would take it past a few megabytes.
	SourceLines map[string]string `json:"source_lines"`
	// Cells holds, by id, where each introduced finding of a changed notebook lies in its cell. Its range is one of the JSON text.
	Cells map[string]finding.CellPosition `json:"cells,omitempty"`
	// Suppressions do not block.
	Suppressions []Suppression `json:"suppressions"`

	// Repairs say what had to be corrected in the patch's text, and NormalizedPatch is the corrected text.
	Repairs         []string `json:"repairs"`
	NormalizedPatch string   `json:"normalized_patch"`
	// SafeFixes are diffs, each of which applies on top of the patch. They come unasked, and a front end chooses which to show.
	SafeFixes []SafeFix `json:"safe_fixes"`
	// PatchWithheld and FixWithheld say that redaction would have altered the normalized patch, or one of the safe fixes.
	PatchWithheld bool `json:"patch_withheld"`
	FixWithheld   bool `json:"fix_withheld"`
}

// Suppression is a comment that silences a checker, or a change to a checker's configuration, that a patch brings.
// Line is in the patched file, except for a setting that was removed.
type Suppression struct {
	File fspath.Rel `json:"file"`
	Line int        `json:"line"`
	Text string     `json:"text"`
}

// SafeFix is a checker's own repair of introduced findings in one file.
type SafeFix struct {
	Tool  finding.Source `json:"tool"`
	File  fspath.Rel     `json:"file"`
	Codes []string       `json:"codes"`
	Diff  string         `json:"diff"`
}

// CheckStatus says whether a checker had to run, whether it finished, and why.
type CheckStatus struct {
	Tool finding.Source `json:"tool"`
	// Kind is the kind of the checker's findings.
	Kind      Kind   `json:"kind"`
	Required  bool   `json:"required"`
	Completed bool   `json:"completed"`
	Reason    string `json:"reason"`
	// Version is that of the tool which gave a completed check's answer, or "" if it does not tell.
	Version string `json:"version"`
}

// Unfinished reports whether the patch needed this check, and did not get its answer.
func (c CheckStatus) Unfinished() bool { return c.Required && !c.Completed }

// KindOf returns the kind of a checker's findings.
func (r *Result) KindOf(source finding.Source) Kind {
	for _, check := range r.Checks {
		if check.Tool == source {
			return check.Kind
		}
	}
	return KindType
}

// NewResult returns a result that repeats a request's arguments, and holds no answer yet.
func NewResult(req Request) Result {
	return Result{
		RequestID:      cmp.Or(req.RequestID, uuid.NewString()),
		Root:           req.Root,
		Mode:           config.Mode(req.Mode),
		SafetyMode:     config.SafetyMode(req.SafetyMode),
		AlreadyApplied: req.AlreadyApplied,
		Notes:          slices.Clone(req.Notes),
		NotChecked:     slices.Clone(req.NotChecked),
	}
}

// FailedResult returns the result of a request that a front end could not hand to the engine.
func FailedResult(req Request, settings config.Config, failure *Failure) *Result {
	result := NewResult(req)
	result.Root = cmp.Or(req.Root, req.Caller.Dir.OS())
	result.Failure = failure
	return result.Finish(settings)
}
