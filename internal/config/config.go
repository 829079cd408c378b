// Package config holds the settings of a validation and decides who may set each one.
//
// Settings are layered: Default, then the server's environment, which is trusted, then the
// project and the request, which may only make a validation safer.
package config

import (
	"fmt"
	"slices"
	"time"

	"shadowlens/internal/base/lists"
)

// Limits bound the resources of one validation. Only the server's environment can change them.
type Limits struct {
	RequestTimeoutSeconds    int `json:"request_timeout_seconds"`
	SubprocessTimeoutSeconds int `json:"subprocess_timeout_seconds"`
	MaxPatchBytes            int `json:"max_patch_bytes"`
	MaxChangedFiles          int `json:"max_changed_files"`
	MaxChangedFileBytes      int `json:"max_changed_file_bytes"`
	MaxWorkspaceCopyBytes    int `json:"max_workspace_copy_bytes"`
	MaxOutputBytes           int `json:"max_output_bytes"`
	MaxDiagnostics           int `json:"max_diagnostics"`
}

// RequestTimeout is the time that a whole validation may take.
func (l Limits) RequestTimeout() time.Duration {
	return time.Duration(l.RequestTimeoutSeconds) * time.Second
}

// SubprocessTimeout is the time that one run of a tool may take.
func (l Limits) SubprocessTimeout() time.Duration {
	return time.Duration(l.SubprocessTimeoutSeconds) * time.Second
}

// Config is a value: no method changes it, and copies may be used concurrently.
type Config struct {
	Limits
	// MaxMemoryBytes is what the checkers of all workspaces together may keep. Zero leaves that to the engine.
	MaxMemoryBytes int

	DefaultMode       Mode
	DefaultSafetyMode SafetyMode
	UVOffline         bool
	StrictPatches     bool

	// The lists hold only what was added to the built-in rules, sorted and without repeats.
	// Copies share them, so they are replaced, never written to.
	exclusions     []string
	secretPatterns []string
	literals       []string

	// environ holds the variables that may pin one of the tools.
	environ []string
	tools   []string
}

// Default returns the settings that hold when nobody has set any.
func Default() Config {
	return Config{
		Limits: Limits{
			RequestTimeoutSeconds:    600,
			SubprocessTimeoutSeconds: 300,
			MaxPatchBytes:            5_000_000,
			MaxChangedFiles:          1_000,
			MaxChangedFileBytes:      5_000_000,
			MaxWorkspaceCopyBytes:    2_000_000_000,
			MaxOutputBytes:           20_000,
			MaxDiagnostics:           200,
		},
		DefaultMode:       Standard,
		DefaultSafetyMode: ReadOnly,
		UVOffline:         true,
	}
}

// RedactionLiterals returns the strings of secret_redaction_patterns.
func (c Config) RedactionLiterals() []string { return slices.Clone(c.literals) }

// Public is the view of a Config that a client may see. Lists that could reveal local details are counted or left empty.
type Public struct {
	Limits

	DefaultMode             Mode              `json:"default_mode"`
	DefaultSafetyMode       SafetyMode        `json:"default_safety_mode"`
	UVOffline               bool              `json:"uv_offline"`
	StrictPatches           bool              `json:"strict_patches"`
	WorkspaceExclusions     []string          `json:"workspace_exclusions"`
	SecretFilePatterns      []string          `json:"secret_file_patterns"`
	SecretRedactionPatterns []string          `json:"secret_redaction_patterns"`
	CommandPaths            map[string]string `json:"command_paths"`
}

// Public returns the view of c that a client may see. None of its lists or maps is nil.
func (c Config) Public() Public {
	paths := map[string]string{}
	for _, tool := range c.tools {
		if path, _ := Pin(c.environ, tool); path != "" {
			paths[tool] = path
		}
	}
	count := func(key string, patterns ...[]string) []string {
		return []string{fmt.Sprintf("<%s:count=%d>", key, len(lists.Union(patterns...)))}
	}
	return Public{
		Limits:                  c.Limits,
		DefaultMode:             c.DefaultMode,
		DefaultSafetyMode:       c.DefaultSafetyMode,
		UVOffline:               c.UVOffline,
		StrictPatches:           c.StrictPatches,
		WorkspaceExclusions:     count(keyExclusions, excludedAnywhere, outputNames, c.exclusions),
		SecretFilePatterns:      count(keySecretFiles, secretFiles, c.secretPatterns),
		SecretRedactionPatterns: []string{},
		CommandPaths:            paths,
	}
}

// WithTools returns c with the names of the tools whose pins Public shows.
// The environment alone cannot tell a pin from a mistyped variable, whose value must not be shown.
func (c Config) WithTools(names []string) Config {
	c.tools = names
	return c
}
