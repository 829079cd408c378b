package testrun

import (
	"regexp"
	"strings"

	"shadowlens/internal/python/testrun/recorder"
	"shadowlens/internal/suite"
)

const (
	// shellWord has no operator, redirection or substitution of a command.
	shellWord = `(?:[^\s;&|<>()'"#\x60]|'[^']*'|"(?:[^"$\x60]|\$[^("])*")+`
	// launcher is all that may stand before the runner: variables, and a manager's `run` with its options.
	launcher = `^ *(?:\w+=(?:` + shellWord + `)? +)*` +
		`(?:(?:uv|poetry|pdm|pipenv|pixi|hatch) +run +(?:-` + shellWord + ` +(?:` + shellWord + ` +)??)*?)?`
	python = `(?:(?:` + shellWord + `/)?python[\d.]*|'[^']*/python[\d.]*')(?: +-[WX] *` + shellWord + `| +-[Bbu]+)*`
	rest   = `((?: +` + shellWord + `)*) *$`
)

var (
	pytestCommand   = regexp.MustCompile(`(` + launcher + `(?:` + python + ` +-m +pytest|(?:` + shellWord + `/)?py\.?test))` + rest)
	unittestCommand = regexp.MustCompile(`(` + launcher + python + `) +(?:-m +(unittest)|((?:` + shellWord + `/)?manage\.py +test))` + rest)
	ownPythonPath   = regexp.MustCompile(`(^| )PYTHONPATH=(?:` + shellWord + `)?`)
)

// runner is a recognized command.
type runner struct {
	language *Language
	// text is the command as it was given, and injected the same with the recorder.
	text, injected string
}

// Recognize implements suite.Language.
func (l *Language) Recognize(command string) suite.Runner {
	r := &runner{language: l, text: command}
	if match := pytestCommand.FindStringSubmatch(command); match != nil {
		r.injected = match[1] + " -p " + recorder.PytestPlugin + match[2]
	} else if match := unittestCommand.FindStringSubmatch(command); match != nil {
		r.injected = match[1] + " -m " + recorder.UnittestModule + " " + match[2] + match[3] + match[4]
	} else {
		return nil
	}
	// A command that sets its own path would lose the recorder's directory.
	r.injected = ownPythonPath.ReplaceAllString(r.injected, `$0:"$$PYTHONPATH"`)
	return r
}

// commandFor returns the text to run. The recorder cannot follow Django's workers, so it does without them.
func (r *runner) commandFor(request recorder.Request) string {
	if request.KeepGoing && strings.Contains(r.injected, " --parallel") && strings.Contains(r.injected, recorder.UnittestModule) {
		return r.injected + " --parallel=1"
	}
	return r.injected
}
