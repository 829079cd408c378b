package bench

import (
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"shadowlens/internal/api"
	"shadowlens/internal/daemon/wire"
	"shadowlens/internal/frontend/mcp/reply"
	"shadowlens/internal/testenv"
)

// rig is a fresh build with a daemon of its own.
type rig struct {
	binary     string
	runtimeDir string
	environ    []string
}

func newRig(b *testing.B) *rig {
	b.Helper()
	needQuiet(b)
	home := b.TempDir()
	r := &rig{binary: home + "/shadowlens", runtimeDir: home + "/run"}
	r.environ = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "SHADOWLENS_RUNTIME_DIR=" + r.runtimeDir}
	run(b, "go", "build", "-o", r.binary, "shadowlens/cmd/shadowlens")
	b.Cleanup(func() { testenv.Must(b, r.command("/", "daemon", "stop").Run()) })
	return r
}

func (r *rig) command(dir string, args ...string) *exec.Cmd {
	cmd := exec.Command(r.binary, args...) //nolint:noctx // it also runs in clean-ups, when the context has ended
	cmd.Dir, cmd.Env = dir, r.environ
	return cmd
}

func (r *rig) status(tb testing.TB) (status wire.Status) {
	tb.Helper()
	output, err := r.command("/", "daemon", "status", "--json").Output()
	testenv.Must(tb, err)
	testenv.Must(tb, json.Unmarshal(output, &status))
	return status
}

// megabytes returns the resident memory of one process.
func megabytes(tb testing.TB, pid int) float64 {
	tb.Helper()
	output, err := exec.CommandContext(tb.Context(), "ps", "-o", "rss=", "-p", strconv.Itoa(pid)).Output()
	testenv.Must(tb, err)
	kilobytes, err := strconv.ParseFloat(strings.TrimSpace(string(output)), 64)
	testenv.Must(tb, err)
	return kilobytes / 1024
}

// agent is an MCP client.
type agent struct{ session *mcp.ClientSession }

func (r *rig) agent(tb testing.TB, root string) *agent {
	tb.Helper()
	client := mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil)
	session, err := client.Connect(tb.Context(), &mcp.CommandTransport{Command: r.command(root, "mcp")}, nil)
	testenv.Must(tb, err)
	tb.Cleanup(func() { session.Close() })
	return &agent{session}
}

func (a *agent) validate(tb testing.TB, patch string) (reply reply.Report, took time.Duration) {
	tb.Helper()
	start := time.Now()
	result, err := a.session.CallTool(tb.Context(), &mcp.CallToolParams{
		Name: "validate_patch", Arguments: map[string]any{"patch_unified_diff": patch, "mode": "standard", "max_findings": 200},
	})
	took = time.Since(start)
	testenv.Must(tb, err)
	testenv.Must(tb, json.Unmarshal([]byte(result.Content[0].(*mcp.TextContent).Text), &reply))
	if reply.Impact == nil || reply.Decision != api.ApplyPatch && reply.Decision != api.RevisePatch {
		tb.Fatalf("the patch was not checked: %s", reply.Summary.Detail)
	}
	return reply, took
}

// quantile returns the value below which that share of the values lies.
func quantile(values []float64, share float64) float64 {
	return slices.Sorted(slices.Values(values))[min(int(share*float64(len(values))), len(values)-1)]
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

// figure reports a metric. The testing package prints none for a failed benchmark, so then it is logged.
func figure(b *testing.B, value float64, unit string) {
	b.Helper()
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(value, unit)
	if b.Failed() {
		b.Logf("%.4g %s", value, unit)
	}
}
