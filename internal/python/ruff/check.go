package ruff

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/base/proc"
	"shadowlens/internal/finding"
	"shadowlens/internal/python/notebook"
)

var (
	// quotedFile finds the files that one of ruff's complaints names; the last is the one at fault.
	quotedFile = regexp.MustCompile("(?m)(?:Failed to parse |`)(/[^`\n]*\\.toml)(?:`|$)")
	// machineFault tells a failure of the machine from a rejection of the settings. A missing file is a bad `extend`.
	machineFault = regexp.MustCompile(`\(os error (?:[13-9]|\d\d+)\)|Working directory does not exist`)
	skippedFile  = regexp.MustCompile(`(?m)^warning: Failed to lint .*$`)
)

// Job is one run of ruff in a mirror that holds a Config's files.
type Job struct {
	// Root is the mirror's copy of the workspace's root.
	Root fspath.Abs
	// Files are absolute paths in the mirror. Nil means the whole workspace.
	Files   []fspath.Abs
	Timeout time.Duration
	// Environ holds the caller's variables, by which ruff finds git's global ignore file.
	Environ []string
}

// Outcome is what one run of ruff has found. Its paths are relative to the root.
type Outcome struct {
	// Findings are in order of position.
	Findings []finding.Finding
	// Opened holds those of the job's files that ruff's settings and ignore files do not pass over.
	Opened []fspath.Rel
	// Record is zero if nothing was run. It is valid even after an error.
	Record proc.Record
}

// Check returns what `ruff check`, run in the root, says about the job's files. With an empty list of files nothing is run.
// The error is a *ConfigError if ruff rejects its configuration.
func Check(ctx context.Context, ruff Executable, job Job) (Outcome, error) {
	if job.Files != nil && len(job.Files) == 0 {
		return Outcome{}, nil
	}
	r, err := launch(ctx, ruff, job)
	if err != nil {
		return Outcome{Record: r.Record}, err
	}
	diagnostics, err := decode(r.Result, r.root.OS(), r.physicalRoot.OS())
	if err != nil {
		return Outcome{Record: r.Failure()}, err
	}
	outcome := Outcome{Record: r.Record}
	for _, printed := range r.opened {
		if file, wanted := r.relative(printed); wanted {
			outcome.Opened = append(outcome.Opened, file)
		}
	}
	if outcome.Findings, err = r.findings(diagnostics); err != nil {
		return Outcome{Record: r.Record}, err
	}
	return outcome, nil
}

// run is a finished `ruff check`.
type run struct {
	proc.Result
	// Ruff names files from its working directory, in which symlinks are resolved: that is physicalRoot.
	root, physicalRoot fspath.Abs
	// wanted is nil for the whole workspace.
	wanted map[fspath.Abs]bool
	// opened holds the files that ruff logged as it linted them.
	opened []string
}

func launch(ctx context.Context, ruff Executable, job Job) (r run, err error) {
	r.root = job.Root
	if r.physicalRoot, err = osutil.EvalSymlinks(r.root); err != nil {
		return r, fmt.Errorf("finding the mirror for ruff: %w", err)
	}
	// Only the log tells which files were linted: --show-files takes no account of lint.exclude.
	args := []string{"check", "--no-fix", "--no-fix-only", "--no-cache", "--output-format", "json", "--verbose"}
	command, err := ruff.In(ctx, r.root, job.Environ, args...)
	if err != nil {
		return r, err
	}
	if job.Files != nil {
		r.wanted = map[fspath.Abs]bool{}
		for _, file := range job.Files {
			if !r.root.Contains(file) {
				return r, fmt.Errorf("ruff cannot check %s: it is outside %s", file, r.root)
			}
			r.wanted[file] = true
		}
	}
	if job.Files != nil && !isBefore(ruff.Version, inlineSettingsSince) {
		command.Args = slices.Concat(command.Args, pruning(r.root, r.wanted))
		args = append(args, "--config", "extend-exclude=[...]")
	}
	r.Result, err = proc.Run(ctx, command, job.Timeout)
	r.opened, r.Stderr = splitLog(r.Stderr)
	r.Record.Args = args // The real globs would crowd the findings out of a report.
	if err != nil {
		r.Record = r.Failure()
		return r, fmt.Errorf("running ruff: %w", err)
	}
	return r, nil
}

// splitLog separates the files that ruff's log names as linted from what ruff would print without --verbose.
func splitLog(stderr []byte) (opened []string, rest []byte) {
	for line := range bytes.Lines(stderr) {
		_, entry, isLog := bytes.Cut(line, []byte("][DEBUG] "))
		if !isLog {
			rest = append(rest, line...)
		} else if path, ok := bytes.CutPrefix(entry, []byte("Checking: ")); ok {
			opened = append(opened, strings.TrimSuffix(string(path), "\n"))
		}
	}
	return opened, rest
}

// findings converts the diagnostics of the wanted files.
func (r run) findings(diagnostics []diagnostic) (findings []finding.Finding, err error) {
	notebooks := map[fspath.Rel]*notebook.Notebook{}
	for _, d := range diagnostics {
		file, wanted := r.relative(d.Filename)
		if !wanted {
			continue
		}
		if d.Cell > 0 {
			if notebooks[file] == nil {
				content, err := os.ReadFile(r.root.Join(file).OS())
				if err != nil {
					return nil, err
				}
				notebooks[file] = notebook.Parse(string(content))
			}
			d.Start = position(notebooks[file].Locate(d.Cell, notebook.Position(d.Start)))
			d.End = position(notebooks[file].Locate(d.Cell, notebook.Position(d.End)))
			d.Fix.Edits = nil // they are edits of Python, and the file is JSON
		}
		findings = append(findings, d.finding(file, isRewritten(r.root.Join(file))))
	}
	slices.SortStableFunc(findings, finding.ByPosition)
	return findings, nil
}

// relative restates a path that ruff printed, and says whether the job asked for it.
func (r run) relative(printed string) (file fspath.Rel, wanted bool) {
	file = fspath.Rel(r.physicalRoot.Display(fspath.FromOS(printed)))
	return file, r.wanted == nil || r.wanted[r.root.Join(file)]
}

// decode returns ruff's answer, provided that it looked at every file that it can read as text.
func decode(result proc.Result, root, physicalRoot string) ([]diagnostic, error) {
	stderr := string(result.Stderr)
	if _, complaint, failed := strings.Cut(stderr, "ruff failed\n"); failed && !machineFault.MatchString(complaint) {
		return nil, rejection(complaint, root, physicalRoot)
	}
	if code := result.Record.ExitCode; code != 0 && code != 1 {
		return nil, fmt.Errorf("ruff did not finish (exit status %d): %.300s", code, strings.TrimSpace(stderr))
	}
	for _, warning := range skippedFile.FindAllString(stderr, -1) {
		if !strings.HasSuffix(warning, "valid UTF-8") {
			return nil, fmt.Errorf("ruff did not finish: %s", strings.TrimPrefix(warning, "warning: "))
		}
	}
	var diagnostics []diagnostic
	if err := json.Unmarshal(result.Stdout, &diagnostics); err != nil {
		return nil, fmt.Errorf("reading ruff's output: %w", err)
	}
	return diagnostics, nil
}

// rejection turns ruff's chain of causes into one line. Where ruff names no file, the root stands for it.
func rejection(complaint, root, physicalRoot string) *ConfigError {
	file := root
	if named := quotedFile.FindAllStringSubmatch(complaint, -1); named != nil {
		file = strings.Replace(named[len(named)-1][1], physicalRoot, root, 1)
	}
	causes := strings.Split(complaint, "Cause: ")
	var lines []string
	for line := range strings.Lines(causes[len(causes)-1]) {
		if line = strings.TrimSpace(line); strings.Trim(line, "|^ ") != "" {
			lines = append(lines, line)
		}
	}
	return &ConfigError{File: file, Reason: strings.ReplaceAll(strings.Join(lines, "; "), physicalRoot+"/", "")}
}

func isRewritten(path fspath.Abs) bool {
	if !isSettings(path) {
		return false
	}
	data, err := osutil.ReadFile(path)
	return err == nil && bytes.HasPrefix(data, []byte(rewrittenMark))
}
