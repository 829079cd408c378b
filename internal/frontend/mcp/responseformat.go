package mcp

import (
	"cmp"

	"shadowlens/internal/api"
)

// The values of response_format.
const (
	formatFull    = "full"
	formatConcise = "concise"
)

// responseFormat is the argument response_format.
type responseFormat struct {
	asked string
	// conciseServer says that the server was started with Options.Concise.
	conciseServer bool
}

func (f *responseFormat) formatParameter(description string) parameter {
	return textParameter("response_format", &f.asked, description, formatFull, formatConcise)
}

func (f *responseFormat) checkFormat() error {
	if format := cmp.Or(f.asked, formatFull); format != formatFull && format != formatConcise {
		return api.Failf(api.BadArgument, "response_format is %.80q, and must be full or concise.", f.asked)
	}
	return nil
}

func (f *responseFormat) isConcise() bool {
	return f.asked == formatConcise || f.conciseServer && f.asked != formatFull
}
