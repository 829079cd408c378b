package batch

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/base/proc"
	"shadowlens/internal/check"
	"shadowlens/internal/config"
	"shadowlens/internal/finding"
	"shadowlens/internal/python/owned"
	"shadowlens/internal/python/staged"
)

// Run is a tool's place of work on one side. Its paths are the mirror's.
type Run struct {
	// Dir is the working directory, and Settings is the file that configures it, or "".
	Dir, Settings fspath.Abs
	// Python, if set, is the interpreter that must be used in place of the one that the settings name.
	Python fspath.Abs
	// Flags and Paths are those that the project's script passes.
	Flags, Paths []string

	*attempt
	layout staged.Layout
}

// attempt is what the runs of one check share.
type attempt struct {
	job     *check.Job
	host    check.Host
	program *owned.Program
	records []proc.Record
}

// Report is what a tool says of a project. Its paths are as printed.
type Report struct {
	// Findings have the tool's own severities.
	Findings []finding.Finding
	Checked  []string
	// Failed says that the command's exit status would fail a build.
	Failed bool
}

// RefusalError says why a tool gave no report.
type RefusalError struct {
	Reason string
	// BlamesSettings tells a rejection of the settings from a crash.
	BlamesSettings bool

	file fspath.Abs
}

func (e *RefusalError) Error() string { return e.Reason }

// Exec runs the tool, confined. Only an end by a signal or by the clock is an error.
func (r *Run) Exec(ctx context.Context, args ...string) (proc.Result, error) {
	command, err := r.program.Command(r.host, args...)
	if err != nil {
		return proc.Result{}, err
	}
	command.Dir = r.Dir.OS()
	command.Env = slices.Concat(command.Env, r.layout.Environ, []string{"XDG_CONFIG_HOME=" + config.UserConfigDir(r.job.Environ).OS()})
	result, err := proc.Run(ctx, command, r.job.Config.SubprocessTimeout())
	if err == nil && result.Record.ExitCode < 0 {
		err = fmt.Errorf("a signal ended %s", result.Record.Command)
	}
	if err != nil {
		result.Record = result.Failure()
	}
	r.records = append(r.records, result.Record)
	return result, err
}

// Refusal makes an error of a tool's complaint. It leaves out the lines that only point at a column.
func (r *Run) Refusal(complaint string, blamesSettings bool) *RefusalError {
	var lines []string
	for line := range strings.Lines(r.layout.Real(complaint)) {
		if line = strings.TrimSpace(line); strings.Trim(line, "|^ ") != "" {
			lines = append(lines, strings.ReplaceAll(line, r.job.Root.OS()+"/", ""))
		}
	}
	reason := fmt.Sprintf("%.400s", strings.Join(lines, "; "))
	return &RefusalError{Reason: reason, BlamesSettings: blamesSettings, file: r.real(r.Settings.OS())}
}

// real returns the real path that the tool means by a printed one.
func (r *Run) real(printed string) fspath.Abs {
	return fspath.FromOS(r.layout.Real(r.Dir.Resolve(printed).OS()))
}

// failsOnWarnings reports whether a warning alone fails the command. That depends on the project's settings, on the user's,
// and on the tool's version. So where errors hide the answer, the tool is given a file with nothing but a warning.
func (r *Run) failsOnWarnings(ctx context.Context, tool *Tool, report Report) (bool, error) {
	has := func(severity finding.Severity) bool {
		return slices.ContainsFunc(report.Findings, func(f finding.Finding) bool { return f.Severity == severity })
	}
	if !has(finding.Error) || !has(finding.Warning) {
		return report.Failed, nil
	}
	probe := osutil.RealPath(r.host.Mirror.Beside("probe.py"))
	if err := os.WriteFile(probe.OS(), []byte("undefined_name\n"), 0o600); err != nil {
		return false, err
	}
	result, err := r.Exec(ctx, tool.WarnAbout(r, probe.OS())...)
	return result.Record.ExitCode != 0, err
}
