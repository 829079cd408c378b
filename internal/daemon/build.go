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

// release matches what `git describe` says of a tag or of a commit after one. The last group is anything more.
var release = regexp.MustCompile(`^v?(\d+)\.(\d+)\.(\d+)(?:-(\d+)-g[0-9a-f]+)?(.*)$`)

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

// compare orders by protocol, then by version where both have one, then by time. Two copies of one release are equal.
func (b Build) compare(other Build) int {
	byVersion := 0
	if ours, theirs := release.FindStringSubmatch(b.Version), release.FindStringSubmatch(other.Version); ours != nil && theirs != nil {
		byVersion = slices.CompareFunc(ours[1:5], theirs[1:5], func(x, y string) int { return cmp.Compare(number(x), number(y)) })
		if ours[5] == "" && theirs[5] == "" {
			return cmp.Or(cmp.Compare(b.Protocol, other.Protocol), byVersion)
		}
	}
	return cmp.Or(cmp.Compare(b.Protocol, other.Protocol), byVersion, b.Time.Compare(other.Time))
}

func number(digits string) int {
	n, _ := strconv.Atoi(digits) // a tag's own commit has no count, which is 0
	return n
}
