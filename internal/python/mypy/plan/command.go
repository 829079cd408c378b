package plan

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"shadowlens/internal/python/usage"
)

// command is a call of mypy that a script makes.
type command struct {
	flags, targets []string
	// settings is the value of --config-file.
	settings string
	environ  []string
	// isHook says that pre-commit names the files, which it picks by include and exclude.
	isHook  bool
	include string
	exclude []string
}

var (
	// valueFlag matches the flags whose value may be the next word.
	valueFlag = regexp.MustCompile(`^(?:-[pmcnO]|--(?:package|module|command|config(?:-file)?|exclude|python-version|platform|` +
		`python-executable|follow-imports|always-(?:true|false)|(?:en|dis)able-error-code|enable-incomplete-feature|cache-dir|` +
		`custom-typeshed-dir|custom-typing-module|package-root|junit-xml|junit-format|output|num-workers|untyped-calls-exclude|` +
		`deprecated-calls-exclude|soft-error-limit|[\w-]+-report))$`)
	// droppedFlag matches those that decide no finding, and that would write, install, or leave the environment.
	droppedFlag = regexp.MustCompile(`^(?:-v+|-n|--(?:verbose|install-types|non-interactive|cache-dir|junit-\w+|[\w-]+-report|pdb|` +
		`python-executable|num-workers))$`)
	// otherJobFlag matches those with which mypy checks none of the project.
	otherJobFlag = regexp.MustCompile(`^(?:-[Vhc]|--(?:version|help|command))$`)
	moduleFlag   = regexp.MustCompile(`^(?:-[pm]|--package|--module)$`)
	keptVariable = regexp.MustCompile(`^(?:MYPYPATH|DJANGO_SETTINGS_MODULE)=`)
)

func tool() usage.Tool {
	return usage.Tool{
		Command:  []string{"mypy"},
		Hooks:    []string{"mypy"},
		HookArgs: []string{"--ignore-missing-imports", "--scripts-are-modules"},
	}
}

// commandOf reports false unless a call has mypy check something.
func commandOf(call usage.Call) (c command, ok bool) {
	var flags []string
	flags, c.targets = call.Split(valueFlag)
	for _, flag := range flags {
		switch name, value, _ := strings.Cut(flag, "="); {
		case otherJobFlag.MatchString(name):
			return command{}, false
		case moduleFlag.MatchString(name):
			c.targets = append(c.targets, name, value)
		case name == "--config-file" || name == "--config":
			c.settings = path.Clean(value)
		case !droppedFlag.MatchString(name):
			c.flags = append(c.flags, flag)
		}
	}
	c.environ = slices.DeleteFunc(call.Environ, func(variable string) bool { return !keptVariable.MatchString(variable) })
	if call.GetsFiles && len(c.targets) == 0 {
		c.isHook = true
		c.include = call.Include
		c.exclude = call.Exclude
	}
	return c, true
}
