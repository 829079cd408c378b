package replica

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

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
	dir := b.place(b.root)
	set("PWD", dir)
	// The runtime directory may itself lie in a repository.
	set("GIT_CEILING_DIRECTORIES", joinList(b.scratch, config.Lookup(environ, "GIT_CEILING_DIRECTORIES")))

	set("PYTHONPATH", joinList(b.hookDir(), config.Lookup(environ, "PYTHONPATH")))
	set("PYTHONDONTWRITEBYTECODE", "1")
	uvEnv := cmp.Or(config.Lookup(environ, "UV_PROJECT_ENVIRONMENT"), ".venv")
	if slices.ContainsFunc(b.uvCandidates(uvEnv), isDir) {
		set("UV_NO_SYNC", "1")
	} else if !filepath.IsLocal(uvEnv) {
		set("UV_PROJECT_ENVIRONMENT", filepath.Join(b.scratch, "uv"))
	}

	// These override Cargo's configuration files, which can name a directory that the real project shares.
	for _, project := range []string{b.place(b.top), dir} {
		if exists(project, "Cargo.toml") || project == dir && config.Lookup(caller, "CARGO_TARGET_DIR") != "" {
			set("CARGO_TARGET_DIR", filepath.Join(project, "target"))
			set("CARGO_BUILD_BUILD_DIR", filepath.Join(project, "target"))
			break
		}
	}
	return environ
}

// uvCandidates returns where uv may look for the environment of the copy.
func (b *builder) uvCandidates(name string) []string {
	if filepath.IsAbs(name) {
		return []string{name}
	}
	dirs := []string{filepath.Join(b.place(b.root), name)}
	for dir := b.root; dir != b.top; {
		dir = filepath.Dir(dir)
		if strings.Contains(textOf(dir, "pyproject.toml"), "[tool.uv.workspace]") || !exists(b.root, "pyproject.toml") {
			dirs = append(dirs, filepath.Join(b.place(dir), name))
		}
	}
	return dirs
}

// redirectList redirects the paths in a variable's value. One to something that was left out stays real.
func (b *builder) redirectList(value string) string {
	paths := strings.Split(value, ":")
	for i, path := range paths {
		if moved := b.redirect(path); moved != path && (exists(moved) || !exists(path)) {
			paths[i] = moved
		}
	}
	return strings.Join(paths, ":")
}

func joinList(first, rest string) string {
	if rest == "" {
		return first
	}
	return first + ":" + rest
}
