package config

import (
	"cmp"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// settings is an extends chain folded into one, with real absolute paths. Folding is exact because each value is
// checked as pyright checks it: one that pyright passes over must leave the base's value in force.
type settings struct {
	dialect Dialect

	include, exclude, ignore, strict []string

	mode string
	// switches holds the on-or-off settings that outlast a new mode.
	switches map[string]bool
	// defaults has no root.
	defaults environment
	environs []environment

	stubPath, typeshedPath, venvPath, venv string

	// dataFiles holds the path that each of the dialect's data files has.
	dataFiles map[string]string

	// Each of the constants is a bool or a string.
	constants table
}

// An environment is what pyright can set for the whole project or for one execution environment.
type environment struct {
	root string
	// extraPaths is nil when it is not set. Even an empty list turns off the search of src.
	extraPaths    []string
	pythonVersion string
	// pythonPlatform is nil when it is not set. An empty one matches no platform.
	pythonPlatform *string
	// Each of the rules is a bool or a level.
	rules table
}

// versionSyntax is all that pyright asks of pythonVersion: two parts that each begin with a number.
var versionSyntax = regexp.MustCompile(`^\s*[+-]?\d[^.]*\.\s*[+-]?\d`)

func merge(layers []Layer, dialect Dialect) (*settings, error) {
	s := &settings{
		dialect: dialect, mode: dialect.DefaultMode, defaults: environment{rules: table{}},
		switches: map[string]bool{}, dataFiles: map[string]string{}, constants: table{},
	}
	for _, l := range layers {
		if value, ok := l.Fields["defineConstant"]; ok && value == nil {
			return nil, &Error{File: l.File, Reason: `"defineConstant" is null, which crashes pyright; remove it`}
		}
		s.apply(l.File.Dir().OS(), l.Fields)
	}
	return s, nil
}

func (s *settings) apply(dir string, fields table) {
	if mode, _ := fields["typeCheckingMode"].(string); slices.Contains(s.dialect.Modes, mode) {
		s.mode = mode
		clear(s.defaults.rules)
	}
	pattern := relativePattern
	if s.dialect.AbsolutePatterns {
		pattern = anyPattern
	}
	setPaths(&s.include, dir, fields["include"], pattern)
	setPaths(&s.exclude, dir, fields["exclude"], pattern)
	setPaths(&s.strict, dir, fields["strict"], pattern)
	setPaths(&s.ignore, dir, fields["ignore"], anyPattern)
	setPath(&s.stubPath, dir, fields["typingsPath"])
	setPath(&s.stubPath, dir, fields["stubPath"])
	setPath(&s.venvPath, dir, fields["venvPath"])
	setPath(&s.typeshedPath, dir, fields["typeshedPath"])
	if fields["typeshedPath"] == "" {
		s.typeshedPath = ""
	}
	if venv, ok := fields["venv"].(string); ok {
		s.venv = venv
	}
	for _, key := range []string{"useLibraryCodeForTypes", "skipNativeLibraries"} {
		if on, ok := fields[key].(bool); ok {
			s.switches[key] = on
		}
	}
	for key := range s.dialect.DataFiles {
		if written, ok := fields[key].(string); ok {
			s.dataFiles[key] = resolve(dir, written)
		}
	}
	constants, _ := fields["defineConstant"].(table)
	for name, value := range constants {
		switch value.(type) {
		case bool, string:
			s.constants[name] = value
		}
	}
	s.defaults.apply(s.dialect, dir, fields)
	if list, ok := fields["executionEnvironments"].([]any); ok {
		s.environs = newEnvironments(s.dialect, dir, list)
	}
}

// newEnvironments keeps every entry but null. One without a usable root stands for the file's own directory.
func newEnvironments(dialect Dialect, dir string, list []any) []environment {
	var environs []environment
	for _, entry := range list {
		if entry == nil {
			continue
		}
		fields, _ := entry.(table)
		e := environment{root: dir, rules: table{}}
		setPath(&e.root, dir, fields["root"])
		e.apply(dialect, dir, fields)
		environs = append(environs, e)
	}
	return environs
}

func (e *environment) apply(dialect Dialect, dir string, fields table) {
	setPaths(&e.extraPaths, dir, fields["extraPaths"], extraPath)
	if version, _ := fields["pythonVersion"].(string); versionSyntax.MatchString(version) {
		e.pythonVersion = version
	}
	if platform, ok := fields["pythonPlatform"].(string); ok {
		e.pythonPlatform = &platform
	}
	for key, value := range fields {
		if setting, ok := dialect.ruleSetting(key, value); ok {
			e.rules[key] = setting
		}
	}
}

// ruleSetting returns the usual spelling of a rule's value, if pyright would take it. Rules are told by their form
// and not from a list, so that those of a newer pyright reach it too.
func (d Dialect) ruleSetting(key string, value any) (any, bool) {
	if slices.Contains(d.ListRules, key) {
		list, ok := value.([]any)
		return list, ok
	}
	if strings.HasPrefix(key, "report") {
		switch value {
		case true, "error":
			return "error", true
		case false, "none":
			return "none", true
		}
		level, _ := value.(string)
		return level, slices.Contains(d.Levels, level)
	}
	switch key {
	case "verboseOutput", "logTypeEvaluationTime", "indexing", "autoImportCompletions", // these change no finding
		"useLibraryCodeForTypes", "skipNativeLibraries", // these are switches
		"include", "exclude", "ignore", "strict", "extends", "typeCheckingMode", "defineConstant", // these take no bool
		"executionEnvironments", "root", "extraPaths", "pythonVersion", "pythonPlatform",
		"stubPath", "typingsPath", "typeshedPath", "venvPath", "venv":
		return nil, false
	}
	on, ok := value.(bool)
	return on, ok
}

func setPath(path *string, dir string, value any) {
	if written, ok := value.(string); ok {
		*path = resolve(dir, written)
	}
}

// setPaths replaces paths, never with nil, when value is a list. read turns each string into a path, or refuses it.
func setPaths(paths *[]string, dir string, value any, read func(string) (string, bool)) {
	list, ok := value.([]any)
	if !ok {
		return
	}
	*paths = []string{}
	for _, entry := range list {
		if written, ok := entry.(string); ok {
			if path, ok := read(written); ok {
				*paths = append(*paths, resolve(dir, path))
			}
		}
	}
}

func anyPattern(written string) (string, bool) { return written, true }

func relativePattern(written string) (string, bool) { return written, !filepath.IsAbs(written) }

// extraPath also takes a file URI.
func extraPath(written string) (string, bool) {
	if uri, err := url.Parse(written); err == nil && uri.Scheme == "file" {
		return uri.Path, !strings.ContainsAny(written, wildcards)
	}
	return written, strings.TrimSpace(written) != ""
}

// addDefaults spells out what pyright assumes.
func (s *settings) addDefaults(projectRoot string) {
	for key, byDefault := range s.dialect.DataFiles {
		s.dataFiles[key] = cmp.Or(s.dataFiles[key], filepath.Join(projectRoot, byDefault))
	}
	if len(s.include) == 0 {
		s.include = []string{projectRoot}
	}
	if s.dialect.ReplacesExcludes && len(s.exclude) > 0 {
		return
	}
	for _, pattern := range []string{"**/node_modules", "**/__pycache__", "**/.*", "**/__editable__.*"} {
		s.exclude = appendNew(s.exclude, filepath.Join(projectRoot, pattern))
	}
}

func (s *settings) venvDir() string {
	if s.venvPath == "" || s.venv == "" {
		return ""
	}
	return resolve(s.venvPath, s.venv)
}

// reportsUnused leaves out the rules that judge one statement, such as reportUnusedExpression.
// It also leaves out reportUnusedVariable, which reports only a function's own variables.
func (s *settings) reportsUnused() bool {
	return s.mode == "strict" || len(s.strict) > 0 || slices.Contains(s.dialect.StricterModes, s.mode) ||
		slices.ContainsFunc([]string{"reportUnusedImport", "reportUnusedClass", "reportUnusedFunction"}, s.turnsOn)
}

func (s *settings) reportsCycles() bool {
	return slices.Contains(s.dialect.StricterModes, s.mode) || s.turnsOn("reportImportCycles")
}

// turnsOn reports whether a rule is set by name, for any execution environment.
func (s *settings) turnsOn(rule string) bool {
	isOn := func(e environment) bool { return e.rules[rule] != nil && e.rules[rule] != "none" }
	return isOn(s.defaults) || slices.ContainsFunc(s.environs, isOn)
}
