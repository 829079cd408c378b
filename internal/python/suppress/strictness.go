package suppress

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	keyPrefix = regexp.MustCompile(`^(?:tool\.\w+\.)?(?:lint\.)?`)
	// harmlessKey matches the settings that decide no finding.
	harmlessKey = regexp.MustCompile(`^(?:format\..*|fix|(?:un|extend-)?fixable|show-fixes|unsafe-fixes|` +
		`(?:terminal\.)?output-format|cache-dir)$`)
	// hidingKey matches the lists of what goes unreported.
	hidingKey = regexp.MustCompile(`^(?:(?:extend-)?(?:ignore|exclude|per-file-ignores\..*)|workspace_exclusions|secret_file_patterns)$`)
	// hidingTypesKey matches the same lists of ty and pyrefly.
	hidingTypesKey = regexp.MustCompile(`^(?:src\.exclude|project-excludes|ignore-missing-imports|` +
		`(?:analysis\.)?(?:replace-imports-with-any|allowed-unresolved-imports))$`)
)

const defaultLineLength = "88"

// hidesNothing reports whether a setting's change is known to leave the checkers at least as strict.
// The values are JSON, or "" for a key that is absent.
func hidesNothing(key, before, after string) bool {
	switch name := keyPrefix.ReplaceAllString(key, ""); {
	case mypyKey.MatchString(key):
		return mypyHidesNothing(key, before, after)
	case harmlessKey.MatchString(name):
		return true
	case hidingKey.MatchString(name), hidingTypesKey.MatchString(name):
		return coversAll(before, after, same)
	case name == "select": // A first select replaces the default rules, which come from dozens of linters.
		return after != "" && coversAll(after, cmp.Or(before, `["ALL"]`), selects)
	case name == "extend-select":
		return coversAll(after, before, selects)
	case name == "strict", name == "extend-include", name == "include" && before != "" && after != "":
		return coversAll(after, before, same)
	case name == "src.include", name == "project-includes":
		return after == "" || before != "" && coversAll(after, before, same)
	case name == "terminal.error-on-warning":
		return after == "true"
	case strings.HasPrefix(name, "rules."), strings.HasPrefix(name, "errors."):
		return severityRank(cmp.Or(after, "false")) >= severityRank(cmp.Or(before, "true")) // a default may be either
	case name == "typeCheckingMode":
		return strictness(key, after) >= strictness(key, before)
	case name == "line-length":
		was, _ := strconv.Atoi(cmp.Or(before, defaultLineLength))
		now, err := strconv.Atoi(cmp.Or(after, defaultLineLength))
		return err == nil && now <= was
	case strings.HasPrefix(name, "report"):
		return blocks(after) || before != "" && !blocks(before)
	}
	return false
}

// strictness ranks a value of typeCheckingMode. The last two modes are basedpyright's, which also has another default.
func strictness(key, mode string) int {
	if strings.HasPrefix(key, "tool.basedpyright.") {
		mode = cmp.Or(mode, `"recommended"`)
	}
	modes := []string{`"off"`, `"basic"`, `"standard"`, `"strict"`, `"recommended"`, `"all"`}
	return slices.Index(modes, cmp.Or(mode, `"standard"`))
}

// severityRank ranks the level of a rule of ty or pyrefly.
func severityRank(level string) int {
	return map[string]int{`"info"`: 1, `"warn"`: 2, `"error"`: 3, "true": 3}[level]
}

func blocks(severity string) bool {
	return severity == "true" || severity == `"error"` || severity == `"warning"`
}

// coversAll reports whether each member of the list narrow is covered by one of the list wide.
func coversAll(wide, narrow string, covers func(wide, narrow string) bool) bool {
	var outer, inner []string
	if json.Unmarshal([]byte(cmp.Or(wide, "[]")), &outer) != nil || json.Unmarshal([]byte(cmp.Or(narrow, "[]")), &inner) != nil {
		return false
	}
	return !slices.ContainsFunc(inner, func(member string) bool {
		return !slices.ContainsFunc(outer, func(other string) bool { return covers(other, member) })
	})
}

func same(a, b string) bool { return a == b }

// selects reports whether one of ruff's selectors includes another. F holds F401, but not FBT.
func selects(wide, narrow string) bool {
	rest, ok := strings.CutPrefix(narrow, wide)
	return wide == "ALL" || ok && strings.Trim(rest, "0123456789") == ""
}
