package project

import (
	"errors"
	"io/fs"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/config"
)

// SettingsFile is the file in a root that holds the project's own settings.
const SettingsFile = "pyproject.toml"

// Project is a workspace's root and the settings that hold in it.
type Project struct {
	// Root is a real path.
	Root   fspath.Abs
	Config config.Config
	Files  FileTypes
}

// ExcludesDir reports whether a directory below start is left out. holds reports whether it has an entry of the given name.
func (p Project) ExcludesDir(start fspath.Abs, rel fspath.Rel, holds func(name string) bool) bool {
	return p.Config.ExcludesDir(string(rel), holds) || config.IsOutputDir(start, string(rel))
}

// Hides reports whether a file below start is secret or excluded. It does not look at the directories between them.
func (p Project) Hides(start, path fspath.Abs) bool {
	return p.Config.IsSecret(path.Base()) || p.Config.ExcludesFile(start.Display(path))
}

// Open lays a project's own settings over the given ones.
// With an error, the Project still has the best settings that could be read.
func Open(root fspath.Abs, settings config.Config, files FileTypes) (Project, error) {
	content, err := osutil.ReadFile(root.Child(SettingsFile))
	if err == nil {
		settings, err = settings.WithProject(content)
	} else if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return Project{Root: root, Config: settings, Files: files}, err
}
