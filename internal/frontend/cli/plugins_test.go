package cli_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/pelletier/go-toml/v2"

	"shadowlens/internal/app"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/config"
	"shadowlens/internal/frontend/cli/agentconfig"
	"shadowlens/internal/testenv"
)

var updatePlugins = flag.Bool("update", false, "rewrite the plugins' files from what init writes")

// written returns what init puts under a key of a client's file.
func written(t *testing.T, name string, file fspath.Rel, key string) any {
	t.Helper()
	client, err := agentconfig.Find(name)
	testenv.Must(t, err)
	options := agentconfig.Options{Variables: config.Variables(app.New().Core.Catalog().ToolNames())}
	plan, err := client.Add(agentconfig.Project(fspath.FromOS(testenv.TempDir(t))), options)
	testenv.Must(t, err)
	decode := json.Unmarshal
	if file.Ext() == ".toml" {
		decode = toml.Unmarshal
	}
	var content map[string]any
	for _, change := range plan.Changes {
		if change.Path == file {
			testenv.Must(t, decode([]byte(change.After), &content))
		}
	}
	if content[key] == nil {
		t.Fatalf("init %s writes no %s in %s", name, key, file)
	}
	return content[key]
}

func TestThePluginsHoldWhatInitWrites(t *testing.T) {
	for name, content := range map[string]map[string]any{
		"shadowlens/.mcp.json":        {"mcpServers": written(t, "claude", ".mcp.json", "mcpServers")},
		"shadowlens/hooks/hooks.json": {"hooks": written(t, "claude", ".claude/settings.json", "hooks")},
		"shadowlens/codex/mcp.json":   {"mcpServers": written(t, "codex", ".codex/config.toml", "mcp_servers")},
		"shadowlens/codex/hooks.json": {"hooks": written(t, "codex", ".codex/hooks.json", "hooks")},
		"gemini/hooks/hooks.json":     {"hooks": written(t, "gemini", ".gemini/settings.json", "hooks")},
		"gemini/gemini-extension.json": {
			"name": "shadowlens", "version": "1.0.0",
			"description": "Tells the agent what its change would break in a Python project. Needs shadowlens on PATH.",
			"mcpServers":  written(t, "gemini", ".gemini/settings.json", "mcpServers"),
		},
	} {
		var want bytes.Buffer
		encoder := json.NewEncoder(&want)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", "  ")
		testenv.Must(t, encoder.Encode(content))

		path := filepath.Join("../../../plugins", name)
		if *updatePlugins {
			testenv.Must(t, os.MkdirAll(filepath.Dir(path), 0o777))
			testenv.Must(t, os.WriteFile(path, want.Bytes(), 0o666))
		}
		got, err := os.ReadFile(path)
		testenv.Must(t, err)
		if !bytes.Equal(got, want.Bytes()) {
			t.Errorf("plugins/%s is out of date: run `go test ./internal/frontend/cli -run Plugins -update`", name)
		}
	}
}
