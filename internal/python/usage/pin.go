package usage

import (
	"regexp"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/vfs"
)

var releaseTag = regexp.MustCompile(`^v?(\d+(?:\.\d+)+)$`)

// Pin is one exact version that a project asks for.
type Pin struct {
	Version string
	File    fspath.Abs
}

// Pins returns the versions of a tool that the project's locks, requirements and pre-commit name, in that order.
func Pins(workspace *vfs.Snapshot, tool Tool) (pins []Pin) {
	name := tool.Command[0]
	required := regexp.MustCompile(`(?:^|[\s"'])` + regexp.QuoteMeta(name) + `(?:\[\w+\])? *(?:==|= *"=*) *(\d+\.\d+\.\d+)\b`)
	for f := range filesWith(workspace, requirementPlaces(), name) {
		if _, rest, isLocked := strings.Cut(f.content, "\nname = \""+name+"\"\nversion = \""); isLocked {
			version, _, _ := strings.Cut(rest, `"`)
			pins = append(pins, Pin{version, f.path})
		} else if !lockFile.MatchString(f.path.Base()) {
			for line := range f.linesWith(name) {
				if match := required.FindStringSubmatch(line); match != nil {
					pins = append(pins, Pin{match[1], f.path})
				}
			}
		}
	}
	for _, h := range hooks(workspace, tops(workspace), tool) {
		if match := releaseTag.FindStringSubmatch(h.revision); match != nil {
			pins = append(pins, Pin{match[1], h.config.path})
		}
	}
	return pins
}
