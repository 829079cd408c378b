package uv

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
)

var (
	wrongInterpreter = regexp.MustCompile("incompatible with the project's Python requirement: `([^`]*)`")
	versionBound     = regexp.MustCompile(`(>=|==|~=|>|<=|<) *(\d+)(?:\.(\d+))?(?:\.(\d+))?`)
)

// versionWanted reports whether uv refused the interpreter for its version, and gives one that it should accept.
func versionWanted(complaint string) (version string, refused bool) {
	requirement := wrongInterpreter.FindStringSubmatch(complaint)
	if requirement == nil {
		return "", false
	}
	// Uv prints the lower bound first, if there is one.
	bound := versionBound.FindStringSubmatch(requirement[1])
	if bound == nil {
		return "3.99.0", true // The requirement only excludes versions.
	}
	var numbers [3]int
	for i := range numbers {
		numbers[i], _ = strconv.Atoi(bound[i+2]) // A missing part is zero.
	}
	switch bound[1] {
	case ">":
		numbers[2]++
	case "<":
		numbers[1], numbers[2] = max(numbers[1]-1, 0), 0
	}
	return fmt.Sprintf("%d.%d.%d", numbers[0], numbers[1], numbers[2]), true
}

// versionShim runs an interpreter and changes the version in the description that uv has it print.
const versionShim = `#!/bin/sh
reply=$('%s' "$@") || exit
key='"python_full_version": "'
rest=${reply#*"$key"}
printf '%%s\n' "${reply%%%%"$key"*}${key}%s\"${rest#*\"}"
`

// writeVersionShim returns a script that passes python off as another version. A lock is the same whichever interpreter makes
// it, but uv demands one that the project supports, and often the only such interpreter is the workspace's own.
func writeVersionShim(scratch fspath.Abs, python, version string) (string, error) {
	path := scratch.Child("python3")
	script := fmt.Sprintf(versionShim, strings.ReplaceAll(python, "'", `'\''`), version)
	if err := osutil.WriteExecutable(path, []byte(script)); err != nil {
		return "", fmt.Errorf("writing an interpreter for uv: %w", err)
	}
	return path.OS(), nil
}
