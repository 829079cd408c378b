package plan

import (
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v3"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/ini"
	"shadowlens/internal/vfs"
)

// scriptKind is a place where projects call mypy.
type scriptKind struct {
	dir  fspath.Rel
	name *regexp.Regexp
	read func(content string) []command
}

// scriptKinds returns them with the nearest to what CI does first.
func scriptKinds() []scriptKind {
	return []scriptKind{
		{".github/workflows", yamlName, workflowCommands},
		{".", gitlabName, gitlabCommands},
		{".", toxName, toxCommands},
		{".", manifestName, taskCommands},
		{".", noxName, noxCommands},
		{"scripts", scriptName, commandsIn},
		{".", recipesName, commandsIn},
		{".", preCommitName, hookCommands},
	}
}

// ScriptPlaces returns globs that match at least the files of scriptKinds which are not Python.
func ScriptPlaces() []string {
	return []string{".github/workflows/*", ".*.y*ml", "tox.*", "scripts/*", "*[Mm]akefile", "*[Jj]ustfile"}
}

var (
	yamlName      = regexp.MustCompile(`\.ya?ml$`)
	gitlabName    = regexp.MustCompile(`^\.gitlab-ci\.yml$`)
	toxName       = regexp.MustCompile(`^tox\.ini$`)
	manifestName  = regexp.MustCompile(`^(?:pyproject|tox)\.toml$`)
	noxName       = regexp.MustCompile(`^noxfile\.py$`)
	scriptName    = regexp.MustCompile(`(?:check|lint|typ|mypy|test|ci)[\w-]*(?:\.sh)?$`)
	recipesName   = regexp.MustCompile(`^(?:(?:GNU)?[Mm]akefile|\.?[Jj]ustfile)$`)
	preCommitName = regexp.MustCompile(`^\.pre-commit-config\.ya?ml$`)
)

// scripts yields the commands of each kind of script in a directory.
func scripts(workspace *vfs.Snapshot, dir fspath.Abs) iter.Seq[[]command] {
	return func(yield func([]command) bool) {
		for _, kind := range scriptKinds() {
			var commands []command
			for _, entry := range workspace.List(dir.Join(kind.dir)) {
				if entry.IsDir || !kind.name.MatchString(entry.Path.Base()) {
					continue
				}
				if content, _ := read(workspace, entry.Path); strings.Contains(content, "mypy") {
					commands = append(commands, kind.read(content)...)
				}
			}
			if !yield(commands) {
				return
			}
		}
	}
}

// workflowCommands leaves out the steps that run in another directory, and those that may fail.
func workflowCommands(content string) (commands []command) {
	type place struct {
		Dir string `yaml:"working-directory"`
	}
	var workflow struct {
		Defaults struct{ Run place }
		Jobs     map[string]struct {
			Defaults struct{ Run place }
			Steps    []struct {
				Place   place `yaml:",inline"`
				Run     string
				MayFail string `yaml:"continue-on-error"`
			}
		}
	}
	_ = yaml.Unmarshal([]byte(content), &workflow) // what has the expected form will do
	for _, name := range slices.Sorted(maps.Keys(workflow.Jobs)) {
		job := workflow.Jobs[name]
		for _, step := range job.Steps {
			dir := step.Place.Dir + job.Defaults.Run.Dir + workflow.Defaults.Run.Dir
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
		commands = append(commands, commandsIn(strings.Join(stringsOf(job["script"]), "\n"))...)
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
	var file map[string]any
	_ = toml.Unmarshal([]byte(content), &file) // a file that does not parse has no tasks
	delete(file, "project")                    // its scripts are entry points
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
				commands = append(commands, commandsIn(strings.Join(stringsOf(value), "\n"))...)
			}
		}
	}
	return commands
}

// wordListCommands reads tox's commands in TOML, each of which is a list of words.
func wordListCommands(value any) (commands []command) {
	lists, _ := value.([]any)
	for _, words := range lists {
		commands = append(commands, commandsIn(strings.Join(stringsOf(words), " "))...)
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

type hook struct {
	ID, Entry      string
	Args           []string
	Files, Exclude string
	PassFilenames  *bool `yaml:"pass_filenames"`
}

func hookCommands(content string) (commands []command) {
	var file struct {
		Exclude string
		Repos   []struct{ Hooks []hook }
	}
	_ = yaml.Unmarshal([]byte(content), &file) // what has the expected form will do
	for _, repo := range file.Repos {
		for _, h := range repo.Hooks {
			if c, ok := h.command(); ok {
				if len(c.targets) == 0 && (h.PassFilenames == nil || *h.PassFilenames) {
					c.isHook = true
					c.include = h.Files
					c.exclude = slices.DeleteFunc([]string{h.Exclude, file.Exclude}, func(pattern string) bool { return pattern == "" })
				}
				commands = append(commands, c)
			}
		}
	}
	return commands
}

func (h hook) command() (command, bool) {
	switch {
	case h.Entry != "":
		return parseCommand(append(strings.Fields(h.Entry), h.Args...))
	case h.ID != "mypy":
		return command{}, false
	case h.Args == nil:
		return parseArguments([]string{"--ignore-missing-imports", "--scripts-are-modules"}) // the defaults of mirrors-mypy
	}
	return parseArguments(h.Args)
}
