// Package toolchain finds and installs the outside tools, and never picks one that the workspace owns.
package toolchain

import (
	"fmt"
	"slices"
	"strings"

	"shadowlens/internal/base/lists"
)

// Tool is the name of a program.
type Tool string

// Registry is where a package comes from.
type Registry int

// The registries. A PyPI package must be on conda-forge too, under the same name.
const (
	NPM Registry = iota
	PyPI
)

// Package is what a package manager installs to provide some tools.
type Package struct {
	Registry Registry
	Name     string
	// Version is the one that Install installs and that the tests hold to.
	Version string
	// Tools lists the package's programs. Only the first need answer --version, and it speaks for the others.
	Tools []Tool
	// Env holds the KEY=value entries that the tools need beyond the minimal environment.
	Env []string
	// Minimums holds the first usable version of each tool that has one.
	Minimums map[Tool]Minimum
	// Optional says that only some projects need the package. It is installed by name, and reported only once it is asked for.
	Optional bool
}

// Title returns the name and the pinned version, as in "ruff 0.16.9".
func (p Package) Title() string { return p.Name + " " + p.Version }

// installCommand returns the command that installs the package.
func (p Package) installCommand() []string {
	command := []string{"shadowlens", "tools", "install"}
	if p.Optional {
		command = append(command, p.Name)
	}
	return command
}

// Minimum is the first version of a tool that has a feature which a check needs.
type Minimum struct {
	Version string
	Feature string
}

// Catalog is all the packages that the checkers need. A validation runs no other tool, apart from node and python3.
type Catalog []Package

// Tools returns every tool, the optional ones too.
func (c Catalog) Tools() []Tool {
	var tools []Tool
	for _, p := range c {
		tools = append(tools, p.Tools...)
	}
	return tools
}

// ToolNames returns the names of all Tools.
func (c Catalog) ToolNames() []string {
	var names []string
	for _, tool := range c.Tools() {
		names = append(names, string(tool))
	}
	return names
}

// Titles returns the Title of each package.
func (c Catalog) Titles() []string { return lists.Map(c, Package.Title) }

// InstalledBy returns the packages that the Remedy of a MissingError installs. Any other command installs none.
func (c Catalog) InstalledBy(remedy []string) Catalog {
	return lists.Filter(c, func(p Package) bool { return slices.Equal(p.installCommand(), remedy) })
}

// PackageOf returns the package that provides a tool, and whether there is one.
func (c Catalog) PackageOf(tool Tool) (Package, bool) {
	for _, p := range c {
		if slices.Contains(p.Tools, tool) {
			return p, true
		}
	}
	return Package{}, false
}

// Select returns the packages with these names or, given none, all that are not optional.
func (c Catalog) Select(names ...string) (Catalog, error) {
	var known []string
	var selected Catalog
	for _, p := range c {
		known = append(known, p.Name)
		if slices.Contains(names, p.Name) || len(names) == 0 && !p.Optional {
			selected = append(selected, p)
		}
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("%q is not a checker: use %s", name, strings.Join(known, ", "))
		}
	}
	return selected, nil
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
