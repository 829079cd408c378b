package main

import (
	"path/filepath"
	"regexp"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
	"go.yaml.in/yaml/v3"

	"shadowlens/internal/testenv"
)

// actionFile is the part of action.yml that runAction follows.
type actionFile struct {
	Inputs map[string]struct{ Default string }
	Runs   struct {
		Steps []struct {
			Run, Shell string
			Dir        string `yaml:"working-directory"`
			Env        map[string]string
		}
	}
}

// runAction is `action STATUS NAME=VALUE...`. It runs the last step of action.yml as GitHub's runner would, and expects that status.
// The values are those of the step's expressions. The step before it only installs Go.
func runAction(ts *testscript.TestScript, negated bool, args []string) {
	var action actionFile
	source := ts.Getenv("SOURCE")
	ts.Check(yaml.Unmarshal([]byte(ts.ReadFile(filepath.Join(source, "action.yml"))), &action))

	values := map[string]string{"github.event.before": "", "github.event.repository.default_branch": "main"}
	for input, declared := range action.Inputs {
		values["inputs."+input] = declared.Default
	}
	for _, arg := range args[1:] {
		key, value, _ := strings.Cut(arg, "=")
		values[key] = value
	}
	expand := func(text string) string {
		return regexp.MustCompile(`\$\{\{.*?\}\}`).ReplaceAllStringFunc(text, func(expression string) string {
			value, known := values[strings.Trim(expression, "${ }")]
			if !known {
				ts.Fatalf("%s has no value", expression)
			}
			return value
		})
	}

	step := action.Runs.Steps[len(action.Runs.Steps)-1]
	command := []string{args[0], "env", "GITHUB_ACTION_PATH=" + source, "RUNNER_TEMP=" + ts.Getenv("TMPDIR")}
	for key, value := range step.Env {
		command = append(command, key+"="+expand(value))
	}
	command = append(command, step.Shell, "-e", "-c", `cd "$0"; `+expand(step.Run), expand(step.Dir))
	testenv.ExpectStatus(ts, negated, command)
}
