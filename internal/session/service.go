package session

import (
	"context"

	"shadowlens/internal/report"
	"shadowlens/internal/validate"
)

// Service is all that a front end may ask of the session manager. Its methods are safe for concurrent use.
type Service interface {
	// Validate checks a patch. Bad input and failed checks are Results; the error is for
	// a cancelled context or an unreachable manager. progress may be nil, and must not block.
	Validate(ctx context.Context, req validate.Request, progress func(validate.Progress)) (*validate.Result, error)
	// Inspect describes a workspace without revealing its source.
	Inspect(ctx context.Context, target validate.Target) (*report.Inspection, error)
}
