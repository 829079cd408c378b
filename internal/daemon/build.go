package daemon

import (
	"cmp"
	"os"
	"regexp"
	"slices"
	"strconv"
	"time"
)

// protocol goes up with each change that an older front end would misread. A new method or field is none.
const protocol = 1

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

// compare orders by protocol, then by X.Y.Z where both have one, then by time. Two copies of one release are equal.
func (b Build) compare(other Build) int {
	byVersion := 0
	if ours, theirs := versionParts.FindStringSubmatch(b.Version), versionParts.FindStringSubmatch(other.Version); ours != nil && theirs != nil {
		byVersion = slices.CompareFunc(ours[1:4], theirs[1:4], func(x, y string) int { return cmp.Compare(number(x), number(y)) })
		if ours[4] == "" && theirs[4] == "" {
			return cmp.Or(cmp.Compare(b.Protocol, other.Protocol), byVersion)
		}
	}
	return cmp.Or(cmp.Compare(b.Protocol, other.Protocol), byVersion, b.Time.Compare(other.Time))
}

func number(digits string) int {
	n, _ := strconv.Atoi(digits) // versionParts has matched only digits
	return n
}
