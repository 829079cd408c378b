package config

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"os/user"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
)

const (
	prefix       = "SHADOWLENS_"
	compatPrefix = "AGENT_QUALITY_MCP_"

	runtimeDirVariable = prefix + "RUNTIME_DIR"
	dataDirVariable    = prefix + "DATA_DIR"

	// maxSeconds keeps a timeout from overflowing a time.Duration.
	maxSeconds = math.MaxInt32
	// maxAmount leaves room for arithmetic on a limit.
	maxAmount = math.MaxInt >> 8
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
	names := []string{runtimeDirVariable, dataDirVariable, UnconfinedVariable, SandboxVariable, VerifyVariable, "MYPYPATH", "DJANGO_SETTINGS_MODULE"}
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
	var kept []string
	for _, entry := range environ {
		if key, _, ok := strings.Cut(entry, "="); ok && keep(key) {
			kept = append(kept, entry)
		}
	}
	return kept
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

// FromEnviron returns the defaults as changed by the SHADOWLENS_<KEY> variables. With an error it returns the defaults.
func FromEnviron(environ []string) (Config, error) {
	c := Default()
	for _, setting := range c.variables() {
		variable := setting.name()
		if text := strings.TrimSpace(Lookup(environ, variable)); text != "" {
			if err := setting.set(text); err != nil {
				return Default(), fmt.Errorf("%s, which sets %s: %w", variable, setting.key, err)
			}
		}
	}
	c.environ = filter(environ, isOurs)
	return c, nil
}

// WithTools returns c with the names of the tools whose pins Public shows.
// The environment alone cannot tell a pin from a mistyped variable, whose value must not be shown.
func (c Config) WithTools(names []string) Config {
	c.tools = names
	return c
}

// A variable is a setting that the server's environment can change.
type variable struct {
	key string
	set func(text string) error
}

func (v variable) name() string { return prefix + strings.ToUpper(v.key) }

func (c *Config) variables() []variable {
	return []variable{
		{keyMode, assignTo(&c.DefaultMode, ParseMode)},
		{keySafetyMode, assignTo(&c.DefaultSafetyMode, parseDefaultSafetyMode)},
		{keyUVOffline, assignTo(&c.UVOffline, parseBool)},
		{keyStrictPatches, assignTo(&c.StrictPatches, parseBool)},
		{"request_timeout_seconds", assignTo(&c.RequestTimeoutSeconds, parsePositive(maxSeconds))},
		{"subprocess_timeout_seconds", assignTo(&c.SubprocessTimeoutSeconds, parsePositive(maxSeconds))},
		{"max_patch_bytes", assignTo(&c.MaxPatchBytes, parsePositive(maxAmount))},
		{"max_changed_files", assignTo(&c.MaxChangedFiles, parsePositive(maxAmount))},
		{"max_changed_file_bytes", assignTo(&c.MaxChangedFileBytes, parsePositive(maxAmount))},
		{"max_workspace_copy_bytes", assignTo(&c.MaxWorkspaceCopyBytes, parsePositive(maxAmount))},
		{"max_output_bytes", assignTo(&c.MaxOutputBytes, parsePositive(maxAmount))},
		{"max_memory_bytes", assignTo(&c.MaxMemoryBytes, parsePositive(maxAmount))},
		{"max_diagnostics", assignTo(&c.MaxDiagnostics, parsePositive(maxAmount))},
	}
}

func assignTo[T any](field *T, parse func(string) (T, error)) func(string) error {
	return func(text string) (err error) {
		*field, err = parse(text)
		return err
	}
}

func parseBool(text string) (bool, error) {
	on, err := strconv.ParseBool(text)
	if err != nil {
		return false, errors.New("use true or false")
	}
	return on, nil
}

func parsePositive(limit int) func(string) (int, error) {
	return func(text string) (int, error) {
		n, err := strconv.Atoi(text)
		if err != nil || n < 1 || n > limit {
			return 0, fmt.Errorf("%q is not a whole number from 1 to %d", text, limit)
		}
		return n, nil
	}
}

// RuntimeDir names the directory of the daemon's socket, lock, log and mirrors. It neither creates nor checks it.
func RuntimeDir(environ []string) fspath.Abs {
	return fspath.Abs(cmp.Or(directory(environ, runtimeDirVariable), "/tmp/"+ownDirName()))
}

// SpareRuntimeDir names the directory in which a process works alone if the runtime directory is read-only, as in an agent's sandbox.
func SpareRuntimeDir(environ []string) fspath.Abs {
	return fspath.Abs(cmp.Or(directory(environ, "TMPDIR"), "/tmp")).Child(ownDirName())
}

func ownDirName() string { return "shadowlens-" + strconv.Itoa(os.Getuid()) }

// DataDir names the directory of the installed tools. It is empty for a user who has no home and has named none.
func DataDir(environ []string) string {
	if dir := directory(environ, dataDirVariable); dir != "" {
		return dir
	}
	if home := Home(environ); home != "" {
		return filepath.Join(home, ".local", "share", "shadowlens")
	}
	return ""
}

// CacheDir names the directory of what is kept only to save time. It neither creates nor checks it.
// It is empty for a user who has no home and no absolute XDG_CACHE_HOME.
func CacheDir(environ []string) fspath.Abs {
	if dir := Lookup(environ, "XDG_CACHE_HOME"); filepath.IsAbs(dir) {
		return fspath.FromOS(dir).Child("shadowlens")
	}
	home := Home(environ)
	switch {
	case home == "":
		return ""
	case runtime.GOOS == "darwin":
		return fspath.Top.Resolve(home).Join("Library/Caches/shadowlens")
	}
	return fspath.Top.Resolve(home).Join(".cache/shadowlens")
}

// UnconfinedVariable lets a trusted project's programs run on a system that cannot confine them.
const UnconfinedVariable = prefix + "UNCONFINED"

// Unconfined reports whether UnconfinedVariable is on.
func Unconfined(environ []string) bool { return Lookup(environ, UnconfinedVariable) == "1" }

// SandboxVariable has verify's commands confined.
const SandboxVariable = prefix + "SANDBOX"

// Sandbox reports whether SandboxVariable is on. A value that is neither on nor off is an error, lest a typing mistake lift it.
func Sandbox(environ []string) (bool, error) {
	on, err := parseBool(cmp.Or(strings.TrimSpace(Lookup(environ, SandboxVariable)), "0"))
	if err != nil {
		return false, fmt.Errorf("%s: %w", SandboxVariable, err)
	}
	return on, nil
}

// Home returns HOME, else the account's home directory, else "".
func Home(environ []string) string {
	if home := Lookup(environ, "HOME"); home != "" {
		return home
	}
	if account, err := user.Current(); err == nil {
		return account.HomeDir
	}
	return ""
}

// UserConfigDir returns XDG_CONFIG_HOME if that is absolute, else ~/.config. Ruff and git use it on macOS too.
func UserConfigDir(environ []string) fspath.Abs {
	if dir := Lookup(environ, "XDG_CONFIG_HOME"); filepath.IsAbs(dir) {
		return fspath.FromOS(dir)
	}
	return fspath.Top.Resolve(Home(environ)).Child(".config")
}

// directory reads a variable that names one. It expands ~, since agents start servers without a shell.
func directory(environ []string, key string) string {
	dir := Lookup(environ, key)
	if dir == "" {
		return ""
	}
	if rest, ok := strings.CutPrefix(dir, "~/"); ok {
		dir = filepath.Join(Home(environ), rest)
	}
	if abs, err := filepath.Abs(dir); err == nil {
		return abs
	}
	return dir
}
