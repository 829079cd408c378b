package toolchain

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/config"
	"shadowlens/internal/testenv"
)

const (
	pyright    Tool = "pyright"
	langserver Tool = "pyright-langserver"
	ruff       Tool = "ruff"
	uv         Tool = "uv"
)

// catalog is the tests' own. It has the shape of the real one, with other versions and an optional package.
var catalog = Catalog{
	{
		Registry: NPM, Name: "pyright", Version: "1.1.400", Tools: []Tool{pyright, langserver},
		Minimums: map[Tool]Minimum{langserver: {Version: "1.1.397", Feature: "pull diagnostics"}},
	},
	{Registry: PyPI, Name: "ruff", Version: "2.0.0", Tools: []Tool{ruff}},
	{Registry: PyPI, Name: "uv", Version: "3.0.0", Tools: []Tool{uv}},
	{Registry: PyPI, Name: "extra", Version: "4.0.0", Tools: []Tool{"extra", "extra-server"}, Optional: true},
}

// A machine is a directory of stand-in programs. In every path, script and variable, @ stands for that directory.
type machine struct {
	*testing.T
	dir    string
	finder *Finder
}

func newMachine(t *testing.T) machine {
	m := machine{t, t.TempDir(), NewFinder(catalog)}
	m.write("@/home/repo/.git/HEAD", "")
	m.write("@/home/repo/ws/a.py", "")
	return m
}

func (m machine) expand(text string) string { return strings.ReplaceAll(text, "@", m.dir) }

func (m machine) write(path, text string) {
	testenv.Must(m, os.MkdirAll(filepath.Dir(m.expand(path)), 0o700))
	testenv.Must(m, os.WriteFile(m.expand(path), []byte(m.expand(text)), 0o700))
}

// script writes a program that notes each run.
func (m machine) script(path, body string) {
	m.write(path, "#!/bin/sh\nPATH=/usr/bin:/bin\necho '"+path+"' >> '@/runs'\n"+body+"\n")
}

// runs returns the paths of the scripts that have run, in order.
func (m machine) runs() string {
	data, _ := os.ReadFile(m.expand("@/runs"))
	return strings.ReplaceAll(strings.ReplaceAll(strings.TrimSpace(string(data)), m.dir, "@"), "\n", " ")
}

func (m machine) link(path, target string) {
	testenv.Must(m, os.MkdirAll(filepath.Dir(m.expand(path)), 0o700))
	testenv.Must(m, os.Symlink(m.expand(target), m.expand(path)))
}

// npmPyright lays out pyright as npm does, with its links in @/npm/.bin.
func (m machine) npmPyright() {
	m.write("@/npm/pyright/package.json", `{"name": "pyright", "version": "1.1.400"}`)
	m.write("@/npm/pyright/dist/pyright.js", "")
	for _, tool := range []string{"pyright", "pyright-langserver"} {
		m.write("@/npm/pyright/"+tool+".js", "#!/usr/bin/env node\n")
		m.link("@/npm/.bin/"+tool, "../pyright/"+tool+".js")
	}
}

func (m machine) environ(entries ...string) []string {
	environ := []string{m.expand("HOME=@/home")}
	for _, entry := range entries {
		environ = append(environ, m.expand(entry))
	}
	return environ
}

func (m machine) find(entries ...string) *Set {
	return m.finder.Find(m.environ(entries...), fspath.Abs(m.expand("@/home/repo/ws")), config.Default())
}

func (m machine) wantPath(s *Set, tool Tool, want string) {
	m.Helper()
	if got, err := s.Path(m.Context(), tool); got != m.expand(want) {
		m.Errorf("%s is %q (%v), want %s", tool, got, err, want)
	}
}

func (m machine) wantRuns(want string) {
	m.Helper()
	if got := m.runs(); got != want {
		m.Errorf("ran %q, want %q", got, want)
	}
}
