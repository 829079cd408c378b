// Package ruff lints a mirror with the real ruff, configured as it would be in the workspace itself.
package ruff

import (
	"context"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/check"
	"shadowlens/internal/config"
	"shadowlens/internal/finding"
	"shadowlens/internal/toolchain"
	"shadowlens/internal/vfs"
)

const (
	// Name is the source of ruff's findings.
	Name finding.Source = "ruff"
	// Program is the name of ruff's executable.
	Program toolchain.Tool = "ruff"
	// Version is the pinned version.
	Version = "0.16.9"
)

// Checker is ruff, as a value in the list of checkers.
type Checker struct{ Executables *Finder }

// Spec implements check.Checker.
func (Checker) Spec() check.Spec {
	return check.Spec{
		Name:        Name,
		Kind:        api.KindQuality,
		Files:       fileTypes(),
		OwnProgram:  string(Program),
		HasSettings: hasSettings,
		Package:     toolchain.Package{Registry: toolchain.PyPI, Name: "ruff", Version: Version, Tools: []toolchain.Tool{Program}},
	}
}

// hasSettings also counts settings that do not load, and leaves out the user's own.
func hasSettings(workspace *vfs.Snapshot) bool {
	loaded, err := LoadConfig(workspace, Options{MirrorTop: fspath.Top})
	return err != nil || loaded.HasSettings
}

// Open implements check.Checker.
func (c Checker) Open(host check.Host) check.Session {
	return session{executables: c.Executables, host: host, mirror: host.Mirror, clean: &cleanRuns{}}
}

// Inspect implements check.Checker.
func (Checker) Inspect(_ context.Context, env check.Env, disk *vfs.Snapshot) (*check.Environment, error) {
	_, err := LoadConfig(disk, OptionsFor(env, fspath.Top))
	return nil, err
}

// OptionsFor returns the options for a caller, and a mirror in which mirrorTop stands for "/".
func OptionsFor(env check.Env, mirrorTop fspath.Abs) Options {
	return Options{Home: config.Home(env.Environ), ConfigHome: config.UserConfigDir(env.Environ), MirrorTop: mirrorTop}
}
