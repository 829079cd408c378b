package api

import (
	"maps"
	"slices"

	"shadowlens/internal/base/text"
	"shadowlens/internal/config"
	"shadowlens/internal/finding"
	"shadowlens/internal/trust"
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
	Checkers             []CheckerState     `json:"checkers"`
	// Trust is nil if the workspace could not be inspected.
	Trust *trust.Status `json:"trust"`
}

// CheckerState says what a check in a workspace would do about one checker.
type CheckerState struct {
	Name finding.Source `json:"name"`
	// Default says that it is used although the project does not configure it.
	Default bool `json:"default"`
	Runs    bool `json:"runs"`
	// Own says that the program is that of the project's environment.
	Own     bool   `json:"own"`
	Version string `json:"version,omitempty"`
	// Reason says why it does not run, or not in the project's version, and how to change that.
	Reason string `json:"reason,omitempty"`
	// Essential says that no patch passes without it, and Installable that a plain `tools install` would make it run.
	// Both stay in the process that inspected.
	Essential   bool `json:"-"`
	Installable bool `json:"-"`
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
		Checkers:             []CheckerState{},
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
	for j, checker := range i.Checkers {
		i.Checkers[j].Version = s.text(checker.Version)
		i.Checkers[j].Reason = s.text(checker.Reason)
	}
	if i.Trust != nil {
		i.Trust.Repository = s.text(i.Trust.Repository)
		i.Trust.Issue = s.text(i.Trust.Issue)
	}
	if i.PythonEnvironment != nil {
		i.PythonEnvironment.Path = s.text(i.PythonEnvironment.Path)
	}
}
