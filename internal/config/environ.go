package config

import (
	"cmp"
	"slices"
	"strings"

	"shadowlens/internal/base/lists"
)

const (
	prefix       = "SHADOWLENS_"
	compatPrefix = "AGENT_QUALITY_MCP_"

	runtimeDirVariable = prefix + "RUNTIME_DIR"
	dataDirVariable    = prefix + "DATA_DIR"
)

// Relevant returns the KEY=value entries of environ that a validation reads.
func Relevant(environ []string) []string {
	return filter(withoutIndexCredentials(environ), func(key string) bool {
		return isLocale(key) || isOurs(key) || isForUV(key) || slices.Contains(placeVariables, key)
	})
}

// VerifyVariable names the file with the user's settings for verify.
const VerifyVariable = "VERIFY_MCP_CONFIG"

// Variables lists the variables that a server reads, for a client that passes on only those that it is told of.
// tools are the names of the programs that can be pinned.
func Variables(tools []string) []string {
	names := []string{
		runtimeDirVariable, dataDirVariable, UnconfinedVariable, SandboxVariable, VerifyVariable,
		"MYPYPATH", "DJANGO_SETTINGS_MODULE",
	}
	for _, setting := range new(Config).variables() {
		names = append(names, setting.name())
	}
	for _, tool := range tools {
		names = append(names, pinVariables(tool)...)
	}
	return lists.Union(names, placeVariables, lockOptions, lockLocations)
}

// placeVariables say where programs, packages and their settings are.
// They are listed in full, since others with the same prefixes hold passwords.
var placeVariables = []string{
	"PATH", "HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "GIT_CONFIG_GLOBAL",
	"PYTHONPATH", "PYTHONUSERBASE", "PYTHONNOUSERSITE",
	"VIRTUAL_ENV", "CONDA_PREFIX", "CONDA_DEFAULT_ENV", "UV_PROJECT_ENVIRONMENT", "PYENV_ROOT", "PYENV_VERSION",
	"POETRY_CACHE_DIR", "POETRY_CONFIG_DIR", "POETRY_VIRTUALENVS_PATH", "WORKON_HOME", "PIPENV_CUSTOM_VENV_NAME",
	"HATCH_CONFIG", "HATCH_DATA_DIR", "HATCH_ENV", "HATCH_ENV_TYPE_VIRTUAL_PATH",
}

// callerPath holds a caller's PATH where the daemon has put its own in that variable.
const callerPath = "shadowlens.caller_path"

// SaveCallerPath returns an entry from which CallerPath can tell the PATH of environ after that has been replaced.
func SaveCallerPath(environ []string) string { return callerPath + "=" + Lookup(environ, "PATH") }

// CallerPath returns the caller's own PATH. It shows which environment is activated, and nothing may be run from it.
func CallerPath(environ []string) string {
	return cmp.Or(Lookup(environ, callerPath), Lookup(environ, "PATH"))
}

// Locale returns the entries of environ that select a language and an encoding.
func Locale(environ []string) []string { return filter(environ, isLocale) }

func isOurs(key string) bool {
	return strings.HasPrefix(key, prefix) || strings.HasPrefix(key, compatPrefix)
}

func isLocale(key string) bool {
	return key == "LANG" || key == "LANGUAGE" || strings.HasPrefix(key, "LC_")
}

func filter(environ []string, keep func(key string) bool) []string {
	return lists.Filter(environ, func(entry string) bool {
		key, _, ok := strings.Cut(entry, "=")
		return ok && keep(key)
	})
}

// Lookup returns the value of key in environ, or "". The last entry wins, as it does for a child process.
func Lookup(environ []string, key string) string {
	for _, entry := range slices.Backward(environ) {
		if name, value, _ := strings.Cut(entry, "="); name == key {
			return value
		}
	}
	return ""
}

// Pin returns the path that environ fixes for a tool, and the variable that holds it. Both are empty if there is none.
func Pin(environ []string, tool string) (path, variable string) {
	for _, variable := range pinVariables(tool) {
		if path := Lookup(environ, variable); path != "" {
			return path, variable
		}
	}
	return "", ""
}

func pinVariables(tool string) []string {
	name := strings.ToUpper(strings.ReplaceAll(tool, "-", "_"))
	return []string{prefix + name, compatPrefix + name}
}
