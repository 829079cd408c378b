package patch

import (
	"regexp"
	"strings"
)

// refusal is a kind of line that stops a parse.
type refusal struct {
	line   *regexp.Regexp
	reason string
}

var binaryLine = regexp.MustCompile(`^(GIT binary patch|(Binary f|F)iles .+ differ|Binary file .+ has changed|Cannot display: .*)$`)

// unsupported lists what may stand between the sections of a diff and carry a change that cannot be applied.
var unsupported = []refusal{
	{
		regexp.MustCompile(`^\s*\*\*\* (Begin Patch|(Add|Update|Delete) File:)`),
		"a Codex envelope starts with `" + beginPatch + "`, and cannot follow another format; " + oneFormat,
	},
	{searchMarker, "search/replace blocks cannot follow another format; " + oneFormat},
	{regexp.MustCompile(`^(diff --(cc|combined) |@@@ )`), "combined diffs of a merge are not supported; compare with one parent"},
	{binaryLine, "binary patches are not supported; " + leaveItOut},
	{regexp.MustCompile(`^Submodule .+ [0-9a-f]+\.\.\.?[0-9a-f]+`), "submodules are not supported; " + leaveItOut},
}

const leaveItOut = "leave this file out of the patch"

// unsupportedBecause returns why a line outside any hunk stops the parse, or "".
func unsupportedBecause(line string) string { return firstRefusal(line, unsupported) }

func firstRefusal(line string, lists ...[]refusal) string {
	line = strings.TrimRight(line, " \t")
	for _, list := range lists {
		for _, r := range list {
			if r.line.MatchString(line) {
				return r.reason
			}
		}
	}
	return ""
}
