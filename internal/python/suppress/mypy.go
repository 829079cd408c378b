package suppress

import (
	"regexp"
	"slices"
	"strings"

	"shadowlens/internal/base/ini"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/text"
	"shadowlens/internal/base/tomlfile"
)

var (
	mypyComment = regexp.MustCompile(`^# mypy: (.*)`)
	// mypyFlag matches one setting of such a comment, whose value may be a quoted list.
	mypyFlag = regexp.MustCompile(`([\w-]+)(?:\s*=\s*("[^"]*"|[^,]*))?`)
	// mypyKey matches the key of one of mypy's settings, and captures its name.
	mypyKey = regexp.MustCompile(`^(?:tool\.)?mypy(?:[.-].*)?\.(\w+)$`)
	// mypyOverride matches the start of a key for some modules, which replaces the project's setting.
	mypyOverride = regexp.MustCompile(`^(?:tool\.mypy\.overrides\.|mypy-)`)

	mypyHarmless = regexp.MustCompile(`^(?:(?:show|hide)_\w+|pretty|color_output|error_summary|` +
		`cache_\w+|sqlite_cache|incremental|warn_unused_configs)$`)
	// mypyCheck matches the switches that report more when they are on, and mypyWaiver those that report less.
	mypyCheck = regexp.MustCompile(`^(?:strict(?:_\w+)?|(?:disallow|warn|check|no_implicit|no_allow|no_ignore)_\w+|` +
		`extra_checks|local_partial_types)$`)
	mypyWaiver = regexp.MustCompile(`^(?:(?:allow|ignore|implicit|no_strict|no_warn|no_check|no_disallow)_\w+)$`)
)

// mypyMutes reads a comment such as `# mypy: ignore-errors`, which governs its whole file.
func mypyMutes(comment string) (mutes []mute) {
	m := mypyComment.FindStringSubmatch(comment)
	if m == nil {
		return nil
	}
	for _, flag := range mypyFlag.FindAllStringSubmatch(m[1], -1) {
		name, value := strings.ReplaceAll(flag[1], "-", "_"), strings.Trim(flag[2], `" `)
		switch {
		case name == "disable_error_code":
			mutes = append(mutes, lists.Map(rules(value), func(code string) mute { return mute{"mypy", code, true} })...)
		case mypyWaiver.MatchString(name) && !isOff(value), mypyCheck.MatchString(name) && isOff(value):
			mutes = append(mutes, mute{"mypy", name, true})
		}
	}
	return mutes
}

func isOff(value string) bool {
	return slices.Contains([]string{"false", "no", "off", "0"}, strings.ToLower(value))
}

// mypyHidesNothing is hidesNothing for a key that mypyKey matches.
func mypyHidesNothing(key, before, after string) bool {
	isOverride := mypyOverride.MatchString(key)
	switch name := mypyKey.FindStringSubmatch(key)[1]; {
	case mypyHarmless.MatchString(name):
		return true
	case mypyCheck.MatchString(name):
		return after == "true" || before == "false" || before == "" && name == "strict" && !isOverride
	case mypyWaiver.MatchString(name):
		return after == "false" || before == "true"
	case name == "exclude", name == "disable_error_code":
		return after == "" || coversAll(before, after, same)
	case name == "enable_error_code", name == "plugins":
		return before == "" || coversAll(after, before, same)
	case name == "files", name == "packages", name == "modules":
		return before != "" && after != "" && coversAll(after, before, same)
	}
	return false
}

// mypyINISettings returns the settings in mypy's sections of a file, with the values that they would have in TOML.
func mypyINISettings(content []byte) map[string]setting {
	all := map[string]setting{}
	for _, section := range ini.Parse(string(content)) {
		for _, s := range section.Settings {
			if key := section.Name + "." + s.Key; mypyKey.MatchString(key) {
				all[key] = setting{mypyINIValue(s), s.Line}
			}
		}
	}
	return all
}

func mypyINIValue(s ini.Setting) string {
	isSwitch := mypyCheck.MatchString(s.Key) || mypyWaiver.MatchString(s.Key)
	switch {
	case isSwitch && isOff(s.Value):
		return "false"
	case isSwitch:
		return "true"
	case slices.Contains([]string{"files", "packages", "modules", "plugins", "enable_error_code", "disable_error_code"}, s.Key):
		return string(text.CompactJSON(rules(s.Value)))
	}
	return string(text.CompactJSON(s.Value))
}

// keyMypyOverrides turns the list tool.mypy.overrides into a table by module, so that each setting is judged by itself.
func keyMypyOverrides(manifest tomlfile.Table) {
	mypy := manifest.Table("tool", "mypy")
	overrides, isList := mypy["overrides"].([]any)
	if !isList {
		return
	}
	byModule := map[string]any{}
	for _, item := range overrides {
		override := tomlfile.AsTable(item)
		modules, isList := override["module"].([]any)
		if !isList {
			modules = []any{override["module"]}
		}
		for _, module := range modules {
			for name, value := range override {
				if module, ok := module.(string); ok && name != "module" {
					byModule[module+"."+name] = value
				}
			}
		}
	}
	mypy["overrides"] = byModule
}
