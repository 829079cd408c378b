package usage

import (
	"iter"
	"regexp"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/vfs"
)

var (
	// launcher matches the words before a program that only start it, as in `uv run --frozen python -m mypy`.
	launcher = regexp.MustCompile(`^(?:(?:-|@|if|then|do|!|time|env|exec|\$\S+|\w+=\S*) )*` +
		`(?:(?:\S*/)?(?:(?:uv|poetry|pdm|hatch|pipenv|rye|pixi|conda|pipx) (?:-\S+ )*run|uvx)(?: -\S+(?: [^-\s]\S*)?)* )?` +
		`(?:(?:\S*python[\d.]*\}?|\$\S+)(?: -\w+)* -\w*m )?$`)
	// packageOption matches words that end with a launcher's option which names a package, as in `uvx --from mypy`.
	packageOption = regexp.MustCompile(`--(?:with|from|spec|group|extra) $`)
	// programWord captures the name in a word such as `@.venv/bin/mypy`, `${PREFIX}mypy` or `ty@latest`.
	programWord = regexp.MustCompile(`^[@-]?(?:\S*[/})])?([\w-]+)(?:@\S+)?$`)
	assignment  = regexp.MustCompile(`^\w+=[^$]*$`)
	placeholder = regexp.MustCompile("\\$[\\w({]|\\{[{a-zA-Z]|`")
)

// Call is a command line of the project's, read exactly enough to be run again. A Run is only evidence that there is one.
type Call struct {
	// Args follow the tool's Command, and Environ holds the variables that the line sets.
	Args, Environ []string
	// GetsFiles says that pre-commit adds the names of the files that match Include and none of Exclude.
	// Those are Python's regular expressions.
	GetsFiles bool
	Include   string
	Exclude   []string
}

// Calls yields the calls of a tool that start in a directory, for one kind of script at a time.
// The kind that is nearest to what CI does comes first.
func Calls(workspace *vfs.Snapshot, dir fspath.Abs, tool Tool) iter.Seq[[]Call] {
	return func(yield func([]Call) bool) {
		for _, kind := range scriptKinds() {
			var calls []Call
			for f := range filesBelow(workspace, []fspath.Abs{dir}, []place{kind.place}, tool.Command[0]) {
				for _, words := range kind.read(f.content) {
					if call, ok := tool.callIn(words); ok {
						calls = append(calls, call)
					}
				}
			}
			if !yield(calls) {
				return
			}
		}
		var calls []Call
		for _, h := range hooks(workspace, []fspath.Abs{dir}, tool) {
			if call, ok := h.call(tool); ok {
				calls = append(calls, call)
			}
		}
		yield(calls)
	}
}

// callIn reports false unless a command starts the tool.
func (t Tool) callIn(words command) (Call, bool) {
	for i, word := range words {
		if name := programWord.FindStringSubmatch(word); name == nil || name[1] != t.Command[0] {
			continue
		}
		before := strings.Join(append(slices.Clone(words[:i]), ""), " ")
		args, hasSubcommand := t.afterSubcommand(words[i+1:])
		if hasSubcommand && launcher.MatchString(before) && !packageOption.MatchString(before) {
			environ := lists.Filter(words[:i], assignment.MatchString)
			return Call{Args: args, Environ: environ}, true
		}
	}
	return Call{}, false
}

// Split tells a call's flags from its operands. A flag that takesValue matches is joined to its value by "=".
// A flag whose value only the script knows is left out. If that holds for an operand, all of them are.
func (c Call) Split(takesValue *regexp.Regexp) (flags, operands []string) {
	for words := c.Args; len(words) > 0; words = words[1:] {
		word := words[0]
		if takesValue.MatchString(word) && len(words) > 1 {
			words = words[1:]
			word += "=" + words[0]
		}
		switch {
		case !strings.HasPrefix(word, "-"):
			operands = append(operands, word)
		case word != "--" && !placeholder.MatchString(word):
			flags = append(flags, word)
		}
	}
	if slices.ContainsFunc(operands, placeholder.MatchString) {
		operands = nil
	}
	return flags, operands
}
