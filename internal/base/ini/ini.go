// Package ini reads files such as setup.cfg and tox.ini, as Python's configparser does.
package ini

import "strings"

// Section is a header, and the settings under it.
type Section struct {
	Name     string
	Line     int
	Settings []Setting
}

// Setting is one key, in lower case. A value that goes on in indented lines has a newline before each.
type Setting struct {
	Key, Value string
	Line       int
}

// Parse returns the sections of a file in order. It passes over the lines that it cannot read.
func Parse(content string) (sections []Section) {
	var section *Section
	var setting *Setting
	keyIndent := 0
	for i, raw := range strings.Split(content, "\n") {
		line := strings.TrimSpace(raw)
		indent := len(raw) - len(strings.TrimLeft(raw, " \t"))
		separator := strings.IndexAny(line, "=:")
		switch {
		case line == "" || line[0] == '#' || line[0] == ';':
		case setting != nil && indent > keyIndent:
			setting.Value += "\n" + line
		case line[0] == '[' && strings.Contains(line, "]"):
			sections = append(sections, Section{Name: line[1:strings.LastIndexByte(line, ']')], Line: i + 1})
			section = &sections[len(sections)-1]
			setting = nil
		case section != nil && separator > 0:
			key := strings.ToLower(strings.TrimSpace(line[:separator]))
			section.Settings = append(section.Settings, Setting{Key: key, Value: strings.TrimSpace(line[separator+1:]), Line: i + 1})
			setting = &section.Settings[len(section.Settings)-1]
			keyIndent = indent
		}
	}
	return sections
}
