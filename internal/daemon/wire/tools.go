package wire

import (
	"cmp"
	"context"
	"os"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/config"
	"shadowlens/internal/toolchain"
)

// ToolEnviron returns the variables that decide which programs run, in a form that depends on neither HOME nor the working directory.
func ToolEnviron(catalog toolchain.Catalog, environ []string) []string {
	entries := []string{
		"PATH=" + config.Lookup(environ, "PATH"),
		// If no directory were named, a caller's HOME would choose one.
		"SHADOWLENS_DATA_DIR=" + cmp.Or(config.DataDir(environ), os.DevNull),
		// It is named even if it is empty, so that it overrides a caller's.
		config.UnconfinedVariable + "=" + config.Lookup(environ, config.UnconfinedVariable),
	}
	for _, tool := range catalog.Tools() {
		if path, variable := config.Pin(environ, string(tool)); path != "" {
			entries = append(entries, variable+"="+path)
		}
	}
	return entries
}

// Pins reports whether one of the variables names the file of a tool.
func Pins(environ []string, tool toolchain.Tool) bool {
	path, _ := config.Pin(environ, string(tool))
	return path != ""
}

// A Toolset is what the daemon would run on one workspace.
type Toolset struct {
	// Paths has the real path of each tool that the daemon has.
	Paths map[toolchain.Tool]fspath.Abs `json:"paths"`
	// Isolated says that the project has an environment of its own. Otherwise Python is the python3 that stands in, if any.
	Isolated bool       `json:"isolated"`
	Python   fspath.Abs `json:"python"`
}

// RealTool returns the real path of a tool, or "" if it is missing.
func RealTool(ctx context.Context, tools api.Tools, tool toolchain.Tool) fspath.Abs {
	path, err := tools.Path(ctx, tool)
	if err != nil {
		return ""
	}
	return osutil.RealPath(fspath.FromOS(path))
}

// RealPython is RealTool for python3. It resolves only the directory,
// because the interpreters of two virtual environments are links to one file.
func RealPython(ctx context.Context, tools api.Tools) fspath.Abs {
	path, err := tools.Python(ctx)
	if err != nil {
		return ""
	}
	python := fspath.FromOS(path)
	return osutil.RealPath(python.Dir()).Child(python.Base())
}
