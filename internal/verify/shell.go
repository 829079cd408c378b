package verify

import (
	"context"
	"errors"
	"fmt"
	"time"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/proc"
	"shadowlens/internal/verify/testoutput"
)

// launcher starts the command's shell. A background group that asks the terminal for input, as for a password,
// would be stopped until the timeout; with these signals ignored, its read fails at once.
const launcher = `trap '' TTIN TTOU; exec /bin/sh -c "$1" sh`

// A shell is the place where the commands of one run are carried out.
type shell struct {
	plan       *plan
	runtimeDir fspath.Abs
	dir        fspath.Abs
	environ    []string
	// toReal rewrites a replica's paths to the real ones.
	toReal func(string) string
}

// run carries out one command and records how it went. The error is for one that could not start, or was cancelled.
func (s shell) run(ctx context.Context, text, logName string, command *api.Command) error {
	log, err := createLog(s.runtimeDir, logName)
	if err != nil {
		return fmt.Errorf("cannot create a log: %w", err)
	}
	scanner := testoutput.NewScanner(s.dir.OS())
	out := &output{log: log, room: maxLogBytes, scan: scanner.Line, redactor: s.plan.redactor, toReal: s.toReal}

	timed, cancel := context.WithTimeout(ctx, s.plan.settings.timeout)
	defer cancel()
	started := time.Now()
	sh := proc.Command{Path: "/bin/sh", Args: []string{"-c", launcher, "sh", text}, Dir: s.dir.OS(), Env: s.environ}
	code, err := proc.Stream(timed, sh, out)
	command.Duration = time.Since(started)
	end := out.close()
	command.Log = log.Name()
	command.Lines = out.lines
	command.LogGap = out.gap()

	switch {
	case err != nil && ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, context.DeadlineExceeded):
		command.Ending = "killed (timeout)"
	case err != nil:
		return err
	case code < 0:
		command.Ending = "killed"
	case code > 0:
		command.Ending = fmt.Sprintf("exit %d", code)
	default:
		command.Status = api.Passed
		return nil
	}
	command.Status = api.Failed
	command.Tail, command.Truncated = tail(end)
	command.Truncated = command.Truncated || out.flushed
	for _, f := range scanner.Failures() {
		f.Test, f.File, f.Message = out.clean(f.Test), s.plan.scrub(f.File), out.clean(f.Message)
		command.Failures = append(command.Failures, f)
	}
	return nil
}
