package api

import (
	"slices"

	"shadowlens/internal/finding"
)

// Decision tells the agent what to do with its patch.
type Decision string

// The decisions.
const (
	ApplyPatch         Decision = "apply_patch"
	RevisePatch        Decision = "revise_patch"
	FixTooling         Decision = "fix_tooling"
	RequestHumanReview Decision = "request_human_review"
	RejectRequest      Decision = "reject_request"
)

// Kind classifies a reason not to apply a patch: a failure, or a blocking finding.
type Kind string

// The kinds.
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
	// KindFormat is that of a formatter's findings, which are only ever advice.
	KindFormat Kind = "format"
)

// Precedence is lowest for the kind that decides first. An unknown kind ranks as KindHumanReview.
func (k Kind) Precedence() int {
	order := []Kind{KindRequest, KindSecurity, KindPatch, KindTimeout, KindHumanReview, KindTooling, KindType, KindQuality, KindDependency}
	if rank := slices.Index(order, k); rank >= 0 {
		return rank
	}
	return KindHumanReview.Precedence()
}

// Decision returns what follows from a reason of this kind.
func (k Kind) Decision() Decision {
	switch k {
	case KindRequest, KindSecurity:
		return RejectRequest
	case KindPatch, KindType, KindQuality, KindDependency:
		return RevisePatch
	case KindTooling:
		return FixTooling
	default:
		return RequestHumanReview
	}
}

// Decision works out from the result's facts what to do with the patch.
func (r *Result) Decision() Decision {
	if failure := r.Unanswered(); failure != nil {
		return failure.Kind().Decision()
	}
	if r.Effect.Blocks() {
		return RevisePatch
	}
	return ApplyPatch
}

// Blocks reports whether the patch introduces a finding that counts towards the decision.
func (e *Effect) Blocks() bool { return slices.ContainsFunc(e.Introduced, finding.Finding.Blocks) }

// Unanswered returns why the result holds no answer, or nil if it holds one.
// It does not rely on Failure alone, so that no slip elsewhere can turn an unfinished check into a pass.
func (r *Result) Unanswered() *Failure {
	if r.Failure != nil {
		return r.Failure
	}
	for _, check := range r.Checks {
		if check.Unfinished() {
			return Failf(ToolFailed, "%s did not finish (%s). Run `shadowlens doctor`.", check.Tool, check.Reason)
		}
	}
	if r.Effect == nil {
		return Failf(InternalError, "Internal error: the validation ended with no result. Try again.")
	}
	return nil
}
