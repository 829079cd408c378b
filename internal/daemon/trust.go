package daemon

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"shadowlens/internal/api"
	"shadowlens/internal/config"
	"shadowlens/internal/toolchain"
)

// toolEnviron returns the entries that decide which programs run, in a form that no longer depends on HOME or the working directory.
func toolEnviron(catalog toolchain.Catalog, environ []string) []string {
	entries := []string{"PATH=" + config.Lookup(environ, "PATH")}
	// With no directory named, a caller's HOME would choose one.
	data := config.DataDir(environ)
	if data == "" {
		data = "/dev/null"
	}
	entries = append(entries, "SHADOWLENS_DATA_DIR="+data)
	for _, tool := range catalog.Tools() {
		if path, variable := config.Pin(environ, string(tool)); path != "" {
			entries = append(entries, variable+"="+path)
		}
	}
	return entries
}

// daemonEnviron is all that a daemon keeps of the environment of the front end that starts it.
func daemonEnviron(catalog toolchain.Catalog, environ []string, at place) []string {
	return slices.Concat(toolEnviron(catalog, environ), config.Locale(environ),
		[]string{"HOME=" + config.Home(environ), "SHADOWLENS_RUNTIME_DIR=" + string(at)})
}

// own keeps a caller's settings, and puts the daemon's word in place of all that reaches a tool or chooses one.
func (s *server) own(target api.Target) api.Target {
	settings := slices.DeleteFunc(config.Relevant(target.Caller.Environ), func(entry string) bool {
		alone := []string{entry}
		return strings.HasPrefix(entry, "PATH=") || len(config.Locale(alone)) > 0 ||
			slices.ContainsFunc(s.Core.Catalog().Tools(), func(tool toolchain.Tool) bool { return pins(alone, tool) })
	})
	target.Caller.Environ = slices.Concat(settings, config.Locale(s.Environ), s.toolEnviron) // the last entry of a name wins
	return target
}

func pins(environ []string, tool toolchain.Tool) bool {
	path, _ := config.Pin(environ, string(tool))
	return path != ""
}

// A toolset is what the daemon would run on one workspace.
type toolset struct {
	// Paths has the real path of each tool that it has.
	Paths map[toolchain.Tool]string `json:"paths"`
	// Isolated says that the project has an environment of its own. Otherwise Python is the python3 that stands in, if any.
	Isolated bool   `json:"isolated"`
	Python   string `json:"python"`
}

func describeTools(ctx context.Context, v api.Core, target api.Target) (toolset, error) {
	tools := v.Tools(target)
	described := toolset{Paths: map[toolchain.Tool]string{}, Isolated: tools.Isolated(ctx)}
	for _, tool := range v.Catalog().Tools() {
		described.Paths[tool] = realTool(ctx, tools, tool)
	}
	if !described.Isolated {
		described.Python = realPython(ctx, tools)
	}
	return described, context.Cause(ctx)
}

// realTool returns "" for a tool that is missing.
func realTool(ctx context.Context, tools api.Tools, tool toolchain.Tool) string {
	path, err := tools.Path(ctx, tool)
	if err != nil {
		return ""
	}
	path, _ = filepath.EvalSymlinks(path)
	return path
}

// realPython resolves only the directory: the interpreters of two virtual environments are links to one file.
func realPython(ctx context.Context, tools api.Tools) string {
	path, err := tools.Python(ctx)
	if err != nil {
		return ""
	}
	dir, _ := filepath.EvalSymlinks(filepath.Dir(path))
	return filepath.Join(dir, filepath.Base(path))
}

// objection says why the daemon would not answer as this process does, or returns "".
// Equal environments settle it for nothing. Otherwise it takes one call, and lookups that both sides remember.
func (c *Client) objection(ctx context.Context, l *link, target api.Target) (string, error) {
	environ := target.Caller.Environ
	if !utf8.ValidString(target.Caller.Dir.OS() + target.Root + strings.Join(environ, "")) {
		return "a path or a variable is not UTF-8", nil
	}
	if slices.Equal(toolEnviron(c.options.Core.Catalog(), environ), l.ToolEnviron) {
		return "", nil
	}
	theirs, err := toolsMethod.call(ctx, l, target)
	if err != nil {
		return "", err
	}
	ours := c.options.Core.Tools(target)
	for _, tool := range c.options.Core.Catalog().Tools() {
		pinned, lacked := pins(environ, tool), theirs.Paths[tool] == ""
		if !pinned && !lacked && !pins(l.ToolEnviron, tool) {
			continue
		}
		switch path := realTool(ctx, ours, tool); {
		case pinned && (path == "" || path != theirs.Paths[tool]):
			return fmt.Sprintf("a variable pins another %s than the daemon's", tool), nil
		case path != "" && lacked:
			return fmt.Sprintf("the daemon has no %s", tool), nil
		case path != "" && path != theirs.Paths[tool]:
			return fmt.Sprintf("the daemon was started with another %s pinned", tool), nil
		}
	}
	if !theirs.Isolated {
		if python := realPython(ctx, ours); python != "" && python != theirs.Python {
			return "the project has no virtual environment, and the daemon has another python3", nil
		}
	}
	return "", nil
}
