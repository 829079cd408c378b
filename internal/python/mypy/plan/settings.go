package plan

import (
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/ini"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/text"
	"shadowlens/internal/base/tomlfile"
	"shadowlens/internal/project"
	"shadowlens/internal/vfs"
)

// SettingsNames returns the names of the files in which mypy looks for settings, in its order.
func SettingsNames() []string {
	return []string{"mypy.ini", ".mypy.ini", "pyproject.toml", "setup.cfg"}
}

// settings is as much of a settings file as a plan needs. mypy itself reads the rest.
type settings struct {
	path fspath.Abs
	// targets holds what its files, packages and modules name.
	targets []string
	// importRoots holds its mypy_path.
	importRoots []string
}

// findSettings looks in the root and then above it, as far as the repository's top. The zero value stands for none.
func findSettings(workspace *vfs.Snapshot) settings {
	for _, dir := range project.UpToRepositoryTop(workspace.Root()) {
		for _, name := range SettingsNames() {
			if found, ok := readSettings(workspace, dir.Child(name)); ok {
				return found
			}
		}
	}
	return settings{}
}

// readSettings reports false for a file that is absent, or that other tools share and that has nothing for mypy.
func readSettings(workspace *vfs.Snapshot, path fspath.Abs) (settings, bool) {
	content, exists := read(workspace, path)
	values := iniValues(content)
	if path.Ext() == ".toml" {
		values = tomlValues(content)
	}
	isShared := path.Base() == "pyproject.toml" || path.Base() == "setup.cfg"
	found := settings{path: path, targets: items(slices.Concat(values["files"], values["packages"], values["modules"]), ",")}
	for _, dir := range items(values["mypy_path"], ",:") {
		found.importRoots = append(found.importRoots, strings.ReplaceAll(dir, "$MYPY_CONFIG_FILE_DIR", path.Dir().OS()))
	}
	return found, exists && (values != nil || !isShared)
}

// iniValues returns the settings of the section [mypy], or nil.
func iniValues(content string) map[string][]string {
	for _, section := range ini.Parse(content) {
		if section.Name == "mypy" {
			values := map[string][]string{}
			for _, setting := range section.Settings {
				values[setting.Key] = []string{setting.Value}
			}
			return values
		}
	}
	return nil
}

// tomlValues returns the strings of each setting of the table tool.mypy, or nil.
func tomlValues(content string) map[string][]string {
	if !strings.Contains(content, "mypy") {
		return nil
	}
	table := tomlfile.Parse(content).Table("tool", "mypy")
	if table == nil {
		return nil
	}
	values := map[string][]string{}
	for key, value := range table {
		values[key] = lists.Strings(value)
	}
	return values
}

// items splits lists at any of the separators.
func items(values []string, separators string) (found []string) {
	for _, list := range values {
		for _, item := range strings.FieldsFunc(list, func(r rune) bool { return strings.ContainsRune(separators, r) }) {
			if item = strings.TrimSpace(item); item != "" {
				found = append(found, item)
			}
		}
	}
	return found
}

func read(workspace *vfs.Snapshot, path fspath.Abs) (content string, exists bool) {
	file, err := workspace.File(path)
	if err != nil {
		return "", false
	}
	return strings.TrimPrefix(file.Content, text.BOM), true
}
