package compat

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// everyKey sets all that a project could set.
const everyKey = `
default_mode = "strict"
default_safety_mode = "preview_safe_fixes"
uv_offline = true
strict_patches = true
workspace_exclusions = ["vendor"]
secret_file_patterns = ["*.p12"]
secret_redaction_patterns = ["hunter2"]
`

func TestAProjectsTablesKeepTheirMeaning(t *testing.T) {
	f := newToolFixture(t)
	f.write("shop/vendor/library.py", "")
	a := f.startAgent("SHADOWLENS_UV_OFFLINE=false")
	for name, tables := range map[string]string{
		"no table":          "",
		"shadowlens":        "[tool.shadowlens]" + everyKey,
		"agent_quality_mcp": "[tool.agent_quality_mcp]" + everyKey,
		"both tables":       "[tool.shadowlens]\ndefault_mode = 'quick'\nworkspace_exclusions = ['orders.py']\n[tool.agent_quality_mcp]" + everyKey,
		"a limit":           "[tool.shadowlens]\nmax_patch_bytes = 1\n",
	} {
		f.write("shop/pyproject.toml", tables)
		f.noteValues(name+": $", a.call("inspect_workspace", object{}),
			"default_mode", "default_safety_mode", "uv_offline", "strict_patches", "python_file_count", "config_valid")
		// The file is not there, so no checker runs, whether or not its name is refused.
		reply := a.call("validate_patch", object{"patch_unified_diff": "--- a/hunter2.p12\n+++ b/hunter2.p12\n@@ -1 +1 @@\n-a\n+b\n"})
		f.noteValues(name+": a patch to hunter2.p12: $", reply, "decision")
		f.note("%s: the reply holds hunter2: %t", name, bytes.Contains(reply, []byte("hunter2")))
		if after := f.read(f.path("shop/pyproject.toml")); after != tables {
			t.Errorf("%s became:\n%s", name, after)
		}
	}
	f.expectRecorded("tables.txt")
}

func TestTheVariablesKeepTheirMeaningAndTheirDefaults(t *testing.T) {
	f := newToolFixture(t)
	tools := []string{"pyright", "pyright-langserver", "ruff", "uv"}
	pins := func(prefix string) (variables []string) {
		for _, tool := range tools {
			variables = append(variables, prefix+strings.ToUpper(strings.ReplaceAll(tool, "-", "_"))+"="+f.path("pinned/"+tool))
		}
		return variables
	}
	for _, dir := range []string{"pinned", "data/bin", "home/.local/share/shadowlens/bin"} {
		f.link(dir, tools...)
	}
	f.link("node", "node")
	withoutTools := "PATH=" + f.path("node")

	for name, variables := range map[string][]string{
		"defaults": {withoutTools},
		"settings": {
			withoutTools, "SHADOWLENS_DATA_DIR=" + f.path("data"),
			"SHADOWLENS_REQUEST_TIMEOUT_SECONDS=101", "SHADOWLENS_SUBPROCESS_TIMEOUT_SECONDS=102", "SHADOWLENS_MAX_PATCH_BYTES=103",
			"SHADOWLENS_MAX_CHANGED_FILES=104", "SHADOWLENS_MAX_CHANGED_FILE_BYTES=100005", "SHADOWLENS_MAX_WORKSPACE_COPY_BYTES=100006",
			"SHADOWLENS_MAX_OUTPUT_BYTES=107", "SHADOWLENS_MAX_DIAGNOSTICS=108", "SHADOWLENS_DEFAULT_MODE=quick",
			"SHADOWLENS_DEFAULT_SAFETY_MODE=preview_safe_fixes", "SHADOWLENS_UV_OFFLINE=false", "SHADOWLENS_STRICT_PATCHES=true",
		},
		"pins":     pins("SHADOWLENS_"),
		"old pins": pins("AGENT_QUALITY_MCP_"),
	} {
		f.expectStatus(0, "daemon", "stop") // It would keep the tools of whoever started it.
		inspection := f.startAgent(variables...).call("inspect_workspace", object{})
		var reply struct {
			Config map[string]json.RawMessage
			Paths  json.RawMessage `json:"resolved_command_paths"`
		}
		f.must(json.Unmarshal(inspection, &reply))
		f.noteValues(name+": resolved_command_paths", reply.Paths, tools...)
		for key, value := range reply.Config {
			// The lists only count the built-in rules.
			if !bytes.HasPrefix(value, []byte("[")) {
				f.noteValues(name+": config", f.encode(object{key: value}), key)
			}
		}
	}
	f.expectRecorded("variables.txt")
}

// link puts links to real programs in a directory.
func (f *fixture) link(dir string, programs ...string) {
	f.Helper()
	f.must(os.MkdirAll(f.path(dir), 0o700))
	for _, program := range programs {
		path, err := exec.LookPath(program)
		f.must(err)
		f.must(os.Symlink(path, filepath.Join(f.path(dir), program)))
	}
}
