package wire

import (
	"cmp"
	"os"
	"regexp"
	"slices"
	"strconv"
	"time"
)

// protocol goes up with each change that an older front end would misread. A new method is no such change.
// A new field of a request is one, if a daemon that ignores it would answer another question.
const protocol = 2

// versionParts matches a version's X, Y and Z, and its suffix. Only a release has no suffix: see docs/install.md.
var versionParts = regexp.MustCompile(`^v?(\d+)\.(\d+)\.(\d+)(.*)$`)

// Build identifies a binary well enough to say which of two is newer.
type Build struct {
	Protocol int       `json:"protocol"`
	Version  string    `json:"version"`
	Time     time.Time `json:"time"`
}

// ThisBuild describes the running program. Call it early: an upgrade may replace the executable.
func ThisBuild(version, executable string) Build {
	build := Build{Protocol: protocol, Version: version}
	if info, err := os.Stat(executable); err == nil {
		build.Time = info.ModTime().UTC()
	}
	return build
}

// Compare orders builds by protocol, then by X.Y.Z where both have one, then by time. Two copies of one release are equal.
func (b Build) Compare(other Build) int {
	order := cmp.Compare(b.Protocol, other.Protocol)
	ours := versionParts.FindStringSubmatch(b.Version)
	theirs := versionParts.FindStringSubmatch(other.Version)
	if ours != nil && theirs != nil {
		order = cmp.Or(order, slices.CompareFunc(ours[1:4], theirs[1:4], compareNumbers))
		if ours[4] == "" && theirs[4] == "" {
			return order
		}
	}
	return cmp.Or(order, b.Time.Compare(other.Time))
}

func compareNumbers(a, b string) int {
	x, _ := strconv.Atoi(a) // versionParts has matched only digits
	y, _ := strconv.Atoi(b)
	return cmp.Compare(x, y)
}
