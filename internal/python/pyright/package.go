package pyright

import "shadowlens/internal/toolchain"

// The programs.
const (
	CommandLine toolchain.Tool = "pyright"
	Langserver  toolchain.Tool = "pyright-langserver"
)

// Version is the pinned version.
const Version = "1.1.414"

// Package is pyright on npm.
func Package() toolchain.Package {
	return toolchain.Package{
		Registry: toolchain.NPM,
		Name:     "pyright",
		Version:  Version,
		Tools:    []toolchain.Tool{CommandLine, Langserver},
		// The Python launcher that pip and conda install would ask the network for a newer release, and print that before the version.
		Env:      []string{"PYRIGHT_PYTHON_IGNORE_WARNINGS=1"},
		Minimums: map[toolchain.Tool]toolchain.Minimum{Langserver: {Version: "1.1.397", Feature: "pull diagnostics"}},
	}
}
