package admit

import (
	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/patch"
	"shadowlens/internal/project"
)

// settingsChange returns the change that writes the root's settings file, or nil.
func (t *Task) settingsChange() *patch.Change {
	if t.Patch != nil {
		for i, change := range t.Patch.Changes {
			if change.NewPath == project.SettingsFile {
				return &t.Patch.Changes[i]
			}
		}
	}
	return nil
}

// checkPatchedSettings refuses a patch that would make every later request fail on the project's settings.
// If the patch fixes that file, its settings take effect now, since they may name secrets.
func (t *Task) checkPatchedSettings(fixes bool) error {
	change := t.settingsChange()
	if change == nil {
		return nil
	}
	patched, err := t.Config.WithProject(change.New)
	if err != nil {
		return api.Failf(api.BreaksConfig, "With the patch, %s would be refused: %v", project.SettingsFile, err).In(project.SettingsFile)
	}
	if fixes {
		t.Config = patched
		targets := fspath.Strings(t.Targets)
		return t.checkPaths(targets, targets...) // Only the settings are new, and not how the names collide.
	}
	return nil
}
