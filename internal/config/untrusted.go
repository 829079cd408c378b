package config

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"

	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/text"
)

// The keys that a project or a request may set.
const (
	keyMode          = "default_mode"
	keySafetyMode    = "default_safety_mode"
	keyUVOffline     = "uv_offline"
	keyStrictPatches = "strict_patches"
	keyExclusions    = "workspace_exclusions"
	keySecretFiles   = "secret_file_patterns"
	keyLiterals      = "secret_redaction_patterns"
)

// Untrusted lists are bounded, since every file is matched against each pattern and every reply against each literal.
const (
	maxLiterals    = 32
	maxPatterns    = 256
	maxEntryLength = 500
)

// ErrSyntax marks a pyproject.toml that is not TOML.
var ErrSyntax = errors.New("pyproject.toml is not valid TOML")

// A layer is one table of untrusted settings. Its source names it in errors.
type layer struct {
	source string
	values map[string]json.RawMessage
}

// WithProject returns c as changed by [tool.agent_quality_mcp] and then [tool.shadowlens] in the text of a pyproject.toml.
// With an error it returns c and the valid redaction literals of both tables, so that the refusal is redacted too.
func (c Config) WithProject(pyproject []byte) (Config, error) {
	tools, err := parseTools(pyproject)
	if err != nil {
		return c, err
	}
	var layers []layer
	var malformed error
	for _, name := range []string{"agent_quality_mcp", "shadowlens"} {
		table, ok := tools[name].(map[string]any)
		if !ok && tools[name] != nil {
			malformed = fmt.Errorf("tool.%s in pyproject.toml must be a table: write it as [tool.%[1]s]", name)
		}
		values := asJSON(table)
		if name == "shadowlens" {
			_, err := decodeVerify(values)
			malformed = cmp.Or(malformed, err)
			delete(values, keyVerify)
		}
		layers = append(layers, layer{"[tool." + name + "] in pyproject.toml", values})
	}
	if malformed != nil {
		return c.withLiteralsOf(layers), malformed
	}
	return c.with(layers...)
}

// parseTools returns the [tool] table of a pyproject.toml.
func parseTools(pyproject []byte) (map[string]any, error) {
	if text.IsWide(pyproject) {
		return nil, fmt.Errorf("%w: it is in UTF-16 or UTF-32; save it as UTF-8", ErrSyntax)
	}
	var document map[string]any
	if err := toml.Unmarshal(bytes.TrimPrefix(pyproject, []byte(text.BOM)), &document); err != nil {
		if located, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, column := located.Position()
			return nil, fmt.Errorf("%w: line %d, column %d: %w", ErrSyntax, line, column, err)
		}
		return nil, fmt.Errorf("%w: %w", ErrSyntax, err)
	}
	tools, _ := document["tool"].(map[string]any)
	return tools, nil
}

// asJSON lets one decoder serve both sources. What JSON cannot hold, such as nan, becomes empty, which no key accepts.
func asJSON(table map[string]any) map[string]json.RawMessage {
	values := make(map[string]json.RawMessage, len(table))
	for key, value := range table {
		values[key], _ = json.Marshal(value)
	}
	return values
}

// WithOverrides returns c as changed by a request's config_overrides, in which null means absent.
// With an error it returns c and the request's valid redaction literals, so that the refusal is redacted too.
func (c Config) WithOverrides(overrides map[string]json.RawMessage) (Config, error) {
	return c.with(layer{"config_overrides", overrides})
}

func (c Config) with(layers ...layer) (Config, error) {
	next := c
	for _, l := range layers {
		for _, key := range slices.Sorted(maps.Keys(l.values)) {
			if err := next.set(key, l.values[key]); err != nil {
				return c.withLiteralsOf(layers), fmt.Errorf("%q in %s: %w", key, l.source, err)
			}
		}
	}
	return next, nil
}

// withLiteralsOf keeps the redaction literals of layers that were refused.
func (c Config) withLiteralsOf(layers []layer) Config {
	for _, l := range layers {
		var given []string
		// Decoding goes on past an entry of the wrong type and leaves it empty, which checkEntry rejects.
		_ = json.Unmarshal(l.values[keyLiterals], &given)
		given = slices.DeleteFunc(given, func(literal string) bool { return checkEntry(literal) != nil })
		c.literals = lists.Union(c.literals, given[:min(len(given), maxPatterns)])
	}
	return c
}

func (c *Config) set(key string, value json.RawMessage) error {
	switch key {
	case keyMode:
		return decode(value, "a string", assignTo(&c.DefaultMode, ParseMode))
	case keySafetyMode:
		return decode(value, "a string", assignTo(&c.DefaultSafetyMode, parseDefaultSafetyMode))
	case keyUVOffline:
		return decode(value, "true", enableOnly(&c.UVOffline))
	case keyStrictPatches:
		return decode(value, "true", enableOnly(&c.StrictPatches))
	case keyExclusions:
		return decode(value, "a list of strings", addTo(&c.exclusions, maxPatterns, parseExclusion))
	case keySecretFiles:
		return decode(value, "a list of strings", addTo(&c.secretPatterns, maxPatterns, parseSecretPattern))
	case keyLiterals:
		return decode(value, "a list of strings", addTo(&c.literals, maxLiterals, verbatim))
	case "command_paths":
		return fmt.Errorf("only the server's environment may choose a tool: remove it, and set %sRUFF or its like there", prefix)
	}
	if slices.ContainsFunc(c.variables(), func(v variable) bool { return v.key == key }) {
		return fmt.Errorf("only the server's environment may set a limit: remove it, and set %s there", prefix+strings.ToUpper(key))
	}
	known := []string{keyMode, keySafetyMode, keyUVOffline, keyStrictPatches, keyExclusions, keySecretFiles, keyLiterals}
	return fmt.Errorf("no such setting: remove it, or use one of %s", strings.Join(known, ", "))
}

// decode passes value to use unless it is null. Its error does not quote the value, which may be a secret.
func decode[T any](value json.RawMessage, want string, use func(T) error) error {
	var decoded *T
	if json.Unmarshal(value, &decoded) != nil {
		return fmt.Errorf("the value must be %s", want)
	}
	if decoded == nil {
		return nil
	}
	return use(*decoded)
}

func enableOnly(safeguard *bool) func(bool) error {
	return func(on bool) error {
		if *safeguard && !on {
			return errors.New("a project or a request may turn this on, but not off: remove it")
		}
		*safeguard = on
		return nil
	}
}

func addTo(list *[]string, limit int, parse func(string) (string, error)) func([]string) error {
	return func(entries []string) error {
		for i, entry := range entries {
			parsed, err := parse(entry)
			if err := cmp.Or(checkEntry(entry), err); err != nil {
				return fmt.Errorf("entry %d %w", i+1, err)
			}
			entries[i] = parsed
		}
		*list = lists.Union(*list, entries)
		if len(*list) > limit {
			return fmt.Errorf("%d entries are too many: keep at most %d", len(*list), limit)
		}
		return nil
	}
}

func checkEntry(entry string) error {
	if strings.TrimSpace(entry) == "" {
		return errors.New("is blank: remove it")
	}
	if utf8.RuneCountInString(entry) > maxEntryLength {
		return fmt.Errorf("is too long: keep it to %d characters", maxEntryLength)
	}
	return nil
}

func verbatim(literal string) (string, error) { return literal, nil }
