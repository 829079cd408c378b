package usage

import (
	"regexp"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/vfs"
)

var (
	// argument matches a word of a shell's, or an item of a list in Python or TOML.
	argument   = regexp.MustCompile(`(?:"[^"]*"|'[^']*'|\$\([^)]*\)|[^\s,\[\]()"'])+`)
	commandEnd = regexp.MustCompile(`&&|;|\s\|`)
	// notCommand matches the start of a line that only names a tool.
	notCommand       = regexp.MustCompile(`\b(?:install|add|echo|name|description|help)\b[^;&|]*$`)
	optionOrVariable = regexp.MustCompile(`^(?:--?\w|[$*]|\{+ ?\.?\w)`)
	unquoter         = strings.NewReplacer(`"`, "", `'`, "")
)

// Run is one place where a project runs a tool.
type Run struct {
	// Args follow the tool's Command.
	Args []string
	// Covers reports whether the tool is given a file, or a directory that holds it.
	Covers func(fspath.Abs) bool
}

// Runs returns where pre-commit, the project's scripts and its CI run a tool.
func Runs(workspace *vfs.Snapshot, tool Tool) (runs []Run) {
	for _, h := range hooks(workspace, tops(workspace), tool) {
		runs = append(runs, Run{Args: h.arguments, Covers: h.covers})
	}
	for f := range filesWith(workspace, commandPlaces(), tool.Command[0]) {
		for _, line := range slices.AppendSeq(f.actionCommands(tool), f.linesWith(tool.Command[0])) {
			// One word may as well be a requirement or a setting. What follows it tells.
			if args, ok := tool.argumentsIn(line); ok && (len(tool.Command) > 1 || len(args) > 0 && f.isArgument(args[0])) {
				runs = append(runs, Run{Args: args, Covers: f.coverage(args)})
			}
		}
	}
	return runs
}

// actionCommands returns the command lines that a workflow's uses of the tool's action amount to.
func (f file) actionCommands(tool Tool) (lines []string) {
	for _, rest := range strings.Split(f.content, tool.Action+"@")[1:] {
		step, _, _ := strings.Cut(rest, "- ")
		line := tool.Command[0]
		for _, key := range []string{"args:", "options:", "src:"} {
			_, value, _ := strings.Cut(step, key)
			value, _, _ = strings.Cut(value, "\n")
			line += " " + unquoter.Replace(value)
		}
		lines = append(lines, line+" --check")
	}
	return lines
}

// argumentsIn returns the arguments with which a line runs the tool, if it does.
//
//	${PREFIX}ruff format --check src
//	session.run("ruff", "format", "src")
func (t Tool) argumentsIn(line string) (args []string, runs bool) {
	for from := 0; ; {
		start := strings.Index(line[from:], t.Command[0])
		if start < 0 {
			return nil, false
		}
		before := line[:from+start]
		from += start + len(t.Command[0])
		rest, isWord := afterProgram(line[from:])
		if !isWord || !startsWord(before) || notCommand.MatchString(before) {
			continue
		}
		words := argument.FindAllString(commandEnd.Split(rest, 2)[0], -1)
		if args, ok := t.afterSubcommand(lists.Map(words, unquoter.Replace)); ok {
			return args, true
		}
	}
}

func startsWord(before string) bool {
	return before == "" || strings.ContainsAny(before[len(before)-1:], " \t\"'/})@;&")
}

// afterProgram returns what follows a program's name, without a closing quote or a version as in `uvx ruff@0.9 format`.
func afterProgram(rest string) (args string, isWord bool) {
	if strings.HasPrefix(rest, "@") {
		_, args, _ = strings.Cut(rest, " ")
		return args, true
	}
	return strings.TrimLeft(rest, `"'`), rest == "" || strings.ContainsAny(rest[:1], " \t\r\n\"'")
}

func isComputed(arg string) bool { return strings.ContainsAny(arg, "${*`") }

func (f file) isArgument(word string) bool {
	return optionOrVariable.MatchString(word) || word != "" && osutil.Exists(f.top.Resolve(word))
}

// coverage limits a run to the paths that it names. One that names none, or computes some, may reach any file.
func (f file) coverage(args []string) func(fspath.Abs) bool {
	var named []fspath.Abs
	for i, arg := range args {
		isValue := i > 0 && (strings.HasSuffix(args[i-1], "exclude") || args[i-1] == "--config")
		if path := f.top.Resolve(arg); !isValue && osutil.Exists(path) {
			named = append(named, path)
		}
	}
	if len(named) == 0 || slices.ContainsFunc(args, isComputed) {
		named = []fspath.Abs{f.top}
	}
	return func(path fspath.Abs) bool {
		return slices.ContainsFunc(named, func(other fspath.Abs) bool { return other.Contains(path) })
	}
}
