// Package reply renders a result in the schema of the Agent Quality MCP server, cut to a size that suits a model.
package reply

import (
	"shadowlens/internal/api"
	"shadowlens/internal/base/text"
	"shadowlens/internal/config"
	"shadowlens/internal/finding"
)

// Report is the reply of validate_patch. Every key is always present, and an empty list is never null.
type Report struct {
	RequestID     string            `json:"request_id"`
	WorkspaceRoot string            `json:"workspace_root"`
	Mode          config.Mode       `json:"mode"`
	SafetyMode    config.SafetyMode `json:"safety_mode"`
	Decision      api.Decision      `json:"decision"`
	Confidence    Confidence        `json:"confidence"`
	Summary       Summary           `json:"summary"`
	// Impact is nil if no checker gave an answer. If only some did, it holds theirs, and the first blocker says what failed.
	Impact      *Impact   `json:"impact"`
	Blockers    []Blocker `json:"blockers"`
	NextActions []Action  `json:"next_actions"`
	// FixPlan is nil unless the decision is RevisePatch.
	FixPlan   *FixPlan  `json:"fix_plan"`
	Evidence  Evidence  `json:"evidence"`
	Execution Execution `json:"execution"`
	Audit     Audit     `json:"audit"`
}

// JSON returns the compact text of the report, which is what the size limit measures.
func (r *Report) JSON() []byte { return text.CompactJSON(r) }

// Confidence is a heuristic measure of how far the decision can be trusted.
type Confidence struct {
	Score     int      `json:"score"`
	Level     string   `json:"level"`
	Rationale []string `json:"rationale"`
	// Factors each start with an id, as in "lsp_fallback: ...".
	Factors []string `json:"factors"`
}

// Summary gives the decision in words. Its counts are true totals, whatever is listed.
type Summary struct {
	Title        string `json:"title"`
	Detail       string `json:"detail"`
	BlockerCount int    `json:"blocker_count"`
	// WarningCount is the number of introduced findings whose severity is warning.
	WarningCount int `json:"warning_count"`
}

// Impact is what a patch introduces and fixes. The lists may be cut; the counts are true totals.
type Impact struct {
	ProposalID        *string           `json:"proposal_id"`
	Scope             api.Scope         `json:"scope"`
	FilesChecked      int               `json:"files_checked"`
	Introduced        []Finding         `json:"introduced"`
	Fixed             []Finding         `json:"fixed"`
	IntroducedCount   int               `json:"introduced_count"`
	FixedCount        int               `json:"fixed_count"`
	NotChecked        []Gap             `json:"not_checked"`
	NotCheckedCount   int               `json:"not_checked_count"`
	Checkers          []Checker         `json:"checkers"`
	SuppressionsAdded []api.Suppression `json:"suppressions_added"`
	Repairs           []string          `json:"repairs"`
	// NormalizedPatch is whole and unaltered, or nil.
	NormalizedPatch *string `json:"normalized_patch"`
	// SafeFixPreviews has the fixes of a report that has no FixPlan to hold them.
	SafeFixPreviews []Preview `json:"safe_fix_previews,omitempty"`
}

// Finding is a finding as a report lists it.
type Finding struct {
	finding.Finding
	// Blocking says that it counts towards the decision, which a fixed finding never does.
	Blocking bool `json:"blocking"`
	// SourceLine is the line on which it starts, redacted and cut, or "" if that is not known.
	SourceLine string `json:"source_line"`
}

// Gap is a changed file that no checker covered or, with a nil File, a checker that should have run and did not.
type Gap struct {
	File   *string `json:"file"`
	Reason string  `json:"reason"`
}

// Checker is a tool that gave an answer.
type Checker struct {
	Name    finding.Source `json:"name"`
	Version string         `json:"version"`
}

// Blocker is one reason not to apply a patch: a failure, or the blocking findings of one kind, code and file.
type Blocker struct {
	ID       string   `json:"id"`
	Kind     api.Kind `json:"kind"`
	Severity string   `json:"severity"`
	Title    string   `json:"title"`
	Details  string   `json:"details"`
	Files    []string `json:"files"`
	// RelatedDiagnosticIDs names only findings that the report lists. Count is the true total.
	RelatedDiagnosticIDs []string `json:"related_diagnostic_ids"`
	FirstEvidence        string   `json:"first_evidence"`
	Count                int      `json:"count"`
	Fixability           string   `json:"fixability"`
}

// Action is a step that follows from the decision.
type Action struct {
	ID            string `json:"id"`
	Kind          string `json:"kind"`
	Priority      int    `json:"priority"`
	Title         string `json:"title"`
	Details       string `json:"details"`
	SafeToRun     bool   `json:"safe_to_run"`
	RequiresHuman bool   `json:"requires_human"`
	// Command is nil unless there is one to run.
	Command           []string `json:"command"`
	RelatedBlockerIDs []string `json:"related_blocker_ids"`
	ExpectedResult    string   `json:"expected_result"`
}

// FixPlan says how to revise a patch.
type FixPlan struct {
	Strategy          string    `json:"strategy"`
	Steps             []string  `json:"steps"`
	TargetFiles       []string  `json:"target_files"`
	SafeFixPreviews   []Preview `json:"safe_fix_previews"`
	RelatedBlockerIDs []string  `json:"related_blocker_ids"`
	RerunHint         string    `json:"rerun_hint"`
}

// Preview is a checker's own repair, as a whole and unaltered diff that applies on top of the patch.
type Preview struct {
	Tool                finding.Source `json:"tool"`
	Description         string         `json:"description"`
	Files               []string       `json:"files"`
	DiffPreview         string         `json:"diff_preview"`
	IsSafe              bool           `json:"is_safe"`
	RequiresHumanReview bool           `json:"requires_human_review"`
}

// Evidence is what the decision rests on. Its diagnostic counts are of introduced findings.
type Evidence struct {
	DiagnosticCount         int `json:"diagnostic_count"`
	TotalDiagnosticCount    int `json:"total_diagnostic_count"`
	ReturnedDiagnosticCount int `json:"returned_diagnostic_count"`
	// DiagnosticsTruncated says that some introduced or fixed finding is missing from the report, or is not whole.
	DiagnosticsTruncated   bool             `json:"diagnostics_truncated"`
	GroupedDiagnosticCount int              `json:"grouped_diagnostic_count"`
	CompressedGroups       []Group          `json:"compressed_groups"`
	CommandOutcomes        []CommandOutcome `json:"command_outcomes"`
	ToolAvailability       map[string]bool  `json:"tool_availability"`
	RequiredChecks         []RequiredCheck  `json:"required_checks"`
	RiskScore              Risk             `json:"risk_score"`
	OutputTruncated        bool             `json:"output_truncated"`
	TimedOut               bool             `json:"timed_out"`
	RealWorkspaceModified  bool             `json:"real_workspace_modified"`
	ShadowWorkspaceUsed    bool             `json:"shadow_workspace_used"`
}

// Group counts the repeats, in one file, of an introduced finding that does not block.
type Group struct {
	Source   finding.Source   `json:"source"`
	Code     string           `json:"code"`
	Message  string           `json:"message"`
	File     string           `json:"file"`
	Severity finding.Severity `json:"severity"`
	Count    int              `json:"count"`
}

// CommandOutcome is how a tool's run ended.
type CommandOutcome struct {
	Command         string `json:"command"`
	ExitCode        int    `json:"exit_code"`
	TimedOut        bool   `json:"timed_out"`
	StdoutTruncated bool   `json:"stdout_truncated"`
	StderrTruncated bool   `json:"stderr_truncated"`
}

// Risk is a heuristic measure of the harm that applying the patch could do.
type Risk struct {
	Score   int      `json:"score"`
	Level   string   `json:"level"`
	Factors []string `json:"factors"`
}

// Execution describes the work that a validation did.
type Execution struct {
	DurationMS int64 `json:"duration_ms"`
	// ShadowWorkspacePath is always nil: the mirror is private.
	ShadowWorkspacePath      *string         `json:"shadow_workspace_path"`
	ShadowWorkspacePreserved bool            `json:"shadow_workspace_preserved"`
	Commands                 []Command       `json:"commands"`
	ToolAvailability         map[string]bool `json:"tool_availability"`
	TimedOut                 bool            `json:"timed_out"`
	OutputTruncated          bool            `json:"output_truncated"`
}

// Command is one run of a tool. The previews are empty unless it failed.
type Command struct {
	CommandOutcome

	Args          []string `json:"args"`
	Cwd           string   `json:"cwd"`
	DurationMS    int64    `json:"duration_ms"`
	StdoutPreview string   `json:"stdout_preview"`
	StderrPreview string   `json:"stderr_preview"`
}

// Audit records what was allowed, refused and hidden. EventCount is the true total of the three lists.
type Audit struct {
	EventCount             int      `json:"event_count"`
	PermissionDecisions    []string `json:"permission_decisions"`
	DeniedPaths            []string `json:"denied_paths"`
	ResourceLimitDecisions []string `json:"resource_limit_decisions"`
	// RedactionsApplied counts the secrets found in the facts behind the report, listed or not.
	RedactionsApplied int `json:"redactions_applied"`
}

// RequiredCheck says whether a tool had to run, whether it finished, and why.
type RequiredCheck struct {
	Tool      string `json:"tool"`
	Required  bool   `json:"required"`
	Completed bool   `json:"completed"`
	Reason    string `json:"reason"`
}
