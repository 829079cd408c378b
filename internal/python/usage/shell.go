package usage

import (
	"regexp"
	"slices"
	"strings"
)

var (
	// definition matches a variable's first line in a shell script, a Makefile or a justfile.
	definition = regexp.MustCompile(`(?m)^[ \t]*(?:export +|readonly +)?(\w+) *[:?]?= *` +
		`(?:"([^"\n]*)"|'([^'\n]*)'|([^#\n]*))[ \t]*(?:#.*)?$`)
	variable = regexp.MustCompile(`\$(\w+)|\$\{(\w+)\}|\$\((\w+)\)|\{\{ *(\w+) *\}\}`)
	// passedOn matches the arguments of the script's own caller, with the default that tox or hatch may give them.
	passedOn = regexp.MustCompile(`"?\$(?:[@*]|\{[@*]\})"?|\{(?:pos)?args(?::([^{}]*))?\}|\{tox_?(?:inidir|root)\}/`)
	// token matches a comment, an operator, a redirection or a word.
	token  = regexp.MustCompile(`#.*|&&|\|\|?|;|\n|\d?>>? *\S+|(?:\$\{\{.*?\}\}|\$\(.*?\)|"[^"\n]*"|'[^'\n]*'|[^\s;|&>])+`)
	quoted = regexp.MustCompile(`"([^"]*)"|'([^']*)'`)
	// lineJoiner joins continued lines, and ends all others with LF.
	lineJoiner = strings.NewReplacer("\r\n", "\n", "\\\r\n", " ", "\\\n", " ")
)

// command holds the words of one command.
type command = []string

// commandsIn returns the commands of a script. Those after a change of directory belong to another project.
func commandsIn(script string) (commands []command) {
	script = expand(lineJoiner.Replace(script))
	script = passedOn.ReplaceAllString(script, "$1")
	var words []string
	hasMoved := false
	for _, t := range token.FindAllString(script+"\n", -1) {
		switch {
		case t[0] == '#' || strings.HasPrefix(strings.TrimLeft(t, "012"), ">"):
		case slices.Contains([]string{"&&", "||", "|", ";", "\n"}, t):
			if len(words) > 0 && !hasMoved {
				commands = append(commands, words)
			}
			hasMoved = t != "\n" && (hasMoved || len(words) > 0 && strings.TrimLeft(words[0], "@(") == "cd")
			words = nil
		default:
			words = append(words, quoted.ReplaceAllString(t, "$1$2"))
		}
	}
	return commands
}

// expand replaces the variables that a script sets by their first values, and takes out the lines that set them.
func expand(script string) string {
	values := map[string]string{}
	replace := func(text string) string {
		return variable.ReplaceAllStringFunc(text, func(use string) string {
			if value, isSet := values[strings.Trim(use, "${}() ")]; isSet {
				return value
			}
			return use
		})
	}
	return replace(definition.ReplaceAllStringFunc(script, func(line string) string {
		m := definition.FindStringSubmatch(line)
		if commandWithVariable.MatchString(line) {
			return line
		}
		if _, isSet := values[m[1]]; !isSet {
			values[m[1]] = strings.TrimSpace(replace(m[2] + m[3] + m[4]))
		}
		return ""
	}))
}

// commandWithVariable matches a line such as `MYPYPATH=src mypy app`, which is no definition.
var commandWithVariable = regexp.MustCompile(`^\s*\w+=[^\s"']* +[^#\s]`)
