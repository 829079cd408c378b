// Package usage reads how a project uses its tools: what its scripts, its CI and pre-commit run, and which versions it pins.
// It runs nothing, so it goes by what is evident in the text.
//
// It answers two questions about scripts. [Runs] asks whether a tool is used at all, so it accepts any line that looks like
// a call, in files of any syntax. [Calls] returns command lines that will be run again, so it takes only what it can parse.
package usage

import (
	"regexp"
	"slices"

	"shadowlens/internal/vfs"
)

// Mentions reports whether the project's scripts, CI, pre-commit or requirements name a tool.
func Mentions(workspace *vfs.Snapshot, tool string) bool {
	word := regexp.MustCompile(`\b` + regexp.QuoteMeta(tool) + `\b`)
	places := slices.Concat(commandPlaces(), requirementPlaces(), preCommitPlaces())
	for f := range filesWith(workspace, places, tool) {
		for line := range f.linesWith(tool) {
			if word.MatchString(line) {
				return true
			}
		}
	}
	return false
}

// Tool says how projects start a tool.
type Tool struct {
	// Command is its program, and any subcommand.
	Command []string
	// Hooks are its ids in pre-commit, and Action is its GitHub action.
	Hooks  []string
	Action string
	// HookArgs are those that its hook has unless the project sets others.
	HookArgs []string
}

// afterSubcommand returns the tool's own arguments, if the words that follow its program start with its subcommand.
func (t Tool) afterSubcommand(words []string) (args []string, ok bool) {
	subcommand := t.Command[1:]
	if len(words) < len(subcommand) || !slices.Equal(words[:len(subcommand)], subcommand) {
		return nil, false
	}
	return words[len(subcommand):], true
}
