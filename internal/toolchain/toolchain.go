// Package toolchain finds and installs the outside tools, and never picks one that the workspace owns.
package toolchain

import "fmt"

// Tool is a program that a validation may run. There are no others.
type Tool string

// The tools.
const (
	UV                Tool = "uv"
	Ruff              Tool = "ruff"
	Pyright           Tool = "pyright"
	PyrightLangserver Tool = "pyright-langserver"
)

// The versions that Install installs and that the tests hold to.
const (
	PyrightVersion = "1.1.414"
	RuffVersion    = "0.16.9"
	UVVersion      = "0.12.21"
)

// All returns every tool.
func All() []Tool { return []Tool{UV, Ruff, Pyright, PyrightLangserver} }

// PinnedVersion returns the version of t that Install installs.
func (t Tool) PinnedVersion() string {
	switch t {
	case UV:
		return UVVersion
	case Ruff:
		return RuffVersion
	default:
		return PyrightVersion
	}
}

// MissingError says why a tool cannot be used.
type MissingError struct {
	Tool Tool
	// Reason names the cause and the next step.
	Reason string
	// Remedy is a command that cures the fault, or nil if it takes a person.
	Remedy []string
}

func (e *MissingError) Error() string {
	return fmt.Sprintf("%s is not available: %s", e.Tool, e.Reason)
}
