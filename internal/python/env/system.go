package env

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/proc"
	"shadowlens/internal/toolchain"
)

const processTimeout = 30 * time.Second

// probeScript runs under -S, where importing site reads no .pth file.
const probeScript = `import json, site, sys
json.dump({"executable": sys.executable, "prefix": sys.prefix, "version": "%d.%d.%d" % sys.version_info[:3],
           "standard": sys.path, "sites": site.getsitepackages()}, sys.stdout)`

// interpreter is what the toolchain's python3 says of itself.
type interpreter struct {
	Executable fspath.Abs   `json:"executable"`
	Prefix     fspath.Abs   `json:"prefix"`
	Version    string       `json:"version"`
	Standard   []fspath.Abs `json:"standard"`
	Sites      []fspath.Abs `json:"sites"`
}

// probe asks the toolchain's python3, which -I and -S keep from loading anything but its standard library.
func probe(ctx context.Context, seen *observer, tools *toolchain.Set, python fspath.Abs) (interpreter, error) {
	seen.stamp(python)
	output, err := run(ctx, python, tools.Env(), "-I", "-S", "-c", probeScript)
	if err != nil {
		return interpreter{}, err
	}
	var reply interpreter
	if err := json.Unmarshal(output, &reply); err != nil {
		return interpreter{}, fmt.Errorf("it did not answer as Python 3 does: %w", err)
	}
	seen.stamp(reply.Executable)
	return reply, nil
}

// run returns the output of a program that succeeds, run in a directory that belongs to no project.
func run(ctx context.Context, path fspath.Abs, env []string, args ...string) ([]byte, error) {
	result, err := proc.Run(ctx, proc.Command{Path: path.OS(), Args: args, Dir: "/", Env: env}, processTimeout)
	if err == nil && result.Record.ExitCode != 0 {
		err = fmt.Errorf("exit status %d: %.300s", result.Record.ExitCode, result.Stderr)
	}
	return result.Stdout, err
}

func (i interpreter) layout(seen *observer, userBase fspath.Abs) layout {
	seen.stamp(i.Executable)
	// Under -S, Python does not notice that it belongs to a virtual environment.
	if dir := i.Executable.Dir().Dir(); seen.exists(dir.Child(venvConfig)) {
		return readLayout(seen, dir, userBase)
	}
	sites := append(userSites(userBase, "python"+minorVersion(i.Version)), i.Sites...)
	return layout{prefix: i.Prefix, version: i.Version, standard: i.Standard, sites: sites}
}
