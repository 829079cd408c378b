package requirements

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/ini"
	"shadowlens/internal/base/text"
	"shadowlens/internal/base/tomlfile"
	"shadowlens/internal/python/syntax"
)

// Directory is the name of a directory in which every text file lists requirements.
const Directory = "requirements"

// IsFile reports whether a file is of a kind that declares requirements.
func IsFile(path fspath.Abs) bool { return readerOf(path) != nil }

// Read returns what a file declares. A file that is malformed, or of another kind, declares nothing.
func Read(path fspath.Abs, content string) []Requirement {
	if read := readerOf(path); read != nil {
		return read(strings.TrimPrefix(content, text.BOM))
	}
	return nil
}

func readerOf(path fspath.Abs) func(content string) []Requirement {
	switch name := path.Base(); {
	case name == "pyproject.toml", name == "Pipfile":
		return readTOML
	case name == "setup.cfg":
		return readSetupConfig
	case name == "setup.py":
		return readSetupScript
	case path.Ext() != ".txt" && path.Ext() != ".in", strings.Contains(name, "constraints"):
		return nil
	case strings.Contains(name, "requirements"), path.Dir().Base() == Directory:
		return readList
	}
	return nil
}

var (
	// remark matches a comment, a hash or another option, and the backslash that continues a line.
	remark  = regexp.MustCompile(`(?:^|\s)(?:#|--|\\).*`)
	eggName = regexp.MustCompile(`^[^#]+#egg=([\w.-]+)`)
)

// readList reads pip's format.
func readList(content string) (list []Requirement) {
	for line := range strings.Lines(content) {
		if egg := eggName.FindStringSubmatch(line); egg != nil {
			list = append(list, newRequirement(egg[1], "@"+egg[0]))
		} else {
			list = append(list, parse(remark.ReplaceAllString(line, ""))...)
		}
	}
	return list
}

// readTOML reads a pyproject.toml or a Pipfile.
func readTOML(content string) (list []Requirement) {
	document := tomlfile.Parse(content)
	for _, array := range valuesAt(document,
		"project.dependencies", "project.optional-dependencies.*", "dependency-groups.*", "tool.uv.dev-dependencies",
		"tool.pdm.dev-dependencies.*", "tool.hatch.envs.*.dependencies", "tool.hatch.envs.*.extra-dependencies",
	) {
		items, _ := array.([]any)
		for _, item := range items {
			if written, ok := item.(string); ok {
				list = append(list, parse(written)...)
			}
		}
	}
	for _, value := range valuesAt(document,
		"tool.poetry.dependencies", "tool.poetry.dev-dependencies", "tool.poetry.group.*.dependencies", "packages", "dev-packages",
	) {
		table := tomlfile.AsTable(value)
		for _, name := range slices.Sorted(maps.Keys(table)) {
			if name != "python" {
				list = append(list, newRequirement(name, strings.TrimPrefix(fmt.Sprint(table[name]), "*")))
			}
		}
	}
	return list
}

// valuesAt returns the values at some dotted keys, in which * stands for any one key.
func valuesAt(table tomlfile.Table, keys ...string) (values []any) {
	for _, key := range keys {
		first, rest, isNested := strings.Cut(key, ".")
		for _, name := range slices.Sorted(maps.Keys(table)) {
			switch {
			case first != name && first != "*":
			case isNested:
				values = append(values, valuesAt(table.Table(name), rest)...)
			default:
				values = append(values, table[name])
			}
		}
	}
	return values
}

func isRequirementsOption(name string) bool {
	return name == "install_requires" || name == "tests_require" || name == "extras_require"
}

func readSetupConfig(content string) (list []Requirement) {
	for _, section := range ini.Parse(content) {
		for _, setting := range section.Settings {
			if section.Name == "options.extras_require" || section.Name == "options" && isRequirementsOption(setting.Key) {
				list = append(list, readList(setting.Value)...)
			}
		}
	}
	return list
}

// readSetupScript reads the lists that are written out, as in install_requires=["a"] and EXTRAS_REQUIRE = {"x": ["b"]}.
func readSetupScript(content string) (list []Requirement) {
	file, err := syntax.Parse(content)
	if err != nil {
		return nil
	}
	depth := 0
	for i, t := range file.Tokens {
		switch opens := t.Is("[") || t.Is("{"); {
		case depth == 0:
			if opens && i >= 2 && file.Tokens[i-1].Is("=") && isRequirementsOption(strings.ToLower(file.Tokens[i-2].Text)) {
				depth++
			}
		case opens:
			depth++
		case t.Is("]"), t.Is("}"):
			depth--
		case t.Kind == syntax.String && !file.Tokens[i+1].Is(":"):
			list = append(list, parse(t.Unquoted())...)
		}
	}
	return list
}
