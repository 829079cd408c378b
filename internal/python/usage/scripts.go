package usage

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"shadowlens/internal/base/ini"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/tomlfile"
)

// scriptKind is a place where projects call their tools.
type scriptKind struct {
	place place
	read  func(content string) []command
}

// scriptKinds returns them with the nearest to what CI does first.
func scriptKinds() []scriptKind {
	return []scriptKind{
		{place{".github/workflows", workflow}, workflowCommands},
		{place{".", gitlabName}, gitlabCommands},
		{place{".", toxName}, toxCommands},
		{place{".", manifestName}, taskCommands},
		{place{".", noxName}, noxCommands},
		{place{"scripts", scriptName}, commandsIn},
		{place{".", recipesName}, commandsIn},
	}
}

// ScriptPlaces returns globs that match at least the files that Calls reads and that are not Python.
func ScriptPlaces() []string {
	return []string{".github/workflows/*", ".*.y*ml", "tox.*", "scripts/*", "*[Mm]akefile", "*[Jj]ustfile"}
}

var (
	gitlabName   = regexp.MustCompile(`^\.gitlab-ci\.yml$`)
	toxName      = regexp.MustCompile(`^tox\.ini$`)
	manifestName = regexp.MustCompile(`^(?:pyproject|tox)\.toml$`)
	noxName      = regexp.MustCompile(`^noxfile\.py$`)
	scriptName   = regexp.MustCompile(`(?:check|lint|typ|mypy|pyrefly|test|ci)[\w-]*(?:\.sh)?$`)
	recipesName  = regexp.MustCompile(`^(?:(?:GNU)?[Mm]akefile|\.?[Jj]ustfile)$`)
)

// workflowCommands leaves out the steps that run in another directory, and those that may fail.
func workflowCommands(content string) (commands []command) {
	type location struct {
		Dir string `yaml:"working-directory"`
	}
	var file struct {
		Defaults struct{ Run location }
		Jobs     map[string]struct {
			Defaults struct{ Run location }
			Steps    []struct {
				Place   location `yaml:",inline"`
				Run     string
				MayFail string `yaml:"continue-on-error"`
			}
		}
	}
	_ = yaml.Unmarshal([]byte(content), &file) // what has the expected form will do
	for _, name := range slices.Sorted(maps.Keys(file.Jobs)) {
		job := file.Jobs[name]
		for _, step := range job.Steps {
			dir := step.Place.Dir + job.Defaults.Run.Dir + file.Defaults.Run.Dir
			if strings.Trim(dir, "./") == "" && step.MayFail != "true" {
				commands = append(commands, commandsIn(step.Run)...)
			}
		}
	}
	return commands
}

func gitlabCommands(content string) (commands []command) {
	var jobs map[string]any
	_ = yaml.Unmarshal([]byte(content), &jobs) // a file that does not parse has no jobs
	for _, name := range slices.Sorted(maps.Keys(jobs)) {
		job, _ := jobs[name].(map[string]any)
		commands = append(commands, commandsIn(strings.Join(lists.Strings(job["script"]), "\n"))...)
	}
	return commands
}

// toxCondition matches the start of a line that holds for some environments, as "typing: mypy src" does.
var toxCondition = regexp.MustCompile(`(?m)^[\w,!{}-]+: `)

func toxCommands(content string) (commands []command) {
	for _, section := range ini.Parse(content) {
		for _, setting := range section.Settings {
			if setting.Key == "commands" {
				commands = append(commands, commandsIn(toxCondition.ReplaceAllString(setting.Value, ""))...)
			}
		}
	}
	return commands
}

// taskCommands reads the tasks of tox, hatch, pdm, poe, pixi, rye and taskipy.
func taskCommands(content string) []command {
	file := tomlfile.Parse(content) // a file that does not parse has no tasks
	delete(file, "project")         // its scripts are entry points
	return tasksIn(file, false)
}

func tasksIn(table map[string]any, isTask bool) (commands []command) {
	for _, key := range slices.Sorted(maps.Keys(table)) {
		switch value := table[key].(type) {
		case map[string]any:
			commands = append(commands, tasksIn(value, isTask || key == "scripts" || key == "tasks")...)
		default:
			if key == "commands" {
				commands = append(commands, wordListCommands(value)...)
			} else if isTask && !slices.Contains([]string{"help", "sequence", "composite", "deps", "depends-on"}, key) {
				commands = append(commands, commandsIn(strings.Join(lists.Strings(value), "\n"))...)
			}
		}
	}
	return commands
}

// wordListCommands reads tox's commands in TOML, each of which is a list of words.
func wordListCommands(value any) (commands []command) {
	items, _ := value.([]any)
	for _, words := range items {
		commands = append(commands, commandsIn(strings.Join(lists.Strings(words), " "))...)
	}
	return commands
}

var noxCall = regexp.MustCompile(`\.run\(((?:\s*(?:"[^"\n]*"|'[^'\n]*'),?)+)`)

// noxCommands reads the literal words with which a call of session.run starts.
func noxCommands(content string) (commands []command) {
	for _, call := range noxCall.FindAllStringSubmatch(content, -1) {
		commands = append(commands, commandsIn(strings.Join(quoted.FindAllString(call[1], -1), " "))...)
	}
	return commands
}
