package replica

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/config"
)

// environ returns the caller's variables as commands in the replica need them.
func (b *builder) environ(caller []string) []string {
	var environ []string
	set := func(key, value string) {
		environ = slices.DeleteFunc(environ, func(entry string) bool { return strings.HasPrefix(entry, key+"=") })
		environ = append(environ, key+"="+value)
	}
	for _, entry := range caller {
		switch key, value, _ := strings.Cut(entry, "="); key {
		case "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY": // A git hook has these.
		case "HOME":
			set(key, value)
		default:
			set(key, b.redirectList(value))
		}
	}
	dir := b.toReplica(b.root)
	set("PWD", dir.OS())
	// The runtime directory may itself lie in a repository.
	set("GIT_CEILING_DIRECTORIES", prependPath(b.home, config.Lookup(environ, "GIT_CEILING_DIRECTORIES")))

	set("PYTHONPATH", prependPath(b.hookDir(), config.Lookup(environ, "PYTHONPATH")))
	if b.bytecodeDir == "" {
		set("PYTHONDONTWRITEBYTECODE", "1")
	} else {
		set("PYTHONDONTWRITEBYTECODE", "")
		set("PYTHONPYCACHEPREFIX", b.bytecodeDir.OS())
	}
	uvEnv := cmp.Or(config.Lookup(environ, "UV_PROJECT_ENVIRONMENT"), ".venv")
	if slices.ContainsFunc(b.uvCandidates(uvEnv), osutil.IsDir) {
		set("UV_NO_SYNC", "1")
	} else if !filepath.IsLocal(uvEnv) {
		set("UV_PROJECT_ENVIRONMENT", b.home.Child("uv").OS())
	}

	// These override Cargo's configuration files, which can name a directory that the real project shares.
	for _, project := range []fspath.Abs{b.toReplica(b.top), dir} {
		if has(project, "Cargo.toml") || project == dir && config.Lookup(caller, "CARGO_TARGET_DIR") != "" {
			set("CARGO_TARGET_DIR", project.Child("target").OS())
			set("CARGO_BUILD_BUILD_DIR", project.Child("target").OS())
			break
		}
	}
	return environ
}

// uvCandidates returns where uv may look for the environment of the replica.
func (b *builder) uvCandidates(name string) []fspath.Abs {
	dirs := []fspath.Abs{b.toReplica(b.root).Resolve(name)}
	for dir := b.root; dir != b.top; {
		dir = dir.Dir()
		if strings.Contains(readText(dir.Child("pyproject.toml")), "[tool.uv.workspace]") || !has(b.root, "pyproject.toml") {
			dirs = append(dirs, b.toReplica(dir).Resolve(name))
		}
	}
	return dirs
}

// redirectList redirects the paths in a variable's value. A path to something that was left out is kept.
func (b *builder) redirectList(value string) string {
	paths := strings.Split(value, ":")
	for i, path := range paths {
		moved := b.redirect(path)
		if moved != path && (osutil.Exists(fspath.FromOS(moved)) || !osutil.Exists(fspath.FromOS(path))) {
			paths[i] = moved
		}
	}
	return strings.Join(paths, ":")
}

func prependPath(first fspath.Abs, list string) string {
	if list == "" {
		return first.OS()
	}
	return first.OS() + ":" + list
}
