package cli

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/daemon/client"
	"shadowlens/internal/daemon/wire"
	"shadowlens/internal/frontend/mcp/reply"
	"shadowlens/internal/testenv"
)

func TestAnAgentValidatesAPatchInTheServersDirectory(t *testing.T) {
	testenv.NeedsTools(t, "pyright", "ruff")
	var log strings.Builder
	server := exec.Command("shadowlens", "mcp", "--log-level", "debug")
	server.Dir, server.Stderr = t.TempDir(), &log
	runtimeDir := t.TempDir()
	defer stopDaemon(t, runtimeDir)
	server.Env = append(os.Environ(), "SHADOWLENS_RUNTIME_DIR="+runtimeDir)
	if err := os.CopyFS(server.Dir, os.DirFS(demo)); err != nil {
		t.Fatal(err)
	}
	patch, err := os.ReadFile(filepath.Join(demo, "breaking.patch"))
	if err != nil {
		t.Fatal(err)
	}

	agent, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.CommandTransport{Command: server}, nil)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := client.Query(t.Context(), fspath.FromOS(runtimeDir)); !errors.Is(err, wire.ErrNotRunning) {
		t.Errorf("the handshake alone must start no daemon, but asking for one gives %v", err)
	}
	answer, err := agent.CallTool(t.Context(), &mcp.CallToolParams{
		Name: "validate_patch", Arguments: map[string]string{"patch_unified_diff": string(patch)},
	})
	if err := errors.Join(err, agent.Close()); err != nil {
		t.Fatalf("%v\n%s", err, &log)
	}

	if got := agent.InitializeResult().ServerInfo.Version; got != "1.2.3" {
		t.Errorf("the server's version is %q, want 1.2.3", got)
	}
	text := answer.Content[0].(*mcp.TextContent).Text
	var got reply.Report
	if err := json.Unmarshal([]byte(text), &got); err != nil {
		t.Fatal(err)
	}
	if got.Decision != api.RevisePatch || got.Impact == nil || got.Impact.IntroducedCount != 2 {
		t.Errorf("want revise_patch with two findings, got %s", text)
	}
}
