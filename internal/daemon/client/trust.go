package client

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"shadowlens/internal/api"
	"shadowlens/internal/config"
	"shadowlens/internal/daemon/wire"
	"shadowlens/internal/project"
	"shadowlens/internal/toolchain"
	"shadowlens/internal/trust"
)

// A mismatchError says why the daemon would not give the answer that this process would.
type mismatchError string

func (e mismatchError) Error() string { return string(e) }

func daemonLacks(tool toolchain.Tool) error { return mismatchError("the daemon has no " + tool) }

// compareTools fails with a mismatchError if the daemon's tools would answer differently from the caller's.
//
// It also returns the optional tools that only the caller has. They matter only to a project that needs them:
// a caller with basedpyright on its PATH still uses the daemon for a project that pyright checks.
func (r *remote) compareTools(ctx context.Context, conn *wire.Conn, target api.Target) (lacking []toolchain.Tool, err error) {
	environ := target.Caller.Environ
	if !utf8.ValidString(target.Caller.Dir.OS() + target.Root + strings.Join(environ, "")) {
		return nil, mismatchError("a path or a variable is not UTF-8")
	}
	catalog := r.Core.Catalog()
	if slices.Equal(wire.ToolEnviron(catalog, environ), conn.ToolEnviron) {
		return nil, nil
	}
	if !agreesOnTrust(conn, target) {
		return nil, mismatchError("the daemon's data directory or " + config.UnconfinedVariable + " says otherwise of the project's own checkers")
	}
	theirs, err := wire.Tools.Call(ctx, conn, target)
	if err != nil {
		return nil, err
	}
	ours := r.Core.Tools(target)
	for _, tool := range catalog.Tools() {
		pinned := wire.Pins(environ, tool)
		theirPath := theirs.Paths[tool]
		if theirPath != "" && !pinned && !wire.Pins(conn.ToolEnviron, tool) {
			continue // any copy that PATH finds will do
		}
		ourPath := wire.RealTool(ctx, ours, tool)
		owner, _ := catalog.PackageOf(tool)
		switch {
		case pinned && (ourPath == "" || ourPath != theirPath):
			return nil, mismatchError(fmt.Sprintf("a variable pins another %s than the daemon's", tool))
		case ourPath == "" || ourPath == theirPath:
			continue
		case theirPath != "":
			return nil, mismatchError(fmt.Sprintf("the daemon was started with another %s pinned", tool))
		case !owner.Optional:
			return nil, daemonLacks(tool)
		}
		lacking = append(lacking, tool)
	}
	if !theirs.Isolated {
		if python := wire.RealPython(ctx, ours); python != "" && python != theirs.Python {
			return nil, mismatchError("the project has no virtual environment, and the daemon has another python3")
		}
	}
	return lacking, nil
}

// agreesOnTrust reports whether the daemon would run the project's own programs just as the caller would.
// The daemon takes no caller's word on that, since a sandboxed caller could then have it run anything.
func agreesOnTrust(conn *wire.Conn, target api.Target) bool {
	ours := target.Caller.Environ
	root, err := project.Locate(target.Root, target.Caller.Dir, ours)
	if err != nil {
		return true // both refuse such a root
	}
	return trust.StatusOf(ours, root) == trust.StatusOf(slices.Concat(ours, conn.ToolEnviron), root)
}
