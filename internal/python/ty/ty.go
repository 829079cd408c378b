// Package ty checks types with the project's own ty, in the projects that configure it.
package ty

import (
	"cmp"
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/check"
	"shadowlens/internal/finding"
	"shadowlens/internal/python/batch"
	"shadowlens/internal/python/env"
)

// Name is the source of ty's findings.
const Name finding.Source = "ty"

// unreadableStatus is the highest exit status with a whole report: a file could not be read, and a finding says so.
const unreadableStatus = 2

var (
	logLine     = regexp.MustCompile(`(?m)^\d{4}-\d\d-\d\d [\d:.]+ .*\n`)
	checkedFile = regexp.MustCompile(`(?m) DEBUG Checking file '(.*)'$`)

	valueFlag = regexp.MustCompile(`^(?:-c|--(?:project|python|venv|typeshed|custom-typeshed-dir|extra-search-path|` +
		`(?:python|target)-version|(?:python-)?platform|error|warn|ignore|config(?:-file)?|output-format|exclude|color))$`)
	keptFlag = regexp.MustCompile(`^--(?:(?:python|target)-version|(?:python-)?platform|error|warn|ignore|exclude|` +
		`error-on-warning|(?:no-)?(?:force-exclude|respect-ignore-files))(?:=|$)`)
)

// New returns the checker.
func New(environments *env.Finder) check.Checker {
	return batch.New(batch.Tool{
		Name:            Name,
		ImportRootKeys:  []string{"environment.root", "environment.extra-paths", "src.root"},
		EnvironmentKeys: []string{"environment.python"},
		Hooks:           []string{"ty"},
		ValueFlag:       valueFlag,
		KeptFlag:        keptFlag,
		Check:           checkProject,
		WarnAbout: func(run *batch.Run, file string) []string {
			return arguments(run, "--warn", "unresolved-reference", file)
		},
	}, environments)
}

func arguments(run *batch.Run, more ...string) []string {
	args := []string{"check", "--color", "never"}
	if run.Python != "" {
		args = append(args, "--python", run.Python.OS())
	}
	return slices.Concat(args, run.Flags, more)
}

func checkProject(ctx context.Context, run *batch.Run) (report batch.Report, err error) {
	// GitLab's is the one format in JSON, and only the log tells which files were checked.
	result, err := run.Exec(ctx, append(arguments(run, "--output-format", "gitlab", "-vv"), run.Paths...)...)
	if err != nil {
		return report, err
	}
	stderr := logLine.ReplaceAllString(string(result.Stderr), "")
	if _, causes, failed := strings.Cut(stderr, "ty failed\n"); failed {
		return report, run.Refusal(firstCause(causes), true)
	}
	var diagnostics []diagnostic
	if err := json.Unmarshal(result.Stdout, &diagnostics); err != nil || result.Record.ExitCode > unreadableStatus {
		return report, run.Refusal(cmp.Or(crash(diagnostics), strings.TrimSpace(stderr), "it printed no report"), false)
	}
	return batch.Report{
		Findings: lists.Map(diagnostics, diagnostic.finding),
		Checked:  lists.Map(checkedFile.FindAllStringSubmatch(string(result.Stderr), -1), func(match []string) string { return match[1] }),
		Failed:   result.Record.ExitCode != 0,
	}, nil
}

// firstCause returns the head of ty's chain of causes, which the others repeat. That may be a report in JSON.
func firstCause(causes string) string {
	cause, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(causes), "Cause: "), "Cause: ")
	var diagnostics []diagnostic
	if json.Unmarshal([]byte(cause), &diagnostics) == nil && len(diagnostics) > 0 {
		return diagnostics[0].Description
	}
	return cause
}

// crash returns ty's account of its own panic, or "".
func crash(diagnostics []diagnostic) string {
	for _, d := range diagnostics {
		if d.Rule == "panic" {
			return d.Description
		}
	}
	return ""
}

// diagnostic is an element of ty's output. In a notebook, its position is the start of the file.
type diagnostic struct {
	Rule        string `json:"check_name"`
	Description string `json:"description"`
	Severity    string `json:"severity"`
	Location    struct {
		Path      fspath.Rel `json:"path"`
		Positions struct {
			Begin, End struct{ Line, Column int }
		} `json:"positions"`
	} `json:"location"`
}

func (d diagnostic) finding() finding.Finding {
	at := d.Location.Positions
	severities := map[string]finding.Severity{"info": finding.Info, "minor": finding.Warning}
	return finding.Finding{
		Severity: cmp.Or(severities[d.Severity], finding.Error),
		Code:     d.Rule,
		Message:  strings.TrimPrefix(d.Description, d.Rule+": "),
		File:     d.Location.Path,
		Range:    finding.Range{StartLine: at.Begin.Line, StartColumn: at.Begin.Column, EndLine: at.End.Line, EndColumn: at.End.Column},
	}
}
