// Package pyrefly checks types with the project's own pyrefly, in the projects that configure it.
package pyrefly

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"regexp"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/check"
	"shadowlens/internal/finding"
	"shadowlens/internal/python/batch"
	"shadowlens/internal/python/env"
)

// Name is the source of pyrefly's findings.
const Name finding.Source = "pyrefly"

var (
	progressLine = regexp.MustCompile(`(?m)^ INFO .*\n`)
	// badSettings matches the ends of a run for which the settings are to blame.
	badSettings = regexp.MustCompile(`Fatal configuration error|No (?:Python )?files matched|is matched by .project-excludes`)
	// coveredFile matches a line that is a path and nothing else, in the output of dump-config.
	coveredFile = regexp.MustCompile(`(?m)^ +(/.*)$`)

	valueFlag = regexp.MustCompile(`^(?:-[cjo]|--(?:config|output(?:-format)?|project-excludes|(?:search|site-package|typeshed)-path|` +
		`baseline|python-(?:version|platform|interpreter(?:-path)?)|error|warn|ignore|min-severity|color|threads))$`)
	keptFlag = regexp.MustCompile(`^--(?:project-excludes|python-version|python-platform|error|warn|ignore|min-severity)=`)
)

// New returns the checker.
func New(environments *env.Finder) check.Checker {
	return batch.New(batch.Tool{
		Name:            Name,
		ImportRootKeys:  []string{"search-path", "search_path"},
		DataKeys:        []string{"baseline"},
		EnvironmentKeys: []string{"python-interpreter-path", "python-interpreter", "python_interpreter"},
		Hooks:           []string{"pyrefly-check"},
		ValueFlag:       valueFlag,
		KeptFlag:        keptFlag,
		Check:           checkProject,
		WarnAbout: func(run *batch.Run, file string) []string {
			args := arguments(run, "check", "--warn", "unknown-name", file)
			if run.Settings != "" {
				args = append(args, "--config", run.Settings.OS())
			}
			return args
		},
	}, environments)
}

func arguments(run *batch.Run, args ...string) []string {
	if run.Python != "" {
		args = append(args, "--python-interpreter-path", run.Python.OS())
	}
	return append(args, run.Flags...)
}

func checkProject(ctx context.Context, run *batch.Run) (report batch.Report, err error) {
	result, err := run.Exec(ctx, append(arguments(run, "check", "--output-format", "json"), run.Paths...)...)
	if err != nil {
		return report, err
	}
	var output struct {
		Errors []diagnostic `json:"errors"`
	}
	if err := json.NewDecoder(bytes.NewReader(result.Stdout)).Decode(&output); err != nil || result.Record.ExitCode > 1 {
		complaint := strings.TrimSpace(progressLine.ReplaceAllString(string(result.Stderr), ""))
		reason := cmp.Or(strings.TrimPrefix(complaint, "ERROR "), "it printed no report")
		return report, run.Refusal(reason, badSettings.MatchString(complaint))
	}
	listing, err := run.Exec(ctx, append(arguments(run, "dump-config", "--max-files", "all"), run.Paths...)...)
	return batch.Report{
		Findings: lists.Map(output.Errors, diagnostic.finding),
		Checked:  lists.Map(coveredFile.FindAllStringSubmatch(string(listing.Stdout), -1), func(match []string) string { return match[1] }),
		Failed:   result.Record.ExitCode != 0,
	}, err
}

// diagnostic is an element of pyrefly's output.
type diagnostic struct {
	Path       fspath.Rel `json:"path"`
	Line       int        `json:"line"`
	Column     int        `json:"column"`
	StopLine   int        `json:"stop_line"`
	StopColumn int        `json:"stop_column"`
	Name       string     `json:"name"`
	// Message lacks the hints of the full description, which change with code far away.
	Message  string `json:"concise_description"`
	Severity string `json:"severity"`
}

func (d diagnostic) finding() finding.Finding {
	severities := map[string]finding.Severity{"ignore": finding.Info, "info": finding.Info, "warn": finding.Warning}
	f := finding.Finding{
		Severity: cmp.Or(severities[d.Severity], finding.Error),
		Code:     d.Name,
		Message:  d.Message,
		File:     d.Path,
		Range:    finding.Range{StartLine: d.Line, StartColumn: d.Column, EndLine: d.StopLine, EndColumn: d.StopColumn},
	}
	if d.Path.Ext() == ".ipynb" { // a position within a cell means nothing in the file
		f.Range = finding.FileStart()
	}
	return f
}
