package main

import (
	"fmt"
	"strings"
)

// A platform is a system and a processor, as Go, npm and wheels each name them.
type platform struct {
	// os is the same for Go and npm.
	os        string
	goArch    string
	npmCPU    string
	wheelTags []string
}

// platforms lists all that are built. The Linux program is statically linked, so one wheel serves glibc and musl.
// Go needs macOS 12.
func platforms() []platform {
	return []platform{
		{"linux", "amd64", "x64", []string{"manylinux2014_x86_64", "manylinux_2_17_x86_64", "musllinux_1_1_x86_64"}},
		{"linux", "arm64", "arm64", []string{"manylinux2014_aarch64", "manylinux_2_17_aarch64", "musllinux_1_1_aarch64"}},
		{"darwin", "amd64", "x64", []string{"macosx_12_0_x86_64"}},
		{"darwin", "arm64", "arm64", []string{"macosx_12_0_arm64"}},
	}
}

func (p platform) String() string { return p.os + "/" + p.goArch }

// npmName is the name under which launcher.sh looks for the platform's package.
func (p platform) npmName() string { return name + "-" + p.os + "-" + p.npmCPU }

func findPlatform(wanted string) (platform, error) {
	var known []string
	for _, p := range platforms() {
		if p.String() == wanted {
			return p, nil
		}
		known = append(known, p.String())
	}
	return platform{}, fmt.Errorf("the platform %q is not one of %s", wanted, strings.Join(known, ", "))
}
