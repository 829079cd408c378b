package main

import (
	"strings"
	"testing"
)

func TestEveryVersionOfTheProgramHasASpellingForPython(t *testing.T) {
	for text, want := range map[string]string{
		"1.2.3":                    "1.2.3",
		"v1.2.3":                   "1.2.3",
		"1.2.3+dirty":              "1.2.3+dirty",
		"0.1.0+source":             "0.1.0+source",
		"0.1.0+0123456789ab.dirty": "0.1.0+0123456789ab.dirty",
		"1.2.3-rc.1":               "1.2.3rc1",
		"1.2.3-beta2":              "1.2.3b2",
		"1.2.3-Nightly-7":          "1.2.3.dev0+nightly.7",

		"1.2.4-0.20260102030405-0123456789ab":       "1.2.4.dev20260102030405+0123456789ab",
		"1.2.4-0.20260102030405-0123456789ab+dirty": "1.2.4.dev20260102030405+0123456789ab.dirty",
		"1.2.3-rc.1.0.20260102030405-0123456789ab":  "1.2.3rc1.post0.dev20260102030405+0123456789ab",
	} {
		got, err := parseVersion(text)
		if err != nil || got != (version{semver: strings.TrimPrefix(text, "v"), pep440: want}) {
			t.Errorf("%s gives %+v, %v; want %s", text, got, err, want)
		}
	}
}

func TestAVersionThatNpmWouldNotTakeIsRefused(t *testing.T) {
	for _, text := range []string{"", "dev", "1.2", "01.2.3", "1.2.3-", "1.2.3-01", "1.2.3+a+b", "1.2.3/.."} {
		if got, err := parseVersion(text); err == nil {
			t.Errorf("%q gives %+v", text, got)
		}
	}
}
