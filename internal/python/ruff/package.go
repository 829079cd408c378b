package ruff

import "shadowlens/internal/toolchain"

// Program is the name of ruff's executable.
const Program toolchain.Tool = "ruff"

// Version is the pinned version.
const Version = "0.16.9"

// Package is ruff on PyPI.
func Package() toolchain.Package {
	return toolchain.Package{Registry: toolchain.PyPI, Name: "ruff", Version: Version, Tools: []toolchain.Tool{Program}}
}
