package cli

// This file deals with where the program itself is installed.

import (
	"path/filepath"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/config"
	"shadowlens/internal/frontend/cli/agentconfig"
)

const installForGood = "Install it with `uv tool install`, `pipx install` or `npm install --global`, and have their directory on PATH."

// withoutUVX takes off PATH the environment that uvx has put first in order to run this program.
// It has none of the project's packages, and would pass for the project's environment.
func withoutUVX(environ []string, executable string) []string {
	first, rest, _ := strings.Cut(config.Lookup(environ, "PATH"), string(filepath.ListSeparator))
	if !filepath.IsAbs(first) || !isSameFile(first, filepath.Dir(executable)) {
		return environ
	}
	prefix := osutil.RealPath(fspath.FromOS(first)).Dir()
	isInstalledTool := osutil.Exists(prefix.Child("uv-receipt.toml"))
	isCached := strings.HasPrefix(prefix.Dir().Base(), "archive-v") && osutil.Exists(prefix.Dir().Dir().Child("CACHEDIR.TAG"))
	if !isInstalledTool && !isCached {
		return environ
	}
	others := slices.DeleteFunc(slices.Clone(environ), func(entry string) bool { return strings.HasPrefix(entry, "PATH=") })
	return append(others, "PATH="+rest)
}

// isUsuallyOffPath reports whether a directory is on PATH only under npx or `uv run`, or while its environment is active.
func isUsuallyOffPath(dir fspath.Abs) bool {
	return strings.Contains(string(dir), "/node_modules/") || osutil.Exists(dir.Dir().Child("pyvenv.cfg"))
}

// dirsOnPath returns the entries of PATH that hold a shadowlens.
func (a *app) dirsOnPath() (dirs []fspath.Abs) {
	for _, entry := range filepath.SplitList(config.Lookup(a.Environ, "PATH")) {
		if !filepath.IsAbs(entry) {
			continue
		}
		dir := fspath.FromOS(entry)
		if program := dir.Child(agentconfig.Program); osutil.IsRegular(program) && osutil.CanExecute(program) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// isAlwaysOnPath reports whether a new shell would find a shadowlens, as far as this one's PATH shows.
func (a *app) isAlwaysOnPath() bool {
	return slices.ContainsFunc(a.dirsOnPath(), func(dir fspath.Abs) bool { return !isUsuallyOffPath(dir) })
}

// whyAgentMissesProgram says why an agent may not find the program by its bare name, and how to mend that. It is "" if all is well.
func (a *app) whyAgentMissesProgram(agent string) string {
	if a.isAlwaysOnPath() {
		return ""
	}
	if dirs := a.dirsOnPath(); len(dirs) > 0 {
		return "`shadowlens` is on PATH only through " + dirs[0].OS() + ", so " + agent + " will find it only if started with this PATH. " +
			"Otherwise the hooks do nothing, and say nothing. " + installForGood
	}
	remedy := installForGood
	if dir := fspath.FromOS(a.Executable).Dir(); !isUsuallyOffPath(dir) {
		remedy = "Add " + dir.OS() + " to PATH."
	}
	return "`shadowlens` is not on PATH, so " + agent + " will not find it: the hooks do nothing, and say nothing. " + remedy
}
