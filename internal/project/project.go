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
