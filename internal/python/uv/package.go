package uv

import "shadowlens/internal/toolchain"

// Program is the name of uv's executable.
const Program toolchain.Tool = "uv"

// Version is the pinned version.
const Version = "0.12.21"

// Package is uv on PyPI.
func Package() toolchain.Package {
	return toolchain.Package{Registry: toolchain.PyPI, Name: "uv", Version: Version, Tools: []toolchain.Tool{Program}}
}
