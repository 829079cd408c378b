package env

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/base/tomlfile"
	"shadowlens/internal/project"
	"shadowlens/internal/python/requirements"
)

// managed returns the places where the project managers keep an environment for the root, or for a project above it.
func (s search) managed() (found []candidate) {
	for _, dir := range s.dirs {
		add := func(manager string, places ...fspath.Abs) {
			for _, place := range places {
				found = append(found, candidate{place, manager + " keeps it for the project"})
			}
		}
		add("pixi", dir.Join(".pixi/envs/default"))
		if python := absolute(strings.TrimSpace(readText(dir.Child(".pdm-python")))); python != "" && isMarked(python.Dir().Dir()) {
			add("PDM", python.Dir().Dir())
		}
		if osutil.Exists(dir.Child("Pipfile")) {
			add("Pipenv", s.pipenv(dir)...)
		}
		pyproject := readTOML(dir.Child(project.SettingsFile))
		if pyproject != nil {
			add("Poetry", s.poetry(dir, pyproject)...)
		}
		if own := readTOML(dir.Child("hatch.toml")); pyproject != nil || own != nil {
			add("Hatch", s.hatch(dir, pyproject, own)...)
		}
	}
	return found
}

// poetry returns the environment that `poetry env use` chose, that for the python3 on PATH, and then the others, newest first.
func (s search) poetry(dir fspath.Abs, pyproject tomlfile.Table) []fspath.Abs {
	configDir := cmp.Or(s.expand(dir, s.variable("POETRY_CONFIG_DIR")), s.userDir(configHome, "pypoetry"))
	local := readTOML(dir.Child("poetry.toml"))
	global := readTOML(configDir.Child("config.toml"))
	setting := func(variable string, keys ...string) string {
		return cmp.Or(s.variable(variable), local.Text(keys...), global.Text(keys...))
	}
	cache := cmp.Or(s.expand(dir, setting("POETRY_CACHE_DIR", "cache-dir")), s.userDir(cacheHome, "pypoetry"))
	written := cmp.Or(setting("POETRY_VIRTUALENVS_PATH", "virtualenvs", "path"), "{cache-dir}/virtualenvs")
	store := s.expand(dir, strings.ReplaceAll(written, "{cache-dir}", cache.OS()))

	const maxName = 42
	name := requirements.Normalize(cmp.Or(pyproject.Text("project", "name"), pyproject.Text("tool", "poetry", "name"), "non-package-mode"))
	name = name[:min(len(name), maxName)] + "-" + pathID(dir.OS())
	places := []fspath.Abs{
		store.Child(name + "-py" + readTOML(store.Child("envs.toml")).Text(name, "minor")),
		store.Child(name + "-py" + strings.TrimPrefix(osutil.RealPath(s.firstPython()).Base(), "python")),
	}
	return append(places, newestFirst(store, func(entry string) bool { return strings.HasPrefix(entry, name+"-py") })...)
}

func (s search) pipenv(dir fspath.Abs) []fspath.Abs {
	store := cmp.Or(s.expand(dir, s.variable("WORKON_HOME")), s.xdgDir(dataHome).Child("virtualenvs"))
	// A file named .venv holds the environment's path or its name.
	written := strings.TrimSpace(readText(dir.Child(".venv")))
	if strings.Contains(written, "/") {
		return []fspath.Abs{dir.Resolve(written)}
	}
	if name := cmp.Or(written, s.variable("PIPENV_CUSTOM_VENV_NAME")); name != "" {
		return []fspath.Abs{store.Resolve(name)}
	}
	// The directory's name comes first, which each release cleans in its own way. The interpreter's may follow.
	id := "-" + pathID(dir.Child("Pipfile").OS())
	return newestFirst(store, func(entry string) bool { return strings.Contains(entry, id) })
}

// hatch returns the places of the default environment, or of the one that HATCH_ENV selects. own is the project's hatch.toml.
func (s search) hatch(dir fspath.Abs, pyproject, own tomlfile.Table) []fspath.Abs {
	selected := cmp.Or(s.variable("HATCH_ENV"), "default")
	written := cmp.Or(s.variable("HATCH_ENV_TYPE_VIRTUAL_PATH"),
		own.Text("envs", selected, "path"), pyproject.Text("tool", "hatch", "envs", selected, "path"))
	if written != "" {
		return []fspath.Abs{dir.Resolve(written)}
	}

	settings := readTOML(cmp.Or(s.expand(dir, s.variable("HATCH_CONFIG")), s.userDir(configHome, "hatch/config.toml")))
	data := cmp.Or(s.expand(dir, cmp.Or(s.variable("HATCH_DATA_DIR"), settings.Text("dirs", "data"))), s.userDir(dataHome, "hatch"))
	store := cmp.Or(s.expand(dir, settings.Text("dirs", "env", "virtual")), data.Join("env/virtual"))
	id := hatchID(dir.OS())
	projectName := cmp.Or(requirements.Normalize(pyproject.Text("project", "name")), id+"-unmanaged")
	name := selected
	if selected == "default" {
		name = projectName
	}
	if dir.Contains(store) || store == s.inHome(".virtualenvs") {
		return []fspath.Abs{store.Resolve(name)}
	}
	return []fspath.Abs{store.Resolve(projectName).Child(id).Resolve(name)}
}

// patchRelease matches what follows "3.12" or "3" in the name of a release, and not in "3.12-dev" or "3.12.0rc1".
var patchRelease = regexp.MustCompile(`^(\.\d+)+$`)

// pyenv returns the versions that pyenv's shim would choose in the root. Its global version is left to the toolchain's python3.
func (s search) pyenv() (found []candidate) {
	home := absolute(s.variable("PYENV_ROOT"))
	for _, dir := range s.path {
		if home == "" && dir.Base() == "shims" && strings.Contains(dir.Dir().Base(), "pyenv") {
			home = dir.Dir()
		}
	}
	home = cmp.Or(home, s.inHome(".pyenv"))
	if !osutil.IsDir(home) || s.isShadowed(home.Child("shims")) {
		return nil
	}

	versions := home.Child("versions")
	names, source := s.pyenvVersions()
	for _, name := range names {
		if name == "system" {
			break
		}
		name = strings.TrimPrefix(name, "python-")
		exact := newestFirst(versions, func(entry string) bool { return entry == name })
		releases := newestFirst(versions, func(entry string) bool {
			rest, ok := strings.CutPrefix(entry, name)
			return ok && patchRelease.MatchString(rest)
		})
		for _, dir := range slices.Concat(exact, releases) {
			found = append(found, candidate{dir, source + " selects it in pyenv"})
		}
		if strings.Contains(name, "/envs/") && filepath.IsLocal(name) {
			found = append(found, candidate{versions.Resolve(name), source + " selects it in pyenv"})
		}
	}
	return found
}

// pyenvVersions returns the names that are selected for the root, and what selects them.
func (s search) pyenvVersions() (names []string, source string) {
	if selected := s.variable("PYENV_VERSION"); selected != "" {
		return strings.Split(selected, ":"), "PYENV_VERSION"
	}
	const file = ".python-version"
	for dir := range s.root.Ancestors() {
		if !osutil.Exists(dir.Child(file)) {
			continue
		}
		for line := range strings.Lines(readText(dir.Child(file))) {
			if words := strings.Fields(line); len(words) > 0 && !strings.HasPrefix(words[0], "#") {
				names = append(names, words[0])
			}
		}
		break
	}
	return names, file
}

// pathID is the digest by which Poetry, Pipenv and Hatch all tell projects of one name apart.
func pathID(path string) string {
	sum := sha256.Sum256([]byte(path))
	return base64.URLEncoding.EncodeToString(sum[:6])
}

func hatchID(path string) string {
	if runtime.GOOS == "darwin" {
		path = strings.ToLower(path)
	}
	return pathID(path)
}

var digits = regexp.MustCompile(`\d+`)

// newestFirst returns the entries of dir that match, with the highest version in its name first.
func newestFirst(dir fspath.Abs, matches func(name string) bool) (found []fspath.Abs) {
	entries, _ := os.ReadDir(dir.OS()) // a manager that is not in use has no directory
	for _, entry := range entries {
		if matches(entry.Name()) {
			found = append(found, dir.Child(entry.Name()))
		}
	}
	slices.SortStableFunc(found, func(a, b fspath.Abs) int {
		return slices.CompareFunc(digits.FindAllString(b.Base(), -1), digits.FindAllString(a.Base(), -1), compareNumbers)
	})
	return found
}

func compareNumbers(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) }

// readTOML returns nil for a file that is absent, empty or invalid.
func readTOML(path fspath.Abs) tomlfile.Table {
	if source := readText(path); source != "" {
		return tomlfile.Parse(source)
	}
	return nil
}
