package suppress

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/text"
	"shadowlens/internal/patch"
	pyrightconfig "shadowlens/internal/python/pyright/config"
)

// emptyKey stands for a configuration file with no settings.
const emptyKey = "configuration"

// extendKeys are the settings that name another configuration to inherit from.
var extendKeys = []string{"extend", "extends", "tool.ruff.extend", "tool.pyright.extends", "tool.basedpyright.extends"}

// setting is the value of one key, as JSON, and the line that sets it.
type setting struct {
	value string
	line  int
}

// configSuppressions returns each checker's setting that a change adds, alters or removes. It leaves out those known to hide nothing.
func configSuppressions(change patch.Change) (found []api.Suppression) {
	before, after := settingsOf(change.OldPath, change.Old), settingsOf(change.NewPath, change.New)
	// A configuration applies to the directory that it is in, so one that moves is removed and added.
	if change.OldPath != change.NewPath {
		if !change.Copy {
			found = settingChanges(change.OldPath, before, nil)
		}
		before = nil
	}
	return append(found, settingChanges(change.NewPath, before, after)...)
}

func settingChanges(file fspath.Rel, before, after map[string]setting) (found []api.Suppression) {
	// What a setting replaces is not in the patch if it is inherited, or if this is a subdirectory's first configuration.
	inherits := slices.ContainsFunc(extendKeys, func(key string) bool { return after[key].value != "" })
	overrides := inherits || len(before) == 0 && file.Dir() != "."
	for _, key := range slices.Sorted(maps.Keys(after)) {
		was, now := before[key].value, after[key]
		if now.value != was && (was == "" && overrides || !hidesNothing(key, was, now.value)) {
			found = append(found, api.Suppression{File: file, Line: now.line, Text: key + " = " + now.value})
		}
	}
	for _, key := range slices.Sorted(maps.Keys(before)) {
		if _, kept := after[key]; !kept && (len(after) == 0 || key != emptyKey) && !hidesNothing(key, before[key].value, "") {
			found = append(found, api.Suppression{File: file, Line: before[key].line, Text: key + " removed"})
		}
	}
	return found
}

// settingsOf returns a file's settings for the checkers, by dotted key. A file that does not parse has none.
func settingsOf(name fspath.Rel, content []byte) map[string]setting {
	content = bytes.TrimPrefix(content, []byte(text.BOM))
	var table map[string]any
	var lines map[string]int
	var err error
	switch name.Base() {
	case "pyrightconfig.json":
		err = json.Unmarshal(pyrightconfig.PlainJSON(content), &table)
		lines = jsonLines(content, 1)
	case "pyproject.toml", "ruff.toml", ".ruff.toml", "ty.toml", "pyrefly.toml":
		err = toml.Unmarshal(content, &table)
		lines = tomlLines(content)
		keyMypyOverrides(table)
	case "mypy.ini", ".mypy.ini", "setup.cfg":
		return mypyINISettings(content)
	default:
		return nil
	}
	if err != nil {
		return nil
	}
	all := map[string]setting{}
	flatten(all, table, "", 1, lines)
	if name.Base() == "pyproject.toml" {
		maps.DeleteFunc(all, func(key string, _ setting) bool { return !checkerKey.MatchString(key) })
	} else if len(all) == 0 {
		all[emptyKey] = setting{"{}", 1} // Even an empty file takes the place of pyproject.toml.
	}
	return all
}

var checkerKey = regexp.MustCompile(`^tool\.(?:(?:mypy|pyright|basedpyright|ty|pyrefly|ruff)\.|` +
	`(?:shadowlens|agent_quality_mcp)\.(?:workspace_exclusions|secret_file_patterns)$)`)

func flatten(into map[string]setting, table map[string]any, prefix string, parentLine int, lines map[string]int) {
	for name, value := range table {
		key := prefix + name
		line := cmp.Or(lines[key], parentLine)
		if inner, ok := value.(map[string]any); ok {
			flatten(into, inner, key+".", line, lines)
			continue
		}
		var encoded strings.Builder
		encoder := json.NewEncoder(&encoded)
		encoder.SetEscapeHTML(false)
		if encoder.Encode(value) != nil { // TOML has inf and nan
			fmt.Fprint(&encoded, value)
		}
		into[key] = setting{strings.TrimSpace(encoded.String()), line}
	}
}
