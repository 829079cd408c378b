package report

import (
	"time"

	"shadowlens/internal/base/proc"
	"shadowlens/internal/config"
	"shadowlens/internal/finding"
)

// Outcome holds the raw facts of one validation: complete, unredacted and undecided.
type Outcome struct {
	RequestID string
	Root      string
	// Config is the effective configuration, as far as it could be read. It supplies limits and redaction literals.
	Config     config.Config
	Mode       config.Mode
	SafetyMode config.SafetyMode
	// MaxFindings is the caller's cap on each list of findings. Nil asks for a reply that fits the size limit.
	MaxFindings *int
	// AlreadyApplied says that the patch is on disk, which changes the advice.
	AlreadyApplied bool

	// Stop is why the validation ended without an answer. Exactly one of Stop and Effect is set.
	Stop   *Stop
	Effect *Effect

	PatchBytes   int
	ChangedFiles int
	UsedMirror   bool
	Checks       []RequiredCheck
	Commands     []proc.Record
	Tools        map[string]bool
	// Notes become confidence factors. Each starts with its id, as in "lsp_fallback: ...".
	Notes    []string
	Duration time.Duration

	PermissionDecisions []string
	DeniedPaths         []string
	LimitDecisions      []string
}

// Kind classifies a blocker.
type Kind string

// The kinds of blocker, from the one that decides first to the one that decides last.
const (
	KindRequest     Kind = "request"
	KindSecurity    Kind = "security"
	KindPatch       Kind = "patch"
	KindTimeout     Kind = "timeout"
	KindHumanReview Kind = "human_review"
	KindTooling     Kind = "tooling"
	KindType        Kind = "type"
	KindQuality     Kind = "quality"
	KindDependency  Kind = "dependency"
)

// Stop is the error that ends a validation early.
type Stop struct {
	Kind Kind
	// Detail names the cause and the next step.
	Detail string
	Files  []string
	// Remedy is a command that cures a tooling fault, if there is one.
	Remedy []string
}

func (s *Stop) Error() string { return s.Detail }

// Scope says how far a validation looked.
type Scope string

// The scopes.
const (
	ScopeChangedFiles Scope = "changed_files"
	ScopeReachable    Scope = "reachable"
	ScopeWorkspace    Scope = "workspace"
)

// Effect is everything that a checked patch does.
type Effect struct {
	// ProposalID is empty when the call proposed no patch.
	ProposalID string
	Scope      Scope
	// FilesChecked is 0 when no checker covers the patch.
	FilesChecked    int
	Introduced      []finding.Finding
	Fixed           []finding.Finding
	Repairs         []string
	NormalizedPatch string
	// Suppressions do not block.
	Suppressions []Suppression
	// SafeFixes are diffs that apply on top of the patch.
	SafeFixes []SafeFix
}

// SafeFix is a checker's own repair of introduced findings in one file.
type SafeFix struct {
	Tool  finding.Source
	File  string
	Codes []string
	Diff  string
}

// RequiredCheck says whether a tool had to run, whether it finished, and why.
type RequiredCheck struct {
	Tool      string `json:"tool"`
	Required  bool   `json:"required"`
	Completed bool   `json:"completed"`
	Reason    string `json:"reason"`
}
