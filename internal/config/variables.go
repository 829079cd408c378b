package config

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
)

const (
	// maxSeconds keeps a timeout from overflowing a time.Duration.
	maxSeconds = math.MaxInt32
	// maxAmount leaves room for arithmetic on a limit.
	maxAmount = math.MaxInt >> 8
)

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

// UnconfinedVariable lets a trusted project's programs run on a system that cannot confine them.
const UnconfinedVariable = prefix + "UNCONFINED"

// Unconfined reports whether UnconfinedVariable is on.
func Unconfined(environ []string) bool { return Lookup(environ, UnconfinedVariable) == "1" }

// SandboxVariable has verify's commands confined.
const SandboxVariable = prefix + "SANDBOX"

// Sandbox reports whether SandboxVariable is on. A value that is neither on nor off is an error, so that a typo cannot turn it off.
func Sandbox(environ []string) (bool, error) {
	on, err := parseBool(cmp.Or(strings.TrimSpace(Lookup(environ, SandboxVariable)), "0"))
	if err != nil {
		return false, fmt.Errorf("%s: %w", SandboxVariable, err)
	}
	return on, nil
}
