package report

import "shadowlens/internal/config"

// Inspection is the reply of inspect_workspace.
type Inspection struct {
	WorkspaceRoot        string             `json:"workspace_root"`
	Config               config.Public      `json:"config"`
	CommandAvailability  map[string]bool    `json:"command_availability"`
	ResolvedCommandPaths map[string]*string `json:"resolved_command_paths"`
	DefaultLimits        config.Limits      `json:"default_limits"`
	PythonFileCount      int                `json:"python_file_count"`
	ConfigFiles          []string           `json:"config_files"`
	ExcludedDirectories  []string           `json:"excluded_directories"`
	SecurityDecisions    []string           `json:"security_decisions"`
	ConfigValid          bool               `json:"config_valid"`
	ConfigIssue          *string            `json:"config_issue"`
	PythonEnvironment    *PythonEnvironment `json:"python_environment"`
}

// PythonEnvironment is where imports are resolved.
type PythonEnvironment struct {
	Path    string `json:"path"`
	Version string `json:"version"`
}

// JSON returns the compact text of the inspection.
func (i *Inspection) JSON() []byte { return compact(i) }

// FailedInspection is the reply when a workspace could not be inspected at all. It shows the settings known so far.
func FailedInspection(root, issue string, settings config.Config) *Inspection {
	s := newScrubber(settings.RedactionLiterals())
	issue = clip(s.text(issue), pathBytes)
	return &Inspection{
		WorkspaceRoot:        clip(s.text(root), pathBytes),
		Config:               settings.Public(),
		CommandAvailability:  map[string]bool{},
		ResolvedCommandPaths: map[string]*string{},
		DefaultLimits:        settings.Limits,
		ConfigFiles:          []string{},
		ExcludedDirectories:  []string{},
		SecurityDecisions:    []string{},
		ConfigIssue:          &issue,
	}
}
