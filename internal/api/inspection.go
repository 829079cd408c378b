package api

import (
	"maps"
	"slices"

	"shadowlens/internal/base/text"
	"shadowlens/internal/config"
)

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
	// Reason completes the sentence "It was chosen because".
	Reason string `json:"reason,omitempty"`
}

// maxIssueBytes bounds the texts of a failed inspection, which may quote a caller's input.
const maxIssueBytes = 1000

// FailedInspection is the reply when a workspace could not be inspected at all. It shows the settings known so far.
func FailedInspection(root, issue string, settings config.Config) *Inspection {
	s := newScrubber(settings)
	return &Inspection{
		WorkspaceRoot:        text.ClipJSON(s.text(root), maxIssueBytes),
		Config:               settings.Public(),
		CommandAvailability:  map[string]bool{},
		ResolvedCommandPaths: map[string]*string{},
		DefaultLimits:        settings.Limits,
		ConfigFiles:          []string{},
		ExcludedDirectories:  []string{},
		SecurityDecisions:    []string{},
		ConfigIssue:          new(text.ClipJSON(s.text(issue), maxIssueBytes)),
	}
}

// Redact takes the secrets out of every text that the workspace or the caller can have written.
func (i *Inspection) Redact(settings config.Config) {
	s := newScrubber(settings)
	i.WorkspaceRoot = s.text(i.WorkspaceRoot)
	i.ConfigFiles = s.texts(i.ConfigFiles)
	i.SecurityDecisions = s.texts(i.SecurityDecisions)
	for _, optional := range append(slices.Collect(maps.Values(i.ResolvedCommandPaths)), i.ConfigIssue) {
		if optional != nil {
			*optional = s.text(*optional)
		}
	}
	if i.PythonEnvironment != nil {
		i.PythonEnvironment.Path = s.text(i.PythonEnvironment.Path)
	}
}
