// Package basedpyright checks types with basedpyright, in pyright's place, in the projects that configure it.
package basedpyright

import (
	"slices"

	"shadowlens/internal/check"
	"shadowlens/internal/project"
	"shadowlens/internal/python/env"
	"shadowlens/internal/python/pyright"
	pyrightconfig "shadowlens/internal/python/pyright/config"
	"shadowlens/internal/toolchain"
	"shadowlens/internal/vfs"
)

const (
	// Version is the pinned version.
	Version = "1.40.1"

	name = "basedpyright"
	// baselineKey is the setting that names the file of errors which the project has accepted.
	baselineKey = "baselineFile"
	// defaultBaseline is that file if no setting names one.
	defaultBaseline = ".basedpyright/baseline.json"
)

// New returns the checker.
func New(environments *env.Finder) check.Checker {
	standard := pyright.Standard().Spec
	return pyright.New(pyright.Variant{
		Spec: check.Spec{
			Name:  name,
			Kind:  standard.Kind,
			Files: standard.Files.Merge(project.FileTypes{Places: []string{defaultBaseline}}),
			Package: toolchain.Package{
				Registry: toolchain.NPM,
				Name:     name,
				Version:  Version,
				Tools:    []toolchain.Tool{name, name + "-langserver"},
				Optional: true,
			},
			Replaces:     standard.Name,
			IsConfigured: isConfigured,
		},
		Dialect:           Dialect(),
		AddsExcludesSince: "1.40.1",
		// Its own rules are outside the model of pyright. It also matches a file's errors with the baseline as one sequence,
		// so with a function blanked, a new error could pass for an accepted one.
		Narrows: false,
		// By default the command line takes fixed errors out of the baseline file, even out of the mirror's copy.
		Args:             []string{"--baselinemode", "discard"},
		ValidateSettings: validateSettings,
	}, environments)
}

// Dialect describes basedpyright's settings, which include pyright's.
func Dialect() pyrightconfig.Dialect {
	d := pyrightconfig.Standard()
	d.Tables = append(d.Tables, name)
	d.Modes = append(d.Modes, ownModes()...)
	d.StricterModes = ownModes()
	d.DefaultMode = "recommended"
	d.Levels = append(d.Levels, "hint")
	d.ListRules = []string{"allowedUntypedLibraries"}
	d.DataFiles = map[string]string{baselineKey: defaultBaseline}
	d.AbsolutePatterns = true
	return d
}

func ownModes() []string { return []string{"recommended", "all"} }

// isConfigured looks for what only basedpyright reads: its table in pyproject.toml, its baseline file, or a setting of its own.
func isConfigured(workspace *vfs.Snapshot) bool {
	cfg, err := pyrightconfig.Load(workspace, Dialect())
	if err == nil && (cfg.HasDataFile() || slices.ContainsFunc(cfg.Layers, isOwnLayer)) {
		return true
	}
	// The table counts even where a pyrightconfig.json overrides it, or where the configuration has a fault.
	manifest := workspace.Root().Child(project.SettingsFile)
	content, _ := workspace.Read(manifest) // there need not be one
	layer, _ := pyrightconfig.Dialect{Tables: []string{name}}.Parse(manifest, content)
	return layer.Fields != nil
}

func isOwnLayer(layer pyrightconfig.Layer) bool {
	mode, _ := layer.Fields["typeCheckingMode"].(string)
	return layer.Table == name || layer.Fields[baselineKey] != nil || slices.Contains(ownModes(), mode)
}
