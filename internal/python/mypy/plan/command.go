package plan

import (
	"path"
	"regexp"
	"slices"
	"strings"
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
	// idleFlag matches those that decide no finding, and that would write, install, or leave the environment.
	idleFlag = regexp.MustCompile(`^(?:-v+|-n|--(?:verbose|install-types|non-interactive|cache-dir|junit-\w+|[\w-]+-report|pdb|` +
		`python-executable|num-workers))$`)
	// otherJobFlag matches those with which mypy checks none of the project.
	otherJobFlag = regexp.MustCompile(`^(?:-[Vhc]|--(?:version|help|command))$`)
	moduleFlag   = regexp.MustCompile(`^(?:-[pm]|--package|--module)$`)

	// launcher matches the words before a program that only start it, as in `uv run --frozen python -m mypy`.
	launcher = regexp.MustCompile(`^(?:(?:-|@|if|then|do|!|time|env|exec|\$\S+|\w+=\S*) )*` +
		`(?:(?:\S*/)?(?:(?:uv|poetry|pdm|hatch|pipenv|rye|pixi|conda|pipx) (?:-\S+ )*run|uvx)(?: -\S+(?: [^-\s]\S*)?)* )?` +
		`(?:(?:\S*python[\d.]*\}?|\$\S+)(?: -\w+)* -\w*m )?$`)
	program    = regexp.MustCompile(`^[@-]?(?:\S*[/})])?mypy$`)
	assignment = regexp.MustCompile(`^(?:MYPYPATH|DJANGO_SETTINGS_MODULE)=[^$]*$`)
)

// parseCommand reads the words of one command. It reports false unless they have mypy check something.
func parseCommand(words []string) (c command, ok bool) {
	for i, word := range words {
		if program.MatchString(word) && launcher.MatchString(strings.Join(append(slices.Clone(words[:i]), ""), " ")) {
			c, ok = parseArguments(words[i+1:])
			c.environ = slices.DeleteFunc(slices.Clone(words[:i]), func(word string) bool { return !assignment.MatchString(word) })
			if ok {
				break
			}
		}
	}
	return c, ok
}

// parseArguments leaves out a flag whose value only the script knows. If that holds for a target, it leaves out all of them.
func parseArguments(words []string) (c command, ok bool) {
	for len(words) > 0 {
		word := words[0]
		words = words[1:]
		if !strings.HasPrefix(word, "-") {
			c.targets = append(c.targets, word)
			continue
		}
		name, value, hasValue := strings.Cut(word, "=")
		if !hasValue && valueFlag.MatchString(name) && len(words) > 0 {
			value = words[0]
			words = words[1:]
			word = name + "=" + value
		}
		switch {
		case otherJobFlag.MatchString(name):
			return command{}, false
		case moduleFlag.MatchString(name):
			c.targets = append(c.targets, name, value)
		case name == "--" || idleFlag.MatchString(name) || isUnknown(word):
		case name == "--config-file" || name == "--config":
			c.settings = path.Clean(value)
		default:
			c.flags = append(c.flags, word)
		}
	}
	if slices.ContainsFunc(c.targets, isUnknown) {
		c.targets = nil
	}
	return c, true
}

var placeholder = regexp.MustCompile("\\$[\\w({]|\\{[{a-zA-Z]|`")

// isUnknown reports whether a word holds a variable or the output of another command.
func isUnknown(word string) bool { return placeholder.MatchString(word) }
