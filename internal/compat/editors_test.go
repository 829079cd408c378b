package compat

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"testing"

	"shadowlens/internal/testenv"
)

func TestTheExtensionKeepsItsCommandsSettingsAndView(t *testing.T) {
	f := newFixture(t)
	var manifest struct {
		Publisher, Name string
		Contributes     struct{ Commands, Configuration, Views json.RawMessage }
	}
	f.must(json.Unmarshal([]byte(f.read(filepath.Join(f.source, "editors/vscode/package.json"))), &manifest))
	f.note("extension %s.%s", manifest.Publisher, manifest.Name)
	f.noteValues("commands", manifest.Contributes.Commands, "command")
	f.noteValues("configuration", manifest.Contributes.Configuration, "type", "default", "enum", "scope")
	f.noteValues("views", manifest.Contributes.Views, "id")
	f.expectRecorded("vscode.txt")
}

func TestThePluginKeepsItsCommandsOptionsAndFunctions(t *testing.T) {
	testenv.NeedsTools(t, "nvim")
	f := newFixture(t)
	plugin, pluginErr := filepath.Abs(filepath.Join(f.source, "editors/nvim"))
	script, scriptErr := filepath.Abs("testdata/plugin.lua")
	f.must(pluginErr, scriptErr)
	nvim := exec.CommandContext(t.Context(), "nvim", "--clean", "-l", script, plugin)
	nvim.Dir = f.dir
	nvim.Env = f.environ
	output, err := nvim.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	f.noteValues("plugin", output, "subcommands", "functions", "events", "cmd", "root_markers", "verify", "virtual_text")
	f.expectRecorded("nvim.txt")
}
