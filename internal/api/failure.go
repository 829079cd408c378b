package api

import "fmt"

// FailureCode says why a validation ended without an answer.
type FailureCode string

// The failure codes.
const (
	// BadArgument is a request that is malformed, or that asks for something which is never done.
	BadArgument FailureCode = "bad_argument"
	// OverLimit is input that is larger than a setting allows.
	OverLimit FailureCode = "over_limit"
	// BadRoot is a directory that cannot be a workspace.
	BadRoot FailureCode = "bad_root"
	// UnsafePath is a path that a patch may not touch.
	UnsafePath FailureCode = "unsafe_path"
	// PatchRejected is a patch that cannot be read, or that does not fit the files.
	PatchRejected FailureCode = "patch_rejected"
	// BreaksConfig is a patch that fits, and leaves a configuration invalid.
	BreaksConfig FailureCode = "breaks_config"
	// InvalidConfig is a configuration that is at fault without the patch.
	InvalidConfig FailureCode = "invalid_config"
	// Unreadable is an input that could not be read.
	Unreadable FailureCode = "unreadable"
	// TimedOut is a check that passed its deadline.
	TimedOut FailureCode = "timed_out"
	// MissingTool is a checker that is not installed, or may not be run.
	MissingTool FailureCode = "missing_tool"
	// ToolFailed is a checker that started and gave no answer.
	ToolFailed FailureCode = "tool_failed"
	// InternalError is a fault in shadowlens, or in reaching its daemon.
	InternalError FailureCode = "internal_error"
)

// Failure is the error that ends a validation early.
type Failure struct {
	Code FailureCode `json:"code"`
	// Detail names the cause and the next step.
	Detail string   `json:"detail"`
	Files  []string `json:"files"`
	// Remedy is a command that cures the fault, if there is one.
	Remedy []string `json:"remedy"`
}

// Failf returns a failure with a formatted detail.
func Failf(code FailureCode, format string, args ...any) *Failure {
	return &Failure{Code: code, Detail: fmt.Sprintf(format, args...)}
}

// In names the files that are at fault, and returns the failure.
func (f *Failure) In(files ...string) *Failure {
	f.Files = files
	return f
}

func (f *Failure) Error() string { return f.Detail }

// Kind classifies the failure.
func (f *Failure) Kind() Kind {
	switch f.Code {
	case BadArgument, OverLimit:
		return KindRequest
	case BadRoot, UnsafePath:
		return KindSecurity
	case PatchRejected, BreaksConfig:
		return KindPatch
	case TimedOut:
		return KindTimeout
	case MissingTool, ToolFailed:
		return KindTooling
	default:
		return KindHumanReview
	}
}
