package main

import (
	"encoding/json"
	"os"
	"testing"
)

func TestEveryKindOfSourceGivesAVersionThatStartsWithARelease(t *testing.T) {
	for module, want := range map[string]string{
		"v1.2.3":                                   "1.2.3",
		"v1.2.3+dirty":                             "1.2.3+dirty",
		"v1.2.4-0.20260102030405-0123456789ab":     "1.2.4-0.20260102030405-0123456789ab",
		"v0.0.0-20260102030405-0123456789ab":       release + "+0123456789ab",
		"v0.0.0-20260102030405-0123456789ab+dirty": release + "+0123456789ab.dirty",
		"(devel)": release + "+source",
		"":        release + "+source",
	} {
		if got := versionOf(module); got != want {
			t.Errorf("versionOf(%q) = %q, want %q", module, got, want)
		}
	}
}

func TestTheExtensionHasTheProgramsReleaseNumber(t *testing.T) {
	text, err := os.ReadFile("../../editors/vscode/package.json")
	if err != nil {
		t.Fatal(err)
	}
	var manifest struct {
		Version string `json:"version"`
	}
	if err := json.Unmarshal(text, &manifest); err != nil {
		t.Fatal(err)
	}
	if manifest.Version != release {
		t.Errorf("package.json has version %s, and version.go has %s", manifest.Version, release)
	}
}
