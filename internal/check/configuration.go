package check

import (
	"slices"

	"shadowlens/internal/api"
	"shadowlens/internal/finding"
)

// Configuration is one side's view of a checker's own configuration.
type Configuration struct {
	// Fault is why the checker refuses the configuration, and FaultFile the file at fault.
	Fault     error
	FaultFile string
	// Sources lists the files that were read, and Outside those that an "extend" takes from outside the workspace.
	Sources, Outside []string
}

// Reads reports whether the configuration depends on the file.
func (c Configuration) Reads(path string) bool {
	return path == c.FaultFile || slices.Contains(c.Sources, path)
}

// Judge says who is to blame, as a *api.Failure, when a check cannot go on with this pair of configurations.
// It returns nil when only the original is at fault: the patched one then has to serve for both sides.
func (j *Job) Judge(tool finding.Source, before, after Configuration) error {
	if after.Fault != nil {
		file := j.After.Rel(after.FaultFile)
		if before.Fault != nil {
			return api.Failf(api.InvalidConfig, "The project's %s configuration is invalid, also without the patch: %v", tool, after.Fault).In(file)
		}
		return api.Failf(api.BreaksConfig, "The patch makes the %s configuration invalid: %v", tool, after.Fault).In(file)
	}
	for _, path := range after.Outside {
		if !slices.Contains(before.Outside, path) {
			return api.Failf(api.BreaksConfig, "The patch makes the %s configuration extend %s, which is outside the workspace. "+
				"Keep shared settings inside it.", tool, path)
		}
	}
	return nil
}

// MendedNote tells that the original side was checked under the patched configuration.
func MendedNote(tool finding.Source) api.Note {
	return api.Notef("config_mended", "the %s configuration is invalid without the patch, so the patched one served for both sides", tool)
}
