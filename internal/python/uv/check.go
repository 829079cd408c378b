package uv

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/base/proc"
	"shadowlens/internal/finding"
	"shadowlens/internal/toolchain"
)

// The codes of findings.
const (
	// CodeStale is a lock that no longer matches its project.
	CodeStale = "lock-stale"
	// CodeInvalid is a lock or a project that uv cannot read.
	CodeInvalid = "lock-invalid"
)

var (
	staleLock = regexp.MustCompile(`needs to be updated|No solution found|[Nn]etwork (?:connectivity is|was) disabled`)
	// badInput and machineFault sort uv's other errors. One that matches neither is taken for a failure of uv itself.
	badInput = regexp.MustCompile(`Failed to parse|malformed|Failed to generate package metadata|[Ww]orkspace member|` +
		`No .project. table|Python requirement|[Cc]onflicting|` + absentBackend)
	machineFault = regexp.MustCompile(`\(os error \d+\)|Failed to fetch`)
)

// Job is one check of a tree's locks.
type Job struct {
	Tree Tree
	// Changed limits the check to the locks that cover these files.
	Changed []fspath.Abs
	// Scratch is an empty private directory, the only place where anything is written.
	Scratch fspath.Abs
	Offline bool
	// Timeout bounds each run of uv.
	Timeout time.Duration
}

// Result is what uv says of a tree.
type Result struct {
	// Findings stand on the first line of a uv.lock. Their messages hold nothing that changes while the fault stays the same.
	Findings []finding.Finding
	// Skipped says why a lock was not judged, if one was not.
	Skipped string
	// Record is the last run of uv, or nil if there was none.
	Record *proc.Record
}

// Check runs `uv lock --check` on a copy of the metadata of each locked project. A tree without a lock has an empty Result.
func Check(ctx context.Context, tools *toolchain.Set, job Job) (Result, error) {
	c := checker{tools: tools, job: job}
	var skipped []string
	for _, dir := range lockedProjects(job.Tree.Read, job.Changed) {
		reason, err := c.checkProject(ctx, dir)
		if err != nil {
			return Result{Record: c.result.Record}, err
		}
		if reason != "" {
			skipped = append(skipped, reason)
		}
	}
	c.result.Skipped = strings.Join(skipped, "; ")
	return c.result, nil
}

// checker gathers the result of one Check.
type checker struct {
	tools  *toolchain.Set
	job    Job
	result Result
}

// checkProject adds the findings for the lock in dir, or says why it cannot be judged.
func (c *checker) checkProject(ctx context.Context, dir fspath.Abs) (skipped string, err error) {
	root := c.job.Tree.Root()
	if !root.Contains(dir) {
		return "the uv.lock lies above the workspace; validate from " + dir.OS() + " to check it", nil
	}
	prefix, _ := root.Rel(dir)
	lockFile := fspath.Rel(root.Display(dir.Child(lockName)))
	report := func(code, message string) {
		c.result.Findings = append(c.result.Findings, finding.Finding{
			Source: Name, Severity: finding.Warning, Code: code, Message: message, File: lockFile,
			Range: finding.Range{StartLine: 1, StartColumn: 1, EndLine: 1, EndColumn: 1},
		})
	}

	p, err := loadProject(c.job.Tree, dir)
	var syntax *syntaxError
	switch {
	case errors.As(err, &syntax):
		report(CodeInvalid, strings.TrimPrefix(syntax.Error(), root.OS()+"/"))
		return "", nil
	case errors.Is(err, fs.ErrNotExist):
		report(CodeInvalid, "uv.lock has no pyproject.toml beside it")
		return "", nil
	case err != nil:
		return "", err
	}
	if hazard := p.hazard(string(prefix)); hazard != "" {
		return hazard, nil
	}
	run, skipped, err := c.lock(ctx, p)
	if err != nil || skipped != "" || run.exitCode == 0 {
		return skipped, err
	}
	switch {
	case staleLock.MatchString(run.complaint):
		report(CodeStale, "uv.lock is out of date; run `uv lock` and include the result in the patch")
		for _, message := range p.drift() {
			report(CodeStale, message)
		}
	case strings.Contains(run.complaint, "unsupported schema version"):
		return string(lockFile) + " was written by a newer uv", nil
	case badInput.MatchString(run.complaint) && !machineFault.MatchString(run.complaint):
		report(CodeInvalid, invalidity(run.complaint))
	default:
		return "", fmt.Errorf("uv did not finish (exit status %d): %.300s", run.exitCode, run.complaint)
	}
	return "", nil
}

// The parts of a complaint that other edits can change: positions, quoted lines and the project's version.
var (
	sourceExcerpt  = regexp.MustCompile(`^(?:\d* *\||\^|cause: TOML parse error at)`)
	projectVersion = regexp.MustCompile(`==\S+ @ [a-z]+\+[^\x60]*`)
)

// invalidity makes one line of uv's complaint about its input.
func invalidity(complaint string) string {
	if strings.Contains(complaint, absentBackend) {
		return "uv cannot read the [project] table of pyproject.toml; check the syntax of its requirements and version"
	}
	complaint, _, _ = strings.Cut(complaint, "\nhint:")
	var parts []string
	for line := range strings.Lines(complaint) {
		if line = strings.TrimSpace(line); line != "" && !sourceExcerpt.MatchString(line) {
			parts = append(parts, strings.TrimPrefix(line, "cause: "))
		}
	}
	return "uv rejects the project: " + projectVersion.ReplaceAllString(strings.Join(parts, ": "), "")
}

// outcome is how one run of uv ended.
type outcome struct {
	exitCode int
	// complaint is the output from uv's error on, without the scratch directory's name.
	complaint string
}

// lock stages the project and runs uv on it.
func (c *checker) lock(ctx context.Context, p *lockedProject) (run outcome, skipped string, err error) {
	python, err := c.tools.Python(ctx)
	if missing := (*toolchain.MissingError)(nil); errors.As(err, &missing) {
		return outcome{}, "uv needs a python3 on PATH, outside the workspace, and there is none", nil
	} else if err != nil {
		return outcome{}, "", err
	}
	made, err := os.MkdirTemp(c.job.Scratch.OS(), "uv")
	if err != nil {
		return outcome{}, "", fmt.Errorf("making a directory for uv: %w", err)
	}
	scratch := osutil.RealPath(fspath.FromOS(made)) // as uv will quote it
	copied, err := p.stage(scratch)
	if err != nil {
		return outcome{}, "", err
	}
	run, err = c.run(ctx, scratch, copied, python)
	if version, mismatch := versionWanted(run.complaint); err == nil && mismatch {
		if python, err = writeVersionShim(scratch, python, version); err != nil {
			return outcome{}, "", err
		}
		run, err = c.run(ctx, scratch, copied, python)
		if _, mismatch = versionWanted(run.complaint); err == nil && mismatch {
			return outcome{}, "the python3 on PATH does not meet the project's requires-python, and uv insists that it does", nil
		}
	}
	return run, "", err
}

// run gives uv nothing of the workspace's to execute, and no place outside scratch to write. The flags outrank any setting.
func (c *checker) run(ctx context.Context, scratch, copied fspath.Abs, python string) (outcome, error) {
	args := []string{
		"lock", "--check", "--no-build", "--python", python, "--no-python-downloads", "--keyring-provider", "disabled",
		"--cache-dir", scratch.Child("cache").OS(), "--color", "never",
	}
	if c.job.Offline {
		args = append(args, "--offline")
	}
	command, err := c.tools.Command(ctx, Program, args...)
	if err != nil {
		return outcome{}, err
	}
	command.Dir = copied.OS()
	command.Env = slices.Concat(command.Env, []string{
		"HOME=" + scratch.Child("home").OS(), "TMPDIR=" + scratch.OS(), "UV_NO_WRAP=1",
		// Uv runs the interpreter of the project's environment if there is one.
		"UV_PROJECT_ENVIRONMENT=" + scratch.Child("no-environment").OS(),
	})
	result, err := proc.Run(ctx, command, c.job.Timeout)
	record := result.Record
	if err != nil || record.ExitCode != 0 {
		record = result.Failure()
	}
	c.result.Record = &record
	if err != nil {
		return outcome{}, fmt.Errorf("running uv: %w", err)
	}
	_, complaint, _ := strings.Cut("\n"+string(result.Stderr), "\nerror: ")
	return outcome{record.ExitCode, strings.ReplaceAll(complaint, copied.OS(), ".")}, nil
}
