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

	"github.com/pelletier/go-toml/v2"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/project"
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
func (s search) poetry(dir fspath.Abs, pyproject document) []fspath.Abs {
	configDir := cmp.Or(s.expand(dir, s.variable("POETRY_CONFIG_DIR")), s.userDir(configHome, "pypoetry"))
	local := readTOML(dir.Child("poetry.toml"))
	global := readTOML(configDir.Child("config.toml"))
	setting := func(variable string, keys ...string) string {
		return cmp.Or(s.variable(variable), local.text(keys...), global.text(keys...))
	}
	cache := cmp.Or(s.expand(dir, setting("POETRY_CACHE_DIR", "cache-dir")), s.userDir(cacheHome, "pypoetry"))
	written := cmp.Or(setting("POETRY_VIRTUALENVS_PATH", "virtualenvs", "path"), "{cache-dir}/virtualenvs")
	store := s.expand(dir, strings.ReplaceAll(written, "{cache-dir}", cache.OS()))

	const maxName = 42
	name := normalName(cmp.Or(pyproject.text("project", "name"), pyproject.text("tool", "poetry", "name"), "non-package-mode"))
	name = name[:min(len(name), maxName)] + "-" + pathID(dir.OS())
	places := []fspath.Abs{
		store.Child(name + "-py" + readTOML(store.Child("envs.toml")).text(name, "minor")),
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
func (s search) hatch(dir fspath.Abs, pyproject, own document) []fspath.Abs {
	selected := cmp.Or(s.variable("HATCH_ENV"), "default")
	written := cmp.Or(s.variable("HATCH_ENV_TYPE_VIRTUAL_PATH"),
		own.text("envs", selected, "path"), pyproject.text("tool", "hatch", "envs", selected, "path"))
	if written != "" {
		return []fspath.Abs{dir.Resolve(written)}
	}

	settings := readTOML(cmp.Or(s.expand(dir, s.variable("HATCH_CONFIG")), s.userDir(configHome, "hatch/config.toml")))
	data := cmp.Or(s.expand(dir, cmp.Or(s.variable("HATCH_DATA_DIR"), settings.text("dirs", "data"))), s.userDir(dataHome, "hatch"))
	store := cmp.Or(s.expand(dir, settings.text("dirs", "env", "virtual")), data.Join("env/virtual"))
	id := hatchID(dir.OS())
	projectName := cmp.Or(normalName(pyproject.text("project", "name")), id+"-unmanaged")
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

func normalName(name string) string { return strings.ReplaceAll(canonical(name), "_", "-") }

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

// A userHome is a place where programs keep one kind of a user's files.
type userHome struct {
	variable   string
	xdg, macOS fspath.Rel
}

var (
	cacheHome  = userHome{"XDG_CACHE_HOME", ".cache", "Library/Caches"}
	configHome = userHome{"XDG_CONFIG_HOME", ".config", "Library/Application Support"}
	dataHome   = userHome{"XDG_DATA_HOME", ".local/share", "Library/Application Support"}
)

func (s search) xdgDir(home userHome) fspath.Abs {
	return cmp.Or(absolute(s.variable(home.variable)), s.inHome(home.xdg), fspath.Top)
}

// userDir follows the platformdirs package, of which only later releases read the XDG variables on macOS.
func (s search) userDir(home userHome, rel fspath.Rel) fspath.Abs {
	dir := s.xdgDir(home).Join(rel)
	if runtime.GOOS == "darwin" && (s.variable(home.variable) == "" || !osutil.Exists(dir)) {
		return s.inHome(home.macOS).Join(rel)
	}
	return dir
}

// expand reads a path from a manager's setting, which may start with the home directory or be relative to the project.
func (s search) expand(dir fspath.Abs, written string) fspath.Abs {
	if written == "" {
		return ""
	}
	for _, home := range []string{"~/", "$HOME/", "${HOME}/"} {
		if rest, ok := strings.CutPrefix(written, home); ok {
			return s.inHome(fspath.Rel(rest))
		}
	}
	return dir.Resolve(written)
}

// A document is the content of a TOML file.
type document map[string]any

// readTOML returns nil for a file that is absent, empty or invalid.
func readTOML(path fspath.Abs) (content document) {
	if source := readText(path); source == "" || toml.Unmarshal([]byte(source), &content) != nil {
		return nil
	}
	return content
}

// text returns the string under a path of keys, or "".
func (d document) text(keys ...string) string {
	var value any = map[string]any(d)
	for _, key := range keys {
		table, _ := value.(map[string]any)
		value = table[key]
	}
	found, _ := value.(string)
	return found
}
