package main

import (
	"fmt"
	"regexp"
	"strings"
)

const (
	number            = `(?:0|[1-9]\d*)`
	prereleaseSegment = `(?:` + number + `|\d*[A-Za-z-][0-9A-Za-z-]*)`
	buildSegment      = `[0-9A-Za-z-]+`
)

var (
	// semanticVersion matches X.Y.Z, the prerelease and the build.
	semanticVersion = regexp.MustCompile(`^(` + number + `\.` + number + `\.` + number + `)` +
		`(?:-(` + prereleaseSegment + `(?:\.` + prereleaseSegment + `)*))?` +
		`(?:\+(` + buildSegment + `(?:\.` + buildSegment + `)*))?$`)
	// afterTag matches the prerelease that Go gives to a commit after a tag: the tag's own prerelease, the time and the commit.
	afterTag = regexp.MustCompile(`^(?:(.+)\.)?0\.(\d{14})-([0-9a-f]+)$`)
	// pythonPrerelease matches the prereleases for which Python has a spelling.
	pythonPrerelease = regexp.MustCompile(`^(alpha|beta|rc)\.?(` + number + `)$`)
)

// A version is the program's, as each kind of package spells it.
type version struct {
	semver string
	pep440 string
}

// parseVersion takes a semantic version. Python has no spelling for most prereleases, so those become development releases,
// with their text in the local part.
func parseVersion(text string) (version, error) {
	semver := strings.TrimPrefix(text, "v")
	parts := semanticVersion.FindStringSubmatch(semver)
	if parts == nil {
		return version{}, fmt.Errorf("the version %q is not a semantic version, such as 1.2.3 or 1.2.3-rc.1", text)
	}
	public, prerelease, build := parts[1], parts[2], parts[3]

	var commitTime, commit string
	if match := afterTag.FindStringSubmatch(prerelease); match != nil {
		prerelease, commitTime, commit = match[1], match[2], match[3]
	}
	if match := pythonPrerelease.FindStringSubmatch(prerelease); match != nil {
		public += map[string]string{"alpha": "a", "beta": "b", "rc": "rc"}[match[1]] + match[2]
		prerelease = ""
		if commitTime != "" {
			public += ".post0" // without this, the commit would come before its tag
		}
	}
	if commitTime != "" {
		public += ".dev" + commitTime
	} else if prerelease != "" {
		public += ".dev0"
	}

	isSeparator := func(r rune) bool { return r == '.' || r == '-' }
	local := strings.FieldsFunc(strings.ToLower(prerelease+"."+commit+"."+build), isSeparator)
	if len(local) > 0 {
		public += "+" + strings.Join(local, ".")
	}
	return version{semver: semver, pep440: public}, nil
}
