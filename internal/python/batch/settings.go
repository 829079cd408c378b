package batch

import (
	"regexp"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/tomlfile"
	"shadowlens/internal/project"
	"shadowlens/internal/python/uv"
	"shadowlens/internal/vfs"
)

// settings are a tool's settings in one file. The zero value stands for none.
type settings struct {
	file fspath.Abs
	// table is nil if the file does not parse. The tool will say why.
	table tomlfile.Table
}

// settingsIn returns the settings that a directory itself holds.
func (t *Tool) settingsIn(workspace *vfs.Snapshot, dir fspath.Abs) settings {
	own := dir.Child(t.settingsFile())
	if content, err := workspace.Read(own); err == nil {
		return settings{file: own, table: tomlfile.Parse(string(content))}
	}
	manifest := dir.Child(project.SettingsFile)
	content, _ := workspace.Read(manifest) // there need not be one
	whole := tomlfile.Parse(string(content))
	table := whole.Table("tool", string(t.Name))
	if table != nil || whole == nil && regexp.MustCompile(`(?m)^\s*\[+tool\.`+string(t.Name)+`\b`).Match(content) {
		return settings{file: manifest, table: table}
	}
	return settings{}
}

// settingsFor returns the settings of a run in a directory: the nearest at or above it.
func (t *Tool) settingsFor(workspace *vfs.Snapshot, dir fspath.Abs) settings {
	for above := range dir.Ancestors() {
		if found := t.settingsIn(workspace, above); found.file != "" {
			return found
		}
	}
	return settings{}
}

// configuredDirs returns where the project runs the tool: in the root, and in the members of its uv workspace that have
// settings of their own. Other settings below the root belong to examples, or to projects with other environments.
func (t *Tool) configuredDirs(workspace *vfs.Snapshot) (dirs []fspath.Abs) {
	root := workspace.Root()
	if t.settingsFor(workspace, root).file != "" || len(t.scriptedCalls(workspace, root)) > 0 {
		dirs = append(dirs, root)
	}
	for _, path := range workspace.Configs() {
		dir := path.Dir()
		isNested := path.Base() == project.SettingsFile && dir != root
		if isNested && t.settingsIn(workspace, dir).file != "" && uv.WorkspaceRoot(workspace, dir) == root {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// paths returns the paths that the settings have under the keys. A value is one path or a list.
func (s settings) paths(keys []string) (paths []fspath.Abs) {
	for _, key := range keys {
		for _, written := range lists.Strings(s.table.Get(strings.Split(key, ".")...)) {
			paths = append(paths, s.file.Dir().Resolve(written))
		}
	}
	return lists.Union(paths)
}
