package verify

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/base/text"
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
	return slices.IndexFunc(s.profiles, func(r profileConfig) bool { return r.name == name })
}

// isDefault reports whether the profile with a name is there, and still as the first call wrote it.
func (s settings) isDefault(name string) bool {
	defaults, _ := parseSettings([]byte(defaultSettings)) // a test holds that they are valid
	i, j := s.index(name), defaults.index(name)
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
			return settings{}, fmt.Errorf("cannot create the configuration %s: %w; set %s to another place", path, err, config.VerifyVariable)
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

// asUTF8 decodes a file by its byte order mark.
// It refuses invalid bytes, since the JSON decoder would replace them, and a different command would run.
func asUTF8(saved []byte) ([]byte, error) {
	content, _, _ := text.Decode(saved) // what it cannot decode stays, and is found below
	if text.IsWide(content) {
		return nil, errors.New("it is in UTF-32, or in UTF-16 without a byte order mark, and must be saved as UTF-8")
	}
	for i, line := range text.Lines(content) {
		if !utf8.ValidString(line) {
			return nil, fmt.Errorf("line %d is not UTF-8, as which the file must be saved", i+1)
		}
	}
	return []byte(content), nil
}

func parseSettings(saved []byte) (settings, error) {
	content, err := asUTF8(saved)
	if err != nil {
		return settings{}, err
	}
	var top map[string]json.RawMessage
	err = json.Unmarshal(content, &top)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return settings{}, fmt.Errorf("line %d is not JSON: %w", 1+bytes.Count(content[:max(syntax.Offset-1, 0)], []byte("\n")), err)
	} else if top == nil {
		return settings{}, errors.New("it must hold an object with timeoutMs and profiles")
	}

	var millis float64
	if json.Unmarshal(top["timeoutMs"], &millis) != nil || millis < 1 || millis != math.Trunc(millis) {
		return settings{}, errors.New("timeoutMs must be a positive integer")
	}
	const longest = 1e12 // more would overflow a Duration
	parsed := settings{timeout: time.Duration(min(millis, longest)) * time.Millisecond}

	profiles := json.NewDecoder(bytes.NewReader(top["profiles"]))
	if opening, _ := profiles.Token(); opening != json.Delim('{') {
		return settings{}, errors.New("profiles must be an object")
	}
	for profiles.More() {
		r, err := parseProfile(profiles)
		if err != nil {
			return settings{}, err
		}
		// As in JavaScript, a repeated name keeps its first place and its last value.
		if i := parsed.index(r.name); i >= 0 {
			parsed.profiles[i] = r
		} else {
			parsed.profiles = append(parsed.profiles, r)
		}
	}
	return parsed, nil
}

// parseProfile reads the next member of an object that is known to be valid JSON.
func parseProfile(profiles *json.Decoder) (r profileConfig, err error) {
	key, _ := profiles.Token()
	r.name, _ = key.(string)
	var members map[string]json.RawMessage
	if profiles.Decode(&members) != nil || members == nil {
		return r, fmt.Errorf("profiles.%s must be an object with markers and commands", r.name)
	}
	if r.markers, err = parseTexts(members["markers"], "profiles."+r.name+".markers"); err != nil {
		return r, err
	}
	r.commands, err = parseTexts(members["commands"], "profiles."+r.name+".commands")
	return r, err
}

func parseTexts(value json.RawMessage, key string) ([]string, error) {
	var texts []string
	if json.Unmarshal(value, &texts) != nil || texts == nil {
		return nil, fmt.Errorf("%s must be an array of strings", key)
	}
	for i, s := range texts {
		if strings.TrimSpace(s) == "" || strings.Contains(s, "\x00") {
			return nil, fmt.Errorf("%s[%d] must be a string that is not blank and holds no NUL", key, i)
		}
	}
	return texts, nil
}
