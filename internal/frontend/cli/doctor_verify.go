package cli

import (
	"context"
	"strings"

	"shadowlens/internal/api"
	"shadowlens/internal/frontend/cli/format"
	"shadowlens/internal/verify"
)

// diagnoseVerify lists the commands that verify would run. Checks work without them, so nothing here is a fault.
func (a *app) diagnoseVerify(ctx context.Context, root string, caller api.Caller) format.Diagnosis {
	const subject = "verify"
	request := verify.Request{Dir: root, Base: caller.Dir.OS()}
	run, err := verify.Preview(ctx, request, verify.Options{Environ: a.Environ, Language: a.Language})
	if err != nil {
		return format.Warning.Row(subject, err.Error())
	}
	var lines []string
	for _, profile := range run.Profiles {
		for _, command := range profile.Commands {
			lines = append(lines, command.Text+"  ("+profile.Name+")")
		}
	}
	health := format.Healthy
	switch {
	case len(lines) == 0:
		health = format.Neutral
		lines = []string{"has nothing to run"}
	case len(run.Notes) > 0:
		health = format.Warning
	}
	return health.Row(subject, strings.Join(append(lines, run.Notes...), "\n"))
}
