package verify

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"reflect"
	"slices"
	"strings"
	"time"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/config"
)

const defaultSettings = `{
  "timeoutMs": 600000,
  "profiles": {
    "go": {
      "markers": ["go.mod"],
      "commands": ["go build ./...", "go test ./... -count=1", "go vet ./..."]
    },
    "python": {
      "markers": ["pyproject.toml"],
      "commands": ["uv run pytest", "uv run ruff check ."]
    },
    "node": {
      "markers": ["package.json"],
      "commands": ["npm run --if-present lint", "npm run --if-present test", "npm run --if-present build"]
    },
    "rust": {
      "markers": ["Cargo.toml"],
      "commands": ["cargo test", "cargo clippy -- -D warnings"]
    },
    "java": {
      "markers": ["pom.xml"],
      "commands": ["mvn -q test"]
    }
  }
}
`

// settings are the content of the user's configuration file.
type settings struct {
	timeout  time.Duration
	profiles []profileConfig
}

// A profileConfig is a profile as the file has it.
type profileConfig struct {
	name              string
	markers, commands []string
	// activated says that the commands run in the project's environment. Those of the file run in the caller's.
	activated bool
}

// index returns the place of the profile with a name, or -1.
func (s settings) index(name string) int {
	return slices.IndexFunc(s.profiles, func(profile profileConfig) bool { return profile.name == name })
}

// isDefault reports whether the profile with a name is there, and still as the first call wrote it.
func (s settings) isDefault(name string) bool {
	defaults, _ := parseSettings([]byte(defaultSettings)) // a test holds that they are valid
	i := s.index(name)
	j := defaults.index(name)
	return i >= 0 && j >= 0 && reflect.DeepEqual(s.profiles[i], defaults.profiles[j])
}

// settingsPath returns the user's file as the user wrote it, so a relative path starts at the working directory.
func settingsPath(environ []string) string {
	return config.ExpandHome(cmp.Or(config.Lookup(environ, config.VerifyVariable), "~/.config/verify-mcp.json"), environ)
}

// WhereProfilesAre is a sentence for a person whose commands do not start.
func WhereProfilesAre(environ []string) string {
	return "The profiles that say what verify runs are in " + settingsPath(environ) + "."
}

// Markers returns the names of the files by which the profiles know a project. It is empty if the settings cannot be read.
func Markers(environ []string) (markers []string) {
	all, _ := peekSettings(environ) // a run reports the fault
	for _, profile := range all.profiles {
		markers = append(markers, profile.markers...)
	}
	return markers
}

// peekSettings returns what loadSettings would, and writes nothing.
func peekSettings(environ []string) (settings, error) {
	if !osutil.Exists(fspath.Abs(settingsPath(environ))) {
		return parseSettings([]byte(defaultSettings))
	}
	return loadSettings(environ)
}

// loadSettings reads the user's file, which it first writes if there is none.
func loadSettings(environ []string) (settings, error) {
	path := settingsPath(environ)
	if strings.HasPrefix(path, "~/") {
		return settings{}, fmt.Errorf("there is no home directory to hold %s; set HOME or %s", path, config.VerifyVariable)
	}
	file := fspath.Abs(path)
	content, err := osutil.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		if err := writeDefaults(file); err != nil {
			return settings{}, fmt.Errorf("cannot create the configuration %s: %w; set %s to another place",
				path, err, config.VerifyVariable)
		}
		content, err = osutil.ReadFile(file)
	}
	if err != nil {
		return settings{}, fmt.Errorf("cannot read the configuration %s: %w", path, err)
	}
	parsed, err := parseSettings(content)
	if err != nil {
		return settings{}, fmt.Errorf("invalid configuration %s: %w; mend it, or delete it to get the defaults", path, err)
	}
	return parsed, nil
}

// writeDefaults leaves alone a file that has appeared meanwhile.
func writeDefaults(path fspath.Abs) error {
	if err := os.MkdirAll(path.Dir().OS(), 0o700); err != nil {
		return err
	}
	err := osutil.CreateAtomic(path, []byte(defaultSettings), 0o600)
	if err == nil || errors.Is(err, fs.ErrExist) {
		return nil
	}
	return osutil.WriteAtomic(path, []byte(defaultSettings), 0o600) // some file systems have no hard links
}
