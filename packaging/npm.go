package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	_ "embed"
	"encoding/json"
	"errors"

	"shadowlens/internal/base/lists"
)

//go:embed launcher.sh
var launcher string

// A manifest is a package.json.
type manifest struct {
	Name                 string            `json:"name"`
	Version              string            `json:"version"`
	Description          string            `json:"description"`
	License              string            `json:"license"`
	OS                   []string          `json:"os"`
	CPU                  []string          `json:"cpu"`
	Bin                  map[string]string `json:"bin,omitempty"`
	OptionalDependencies map[string]string `json:"optionalDependencies,omitempty"`
}

// npmProgram holds one platform's program. It declares no command, which would collide with the launcher's.
func npmProgram(r release) (file, error) {
	m := manifest{
		Name:        r.platform.npmName(),
		Version:     r.version.semver,
		Description: "The " + name + " program for " + r.platform.String(),
		License:     licence,
		OS:          []string{r.platform.os},
		CPU:         []string{r.platform.npmCPU},
	}
	return npmPackage(m, r.program.under("bin"), r.licence, r.notices)
}

// npmLauncher is the same for every platform. Of its optional dependencies, npm installs the one that fits the machine.
func npmLauncher(r release) (file, error) {
	script := file{"bin/" + name, executableMode, []byte(launcher)}
	m := manifest{
		Name:                 name,
		Version:              r.version.semver,
		Description:          summary,
		License:              licence,
		Bin:                  map[string]string{name: script.path},
		OptionalDependencies: map[string]string{},
	}
	for _, p := range platforms() {
		m.OS = lists.Union(m.OS, []string{p.os})
		m.CPU = lists.Union(m.CPU, []string{p.npmCPU})
		m.OptionalDependencies[p.npmName()] = r.version.semver
	}
	return npmPackage(m, script, r.licence, r.readme)
}

// npmPackage returns the file that `npm pack` would write.
func npmPackage(m manifest, members ...file) (file, error) {
	text, err := json.MarshalIndent(m, "", "  ")
	if err != nil {
		return file{}, err
	}
	members = append(members, file{"package.json", plainMode, append(text, '\n')})

	var out bytes.Buffer
	compressor := gzip.NewWriter(&out)
	archive := tar.NewWriter(compressor)
	for _, member := range members {
		header := &tar.Header{Name: "package/" + member.path, Mode: int64(member.mode), Size: int64(len(member.content)), ModTime: archiveTime()}
		if err := archive.WriteHeader(header); err != nil {
			return file{}, err
		}
		if _, err := archive.Write(member.content); err != nil {
			return file{}, err
		}
	}
	err = errors.Join(archive.Close(), compressor.Close())
	return file{m.Name + "-" + m.Version + ".tgz", plainMode, out.Bytes()}, err
}
