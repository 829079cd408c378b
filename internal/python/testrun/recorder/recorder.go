// Package recorder is the Go side of the Python code that is injected into a test runner.
// It writes that code and a request to a directory, and reads the events that each process of the runner appends there.
package recorder

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
)

//go:embed shadowlens_tests/*.py
var code embed.FS

// The recorder's entry points: a plugin for `pytest -p`, and a module for `python -m`, which takes "unittest" or a script.
const (
	PytestPlugin   = "shadowlens_tests.for_pytest"
	UnittestModule = "shadowlens_tests.for_unittest"
)

// Install writes the recorder below a directory, unless it is there already, and returns the entry for PYTHONPATH.
// That is named for the code, so that its bytecode can be kept.
func Install(parent fspath.Abs) (fspath.Abs, error) {
	files, _ := fs.Glob(code, "*/*.py") // the pattern is valid
	contents := map[string][]byte{}
	sum := sha256.New()
	for _, file := range files {
		contents[file], _ = code.ReadFile(file) // it is embedded
		sum.Write(contents[file])
	}
	dir := parent.Child(fmt.Sprintf("recorder-%x", sum.Sum(nil)[:8]))
	for file, content := range contents {
		path := dir.Resolve(file)
		if saved, _ := osutil.ReadFile(path); bytes.Equal(saved, content) {
			continue
		}
		if err := cmp.Or(os.MkdirAll(path.Dir().OS(), 0o700), osutil.WriteAtomic(path, content, 0o600)); err != nil {
			return "", fmt.Errorf("write the recorder: %w", err)
		}
	}
	return dir, nil
}

// Request says what one start of the runner is to do. Files are relative to Top.
type Request struct {
	// Top is the real path of the project or of its copy.
	Top fspath.Abs `json:"top"`
	// Record asks for what each test reaches.
	Record bool `json:"record"`
	// KeepGoing overrides the options that end a run early, and turns coverage off.
	KeepGoing bool `json:"keep_going"`
	// Partial says that few tests will run, so that xdist is turned off.
	Partial bool `json:"partial"`

	// Files, unless nil, holds the only files and directories to collect.
	Files []fspath.Rel `json:"files"`
	// Skip holds the tests not to run. So a test that nobody has seen yet does run.
	Skip []string `json:"skip"`
	// Repeat holds the tests to run twice in a row, to learn whether they reach the Watched sites as often the second time.
	Repeat []string `json:"repeat"`
	// Watched holds files and directories and, for a Python file, the first and last lines of some functions.
	Watched map[fspath.Rel][][2]int `json:"watched"`

	// Imports are imported after the tests, and Compiles only compiled.
	Imports  []fspath.Rel `json:"imports"`
	Compiles []fspath.Rel `json:"compiles"`
}

// Write saves the request in a new directory, and returns the variables that lead a runner there.
func (r Request) Write(dir fspath.Abs) (environ []string, err error) {
	content, err := json.Marshal(r)
	if err != nil {
		return nil, err
	}
	if err := os.Mkdir(dir.OS(), 0o700); err != nil {
		return nil, err
	}
	// The owner is the first process to load the recorder. We may ourselves be running under one.
	environ = []string{"SHADOWLENS_TESTS=" + dir.OS(), "SHADOWLENS_TESTS_OWNER="}
	return environ, os.WriteFile(dir.Child("request.json").OS(), content, 0o600)
}
