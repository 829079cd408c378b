package basedpyright

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"shadowlens/internal/base/proc"
	"shadowlens/internal/base/rundir"
	"shadowlens/internal/check"
	"shadowlens/internal/python/pyright"
	pyrightconfig "shadowlens/internal/python/pyright/config"
)

// badSettingsStatus is the exit status of the command line when it objects to its settings.
const badSettingsStatus = 3

// aboutPaths matches the complaints that a scratch directory causes, since it lacks what the settings name.
var aboutPaths = regexp.MustCompile(`not a valid directory|not found|does not exist|No source files`)

// validateSettings blames a patch for each new complaint of basedpyright about its settings.
// Pyright passes over an unknown key or a bad value, but basedpyright's command line then fails:
//
//	[tool.basedpyright]
//	reportAnny = false
func validateSettings(
	ctx context.Context, host check.Host, tool *pyright.Installation, job *check.Job, before, after *pyrightconfig.Config,
) error {
	var original []pyrightconfig.Layer
	if before != nil {
		original = before.Layers
	}
	var known []string
	for _, layer := range after.Layers {
		if containsLayer(original, layer) {
			continue
		}
		complaints, err := complaintsAbout(ctx, host, tool, job, layer)
		if err == nil && len(complaints) > 0 {
			known, err = complaintsAbout(ctx, host, tool, job, original...)
		}
		if err != nil {
			return err
		}
		for _, complaint := range complaints {
			if !slices.Contains(known, complaint) {
				patched := check.Configuration{Fault: errors.New(complaint), FaultFile: layer.File}
				return job.ValidateConfigs(name, check.Configuration{}, patched)
			}
		}
	}
	return nil
}

func containsLayer(layers []pyrightconfig.Layer, wanted pyrightconfig.Layer) bool {
	return slices.ContainsFunc(layers, func(layer pyrightconfig.Layer) bool { return reflect.DeepEqual(layer, wanted) })
}

// complaintsAbout has the command line check an empty file under each layer's settings, and returns what it objects to.
func complaintsAbout(
	ctx context.Context, host check.Host, tool *pyright.Installation, job *check.Job, layers ...pyrightconfig.Layer,
) (complaints []string, err error) {
	scratch, err := rundir.NewScratch(host.RuntimeDir, name)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, scratch.Remove()) }()
	command, err := tool.CommandLine(ctx, "--project", "pyrightconfig.json", "empty.py")
	if err != nil {
		return nil, err
	}
	command.Dir = scratch.Dir.OS()
	// A confined command has a TMPDIR of its own, which must win.
	command.Env = slices.Concat([]string{"TMPDIR=" + command.Dir}, command.Env, []string{"LC_ALL=C"})

	for _, layer := range layers {
		// Each layer is judged by itself, and the real baseline file must stay out of the command line's reach.
		fields := maps.Clone(layer.Fields)
		delete(fields, "extends")
		delete(fields, baselineKey)
		settings, err := json.Marshal(fields)
		if err != nil {
			return nil, fmt.Errorf("copy the settings in %s: %w", layer.File, err)
		}
		err = errors.Join(
			os.WriteFile(scratch.Dir.Child("pyrightconfig.json").OS(), settings, 0o600),
			os.WriteFile(scratch.Dir.Child("empty.py").OS(), nil, 0o600))
		if err != nil {
			return nil, err
		}
		result, err := proc.Run(ctx, command, job.Config.SubprocessTimeout())
		if err != nil {
			return nil, fmt.Errorf("run %s on its settings: %w", name, err)
		}
		if result.Record.ExitCode != badSettingsStatus {
			continue
		}
		for line := range strings.Lines(string(result.Stderr)) {
			if line = strings.TrimSpace(line); line != "" && !aboutPaths.MatchString(line) {
				complaints = append(complaints, line)
			}
		}
	}
	return complaints, nil
}
