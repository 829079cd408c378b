package pyright

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"go.lsp.dev/protocol"

	"shadowlens/internal/base/proc"
	"shadowlens/internal/finding"
)

// Project is a directory that holds a pyrightconfig.json, with what pyright needs to check it.
type Project struct {
	Root string
	// Interpreter is the program that pyright asks for the import paths.
	Interpreter string
	// TempDir is a private directory for pyright's own files.
	TempDir string
}

func (p Project) confine(command proc.Command, args ...string) proc.Command {
	command.Args = append(command.Args, args...)
	command.Dir = p.TempDir
	// The command line words its messages in the locale's language, and they must read like the server's.
	command.Env = append(command.Env, "TMPDIR="+p.TempDir, "LC_ALL=C")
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
	Summary *struct{} `json:"summary"`
}

// Run checks a whole project with the pyright command line, and returns the diagnostics by file.
func Run(ctx context.Context, command proc.Command, project Project, timeout time.Duration) (map[string][]Diagnostic, proc.Record, error) {
	command = project.confine(command,
		"--outputjson", "--project", filepath.Join(project.Root, "pyrightconfig.json"), "--pythonpath", project.Interpreter)
	result, err := proc.Run(ctx, command, timeout)
	if err != nil {
		return nil, result.Failure(), err
	}
	// Exit 0 and 1 mean that the check ran to its end, without and with errors.
	var output commandOutput
	if code := result.Record.ExitCode; code != 0 && code != 1 {
		return nil, result.Failure(), fmt.Errorf("pyright exited with status %d%s", code, lastWords(string(result.Stderr)))
	} else if err := json.Unmarshal(result.Stdout, &output); err != nil || output.Summary == nil {
		return nil, result.Failure(), fmt.Errorf("pyright printed no complete report%s", lastWords(string(result.Stderr)))
	}

	byFile := map[string][]Diagnostic{}
	for _, d := range output.Diagnostics {
		severity := finding.Severity(d.Severity)
		if d.Severity == "information" {
			severity = finding.Info
		}
		span := protocol.Range{Start: protocol.Position(d.Range.Start), End: protocol.Position(d.Range.End)}
		byFile[d.File] = append(byFile[d.File], Diagnostic{severity: severity, rule: d.Rule, message: d.Message, span: span})
	}
	return byFile, result.Record, nil
}

// lastWords returns the last line of a process's error output, ready to follow a message.
func lastWords(stderr string) string {
	stderr = strings.TrimSpace(stderr)
	if stderr == "" {
		return ""
	}
	return ": " + stderr[strings.LastIndexByte(stderr, '\n')+1:]
}
