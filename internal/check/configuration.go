package check

import (
	"slices"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/finding"
)

// Configuration is one side's view of a checker's own configuration.
type Configuration struct {
	// Fault is why the checker refuses the configuration, and FaultFile is the file at fault.
	Fault     error
	FaultFile fspath.Abs
	// Sources lists the files that were read.
	Sources []fspath.Abs
	// Outside lists the files that an "extend" takes from outside the workspace.
	Outside []fspath.Abs
}

// Reads reports whether the configuration depends on the file.
func (c Configuration) Reads(path fspath.Abs) bool {
	return path == c.FaultFile || slices.Contains(c.Sources, path)
}

// ValidateConfigs returns an *api.Failure that says who is to blame, when a check cannot go on with these configurations.
// It returns nil when only the original is at fault: the patched one then has to serve for both sides.
func (j *Job) ValidateConfigs(tool finding.Source, before, after Configuration) error {
	if after.Fault != nil {
		failure := api.Failf(api.BreaksConfig, "The patch makes the %s configuration invalid: %v", tool, after.Fault)
		if before.Fault != nil {
			failure = api.Failf(api.InvalidConfig,
				"The project's %s configuration is invalid, also without the patch: %v", tool, after.Fault)
		}
		return failure.In(j.Root.Display(after.FaultFile))
	}
	for _, path := range after.Outside {
		if !slices.Contains(before.Outside, path) {
			return api.Failf(api.BreaksConfig, "The patch makes the %s configuration extend %s, which is outside the workspace. "+
				"Keep shared settings inside it.", tool, path)
		}
	}
	return nil
}

// ConfigFixedNote says that the original side was checked under the patched configuration.
func ConfigFixedNote(tool finding.Source) api.Note {
	return api.Notef("config_mended", "the %s configuration is invalid without the patch, so the patched one served for both sides", tool)
}
