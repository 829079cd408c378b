// Package engine is the pipeline: it admits a request, applies its patch in memory, runs the checkers and reports.
package engine

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/rs/zerolog"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/check"
	"shadowlens/internal/config"
	"shadowlens/internal/python/env"
	"shadowlens/internal/report"
	"shadowlens/internal/toolchain"
)

// Validator holds what all workspaces share. It is safe for concurrent use.
type Validator struct {
	runtimeDir   string
	log          zerolog.Logger
	tools        *toolchain.Finder
	environments *env.Finder
}

// New returns a Validator that keeps its mirrors in runtimeDir.
func New(runtimeDir string, log zerolog.Logger) *Validator {
	return &Validator{runtimeDir: runtimeDir, log: log, tools: toolchain.NewFinder(), environments: env.NewFinder()}
}

func stop(kind report.Kind, format string, args ...any) *report.Stop {
	return &report.Stop{Kind: kind, Detail: fmt.Sprintf(format, args...)}
}

// resolveRoot returns the real path of the target's workspace.
func (v *Validator) resolveRoot(target Target) (string, error) {
	root, home := target.Root, config.Home(target.Caller.Environ)
	if rest, ok := strings.CutPrefix(root, "~"); ok && home != "" && (rest == "" || rest[0] == '/') {
		root = home + rest
	}
	if !filepath.IsAbs(root) {
		root = target.Caller.Dir + "/" + root
	}
	resolved, err := filepath.EvalSymlinks(root)
	if errors.Is(err, fs.ErrNotExist) {
		return "", stop(report.KindSecurity, "The workspace root %s does not exist.", filepath.Clean(root))
	} else if err != nil {
		return "", stop(report.KindSecurity, "The workspace root cannot be used: %v.", err)
	}
	if info, err := os.Stat(resolved); err != nil || !info.IsDir() {
		return "", stop(report.KindSecurity, "The workspace root %s is not a directory.", resolved)
	}
	if resolved == "/" || home != "" && resolved == realPath(home) {
		return "", stop(report.KindSecurity, "%s is too wide for a workspace root. Name the project's own directory.", resolved)
	}
	if fspath.Abs(resolved).Contains(fspath.Abs(realPath(v.runtimeDir))) {
		return "", stop(report.KindSecurity, "The workspace %s holds the runtime directory %s, where shadowlens writes. "+
			"Name the project's own directory, or set SHADOWLENS_RUNTIME_DIR to a place outside it.", resolved, v.runtimeDir)
	}
	return resolved, nil
}

// realPath resolves the symlinks in as much of a path as exists.
func realPath(path string) string {
	path = filepath.Clean(path)
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(realPath(parent), filepath.Base(path))
	}
	return path
}

// configure layers the settings for a workspace. With an error they are still the best that could be read.
func (v *Validator) configure(target Target, root string) (check.Setting, error) {
	cfg, environErr := config.FromEnviron(target.Caller.Environ)
	var projectErr error
	if root != "" {
		var pyproject []byte
		if pyproject, projectErr = osutil.ReadFile(fspath.Abs(filepath.Join(root, "pyproject.toml"))); projectErr == nil {
			cfg, projectErr = cfg.WithProject(pyproject)
		} else if errors.Is(projectErr, fs.ErrNotExist) {
			projectErr = nil
		}
	}
	cfg, overridesErr := cfg.WithOverrides(target.Overrides)
	setting := check.Setting{Config: cfg, Environ: target.Caller.Environ, Tools: v.tools.Find(target.Caller.Environ, root, cfg)}
	// A syntax error comes last, since a patch may mend that but nothing else.
	for _, err := range []error{environErr, overridesErr, projectErr} {
		if err != nil {
			return setting, err
		}
	}
	return setting, nil
}
