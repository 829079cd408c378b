package agentconfig

import (
	"regexp"
	"strings"
)

const (
	// guard keeps a hook quiet for someone who has the committed files, but not the program.
	// Gemini CLI and Copilot CLI take a missing command for a refusal. It reads the same in sh, zsh and fish.
	guard     = "command -v " + Program + " >/dev/null || exit 0; "
	plainCall = Program + " hook"
	testsFlag = "--tests"
)

var (
	// hookCommand matches a command line that runs the hook, under any directory or wrapper and with any flags.
	// Its first group ends with the word "hook".
	hookCommand = regexp.MustCompile(`((?:^|[\s/"';&|(])` + Program + `["']?(?:\s+--log-level\s+\w+|\s+--\S+)*\s+hook)(?:$|[\s"';&|)])`)
	// callFromPath matches a command line that looks the program up on the PATH that it was given.
	callFromPath = regexp.MustCompile(`^(SHADOWLENS_\w+=\S*\s+)*` + Program + `\s`)
	// commandSeparator matches what joins two commands in a shell; the & of 2>&1 does not.
	commandSeparator = regexp.MustCompile(`[;|\n]|[^>]&[^>]`)
)

// isJoined reports whether a call of the hook shares its line with a command that does something else.
func isJoined(line string) bool {
	return commandSeparator.MatchString(strings.TrimSuffix(strings.TrimPrefix(line, guard), "|| true"))
}

// guarded puts the guard before a call that needs it.
func guarded(line string) string {
	if callFromPath.MatchString(line) && !isJoined(line) {
		return guard + line
	}
	return line
}

// withFlags gives the call in text the flag that the options ask for. It takes none away.
func withFlags(text string, options Options) string {
	call := hookCommand.FindStringSubmatchIndex(text)
	if !options.Tests || call == nil {
		return text
	}
	end := call[3]
	if rest, _, _ := strings.Cut(text[end:], "\n"); strings.Contains(rest, testsFlag) {
		return text
	}
	return text[:end] + " " + testsFlag + text[end:]
}
