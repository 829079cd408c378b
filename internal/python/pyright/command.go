package pyright

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"go.lsp.dev/protocol"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/proc"
	"shadowlens/internal/base/text"
	"shadowlens/internal/check"
	"shadowlens/internal/check/lspdriver"
	"shadowlens/internal/finding"
)

// target is a directory that holds a pyrightconfig.json, with what pyright needs to check it.
type target struct {
	root fspath.Abs
	// interpreter is the program that pyright asks for the import paths.
	interpreter fspath.Abs
	// tempDir is a private directory for pyright's own files.
	tempDir fspath.Abs
}

// apply makes a command run on the target, with more arguments.
func (t target) apply(command proc.Command, args ...string) proc.Command {
	command.Args = append(command.Args, args...)
	command.Dir = t.tempDir.OS()
	// The command line words its messages in the locale's language, and they must read like the server's.
	command.Env = append(command.Env, "TMPDIR="+t.tempDir.OS(), "LC_ALL=C")
	return command
}

// commandOutput is what "pyright --outputjson" prints.
type commandOutput struct {
	Diagnostics []struct {
		File     string `json:"file"`
		Severity string `json:"severity"`
		Message  string `json:"message"`
		Rule     string `json:"rule"`
		Range    struct {
			Start, End struct{ Line, Character uint32 }
		} `json:"range"`
	} `json:"generalDiagnostics"`
	Summary *struct {
		Files int `json:"filesAnalyzed"`
	} `json:"summary"`
}

// runCommandLine checks a whole project of that many source files, and returns the diagnostics by file.
func runCommandLine(
	ctx context.Context, command proc.Command, t target, files int, timeout time.Duration,
) (map[string][]lspdriver.Diagnostic, proc.Record, error) {
	command = t.apply(command,
		"--outputjson", "--project", t.root.Child("pyrightconfig.json").OS(), "--pythonpath", t.interpreter.OS())
	result, err := proc.Run(ctx, command, timeout)
	if err != nil {
		return nil, result.Failure(), err
	}
	output, err := readOutput(result, files)
	if err != nil {
		return nil, result.Failure(), err
	}

	byFile := map[string][]lspdriver.Diagnostic{}
	for _, d := range output.Diagnostics {
		severity := finding.Severity(d.Severity)
		if d.Severity == "information" {
			severity = finding.Info
		}
		span := protocol.Range{Start: protocol.Position(d.Range.Start), End: protocol.Position(d.Range.End)}
		byFile[d.File] = append(byFile[d.File], lspdriver.Diagnostic{Severity: severity, Code: d.Rule, Message: d.Message, Range: span})
	}
	return byFile, result.Record, nil
}

// readOutput fails unless a run has checked at least that many source files.
func readOutput(result proc.Result, files int) (output commandOutput, err error) {
	name := result.Record.Command
	// Exit 0 and 1 mean that the check ran to its end, without and with errors.
	if code := result.Record.ExitCode; code != 0 && code != 1 {
		return output, fmt.Errorf("%s exited with status %d%s", name, code, reasonFrom(string(result.Stderr)))
	}
	if err := json.Unmarshal(fromFirstBrace(result.Stdout), &output); err != nil || output.Summary == nil {
		return output, fmt.Errorf("%s printed no complete report%s", name, reasonFrom(string(result.Stderr)))
	}
	if output.Summary.Files < files {
		return output, fmt.Errorf("%s found %d source files where %d were expected", name, output.Summary.Files, files)
	}
	return output, nil
}

// fromFirstBrace passes over the lines in front of the report. Basedpyright writes there that its baseline file is out of date.
func fromFirstBrace(output []byte) []byte {
	if bytes.HasPrefix(output, []byte("{")) {
		return output
	}
	return output[bytes.Index(output, []byte("\n{"))+1:]
}

// reasonFrom returns the last line of a process's error output, ready to follow a message.
func reasonFrom(stderr string) string {
	if line := text.LastLine(stderr); line != "" {
		return ": " + line
	}
	return ""
}

// run checks a whole view with the command line.
func (b *backend) run(ctx context.Context, caller check.Env, v *view) (check.ByFile, []proc.Record, error) {
	command, target, err := b.prepare(ctx, b.variant.commandLine(), v)
	if err != nil {
		return nil, nil, err
	}
	command.Args = append(command.Args, b.variant.Args...)
	diagnostics, record, err := runCommandLine(ctx, command, target, v.countTracked(), caller.Config.SubprocessTimeout())
	found := check.ByFile{}
	for mirrored, list := range diagnostics {
		path := fspath.FromOS(b.Mirror.Real(mirrored))
		found[path] = b.findings(v, path, list)
	}
	return found, []proc.Record{record}, err
}
