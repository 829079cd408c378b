package verify

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/base/proc"
	"shadowlens/internal/config"
	"shadowlens/internal/suite"
	"shadowlens/internal/verify/replica"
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
	// replica is nil in the real tree.
	replica *replica.Replica
	logName string
	// writable and temporary are the directories of a confined shell.
	writable  []fspath.Abs
	temporary fspath.Abs
}

// run carries out one command. The error is for one that could not start, or was cancelled.
func (s shell) run(ctx context.Context, text string) (exit suite.Exit, err error) {
	log, err := createLog(s.runtimeDir, s.logName)
	if err != nil {
		return exit, fmt.Errorf("cannot create a log: %w", err)
	}
	scanner := testoutput.NewScanner(s.dir.OS())
	out := &output{log: log, room: maxLogBytes, scan: scanner.Line, redactor: s.plan.redactor, toReal: s.toReal}

	timed, cancel := context.WithTimeout(ctx, s.plan.settings.timeout)
	defer cancel()
	started := time.Now()
	sh := proc.Command{Path: "/bin/sh", Args: []string{"-c", launcher, "sh", text}, Dir: s.dir.OS(), Env: s.environ}
	s.restrict(&sh)
	exit.Code, err = proc.Stream(timed, sh, out)
	command := &exit.Report
	command.Duration = time.Since(started)
	command.Tail, command.Truncated = tail(out.close())
	command.Truncated = command.Truncated || out.flushed
	command.Log = log.Name()
	command.Lines = out.lines
	command.LogGap = out.gap()

	switch {
	case err != nil && ctx.Err() != nil:
		return exit, ctx.Err()
	case errors.Is(err, context.DeadlineExceeded):
		command.Ending = "killed (timeout)"
		exit.Code = -1
		exit.TimedOut = true
	case err != nil:
		return exit, err
	case exit.Code < 0:
		command.Ending = "killed"
	case exit.Code > 0:
		command.Ending = fmt.Sprintf("exit %d", exit.Code)
	default:
		command.Status = api.Passed
		return exit, nil
	}
	command.Status = api.Failed
	command.Failures = scanner.Failures()
	return exit, nil
}

// withInstalledTools ends PATH with the directory that `tools install` fills, so that a profile finds uv there as a check does.
func withInstalledTools(environ []string) []string {
	bin := filepath.Join(config.DataDir(environ), "bin")
	entries := filepath.SplitList(config.Lookup(environ, "PATH"))
	if len(entries) == 0 || !filepath.IsAbs(bin) || !osutil.IsDir(fspath.FromOS(bin)) {
		return environ
	}
	return append(slices.Clone(environ), "PATH="+strings.Join(append(entries, bin), string(filepath.ListSeparator)))
}

// runWith is run with another entry at the end of PYTHONPATH, and more variables.
func (s shell) runWith(ctx context.Context, text string, pythonPath fspath.Abs, environ ...string) (suite.Exit, error) {
	entries := append(filepath.SplitList(config.Lookup(s.environ, "PYTHONPATH")), pythonPath.OS())
	s.environ = slices.Concat(s.environ, environ, []string{"PYTHONPATH=" + strings.Join(entries, string(filepath.ListSeparator))})
	return s.run(ctx, text)
}

// toReal rewrites a replica's paths to the real ones.
func (s shell) toReal(text string) string {
	if s.replica == nil {
		return text
	}
	return s.replica.Real(text)
}

// clean redacts a text that a command has given, and makes its paths the real ones.
func (s shell) clean(text string) string { return s.plan.scrub(s.toReal(text)) }
