package server

import (
	"context"
	"slices"
	"strings"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/config"
	"shadowlens/internal/daemon/wire"
	"shadowlens/internal/toolchain"
)

// daemonEnviron is all that a daemon keeps of the environment of the front end that starts it.
func daemonEnviron(catalog toolchain.Catalog, environ []string, dir wire.Dir) []string {
	return slices.Concat(wire.ToolEnviron(catalog, environ), config.Locale(environ),
		[]string{"HOME=" + config.Home(environ), "SHADOWLENS_RUNTIME_DIR=" + dir.Path.OS()})
}

// withDaemonEnv keeps a caller's settings, but replaces each variable that chooses a tool or is passed to one.
// So a caller that sends SHADOWLENS_RUFF=/tmp/x, or a PATH that starts with /tmp, still gets the daemon's ruff.
func (s *server) withDaemonEnv(target api.Target) api.Target {
	settings := slices.DeleteFunc(config.Relevant(target.Caller.Environ), func(entry string) bool {
		only := []string{entry}
		isPin := slices.ContainsFunc(s.Core.Catalog().Tools(), func(tool toolchain.Tool) bool { return wire.Pins(only, tool) })
		return isPin || strings.HasPrefix(entry, "PATH=") || len(config.Locale(only)) > 0
	})
	settings = append(settings, config.SaveCallerPath(target.Caller.Environ))
	target.Caller.Environ = slices.Concat(settings, config.Locale(s.Environ), s.toolEnviron) // the last entry of a name wins
	return target
}

// takenOver is withDaemonEnv for the target of a proposal that was checked elsewhere. An earlier daemon may have replaced its PATH.
func (s *server) takenOver(target api.Target, root fspath.Abs) api.Target {
	target.Root = root.OS()
	target.Caller.Environ = append(target.Caller.Environ, "PATH="+config.CallerPath(target.Caller.Environ))
	return s.withDaemonEnv(target)
}

// describeTools tells a client what the daemon would run, so that the client can compare that with its own tools.
func (s *server) describeTools(ctx context.Context, _ wire.Peer, target api.Target) (wire.Toolset, error) {
	tools := s.Core.Tools(s.withDaemonEnv(target))
	toolset := wire.Toolset{Paths: map[toolchain.Tool]fspath.Abs{}, Isolated: tools.Isolated(ctx)}
	for _, tool := range s.Core.Catalog().Tools() {
		toolset.Paths[tool] = wire.RealTool(ctx, tools, tool)
	}
	if !toolset.Isolated {
		toolset.Python = wire.RealPython(ctx, tools)
	}
	return toolset, context.Cause(ctx)
}
