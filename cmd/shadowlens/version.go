package main

import (
	"runtime/debug"
	"strings"
)

// release stands in for a tag where the build can see none. The VS Code extension's manifest has the same number.
const release = "0.1.0"

// sourceVersion names the source from what the go command recorded, so that make and go install agree.
func sourceVersion() string {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return versionOf("")
	}
	return versionOf(info.Main.Version)
}

// versionOf turns a module's version into ours. Only a clean tag gives a bare X.Y.Z, since the daemon takes two
// builds with such a version for the same program.
func versionOf(module string) string {
	if untagged, ok := strings.CutPrefix(module, "v0.0.0-"); ok {
		_, commit, _ := strings.Cut(untagged, "-")
		return release + "+" + strings.ReplaceAll(commit, "+", ".")
	}
	if tagged, ok := strings.CutPrefix(module, "v"); ok {
		return tagged
	}
	return release + "+source"
}
