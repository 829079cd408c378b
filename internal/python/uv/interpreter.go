package uv

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/base/text"
	"shadowlens/internal/config"
)

var (
	wrongInterpreter = regexp.MustCompile("incompatible with the project's Python requirement: `([^`]*)`")
	versionBound     = regexp.MustCompile(`(>=|==|~=|>|<=|<) *(\d+)(?:\.(\d+))?(?:\.(\d+))?`)
)

// pinnedVersion matches the version in a request for a Python, such as 3.12, pypy@3.10 or cpython-3.12.4-linux-x86_64-gnu.
var pinnedVersion = regexp.MustCompile(`(?i)^(?:(?:c?python|cp|pypy|pp|graalpy|gp)[@-]?|==)?(\d)\.?(\d+)(?:\.(\d+))?(?:$|[a-z+-]|\.\*)`)

// A pin is a request for one Python. The zero value asks for none.
type pin struct {
	// origin names the file or the variable that holds the request.
	origin  string
	request string
}

// findPin returns the request that uv would follow.
func (p *lockedProject) findPin() pin {
	if request := config.Lookup(p.environ, "UV_PYTHON"); request != "" {
		return pin{"UV_PYTHON", request}
	}
	if p.isOn("UV_NO_CONFIG") {
		return pin{}
	}
	for _, name := range []string{pinName, pinsName} {
		content, _ := p.read(p.dir().Child(name))
		for line := range strings.Lines(content) {
			if request := strings.TrimSpace(line); request != "" && !strings.HasPrefix(request, "#") {
				return pin{p.name(p.dir().Child(name)), request}
			}
		}
	}
	return pin{}
}

// version returns the newest version that the pin allows, or "" if the pin is a path, a name or a range.
func (p pin) version() string {
	parts := pinnedVersion.FindStringSubmatch(p.request)
	if parts == nil {
		return ""
	}
	return parts[1] + "." + parts[2] + "." + cmp.Or(parts[3], "99")
}

// rulesOut reports whether the pin names a version, and this is not it.
func (p pin) rulesOut(version string) bool {
	parts := pinnedVersion.FindStringSubmatch(p.request)
	return parts != nil && (parts[3] != "" || !strings.HasPrefix(version, parts[1]+"."+parts[2]+"."))
}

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
		numbers[1] = max(numbers[1]-1, 0)
		numbers[2] = 0
	}
	return fmt.Sprintf("%d.%d.%d", numbers[0], numbers[1], numbers[2]), true
}

// versionShim runs an interpreter and changes the version in the description that uv has it print.
const versionShim = `#!/bin/sh
reply=$(%s "$@") || exit
key='"python_full_version": "'
rest=${reply#*"$key"}
printf '%%s\n' "${reply%%%%"$key"*}${key}%s\"${rest#*\"}"
`

// writeVersionShim returns a script that passes python off as another version. A lock is the same whichever interpreter makes
// it, but uv demands one that the project supports, and often the only such interpreter is the workspace's own.
func writeVersionShim(scratch fspath.Abs, python, version string) (string, error) {
	path := scratch.Child("python" + version) // Uv caches what an interpreter says under its path.
	script := fmt.Sprintf(versionShim, text.ShellQuote(python), version)
	if err := osutil.WriteExecutable(path, []byte(script)); err != nil {
		return "", fmt.Errorf("writing an interpreter for uv: %w", err)
	}
	return path.OS(), nil
}
