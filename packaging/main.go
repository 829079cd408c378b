// Packaging writes one platform's wheel and npm package, and the npm package that starts it, from a program that is already built.
//
//	go run ./packaging -version 1.2.3 -platform linux/amd64 -from DIR -to DIR
//
// `make dist` runs it for each platform. The same input gives the same bytes.
package main

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

const (
	name    = "shadowlens"
	summary = "Runs a Python project's own checks and tests on a coding agent's change"
	licence = "MIT"

	plainMode      fs.FileMode = 0o644
	executableMode fs.FileMode = 0o755
)

// A file is one member of an archive, or a finished archive.
type file struct {
	path    string
	mode    fs.FileMode
	content []byte
}

// under returns the file as it lies in a directory.
func (f file) under(dir string) file {
	f.path = dir + "/" + f.path
	return f
}

// archiveTime is the time of every member. A zip file can hold none before 1980.
func archiveTime() time.Time { return time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC) }

// A release is what goes into one platform's packages.
type release struct {
	version  version
	platform platform

	program, licence, notices, readme file
}

func main() {
	versionText := flag.String("version", "", "the program's `version`")
	platformName := flag.String("platform", "", "the program's `GOOS/GOARCH`")
	from := flag.String("from", ".", "the `directory` with shadowlens, LICENSE, NOTICES.txt and README.md")
	to := flag.String("to", ".", "the `directory` for the packages")
	flag.Parse()
	if err := run(*versionText, *platformName, *from, *to); err != nil {
		fmt.Fprintln(os.Stderr, "packaging:", err)
		os.Exit(1)
	}
}

func run(versionText, platformName, from, to string) error {
	r, err := readRelease(versionText, platformName, from)
	if err != nil {
		return err
	}
	for _, build := range []func(release) (file, error){wheel, npmProgram, npmLauncher} {
		archive, err := build(r)
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(to, archive.path), archive.content, archive.mode); err != nil {
			return err
		}
	}
	return nil
}

func readRelease(versionText, platformName, dir string) (r release, err error) {
	r = release{
		program: file{path: name, mode: executableMode},
		licence: file{path: "LICENSE", mode: plainMode},
		notices: file{path: "NOTICES.txt", mode: plainMode},
		readme:  file{path: "README.md", mode: plainMode},
	}
	if r.version, err = parseVersion(versionText); err != nil {
		return r, err
	}
	if r.platform, err = findPlatform(platformName); err != nil {
		return r, err
	}
	for _, f := range []*file{&r.program, &r.licence, &r.notices, &r.readme} {
		if f.content, err = os.ReadFile(filepath.Join(dir, f.path)); err != nil {
			return r, err
		}
	}
	return r, nil
}
