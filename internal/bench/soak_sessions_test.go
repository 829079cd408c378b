package bench

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"shadowlens/internal/testenv"
)

const (
	// sessionEvery is the number of validations for each short session, and testEvery that of sessions for each run of the tests.
	sessionEvery, testEvery = 16, 4

	shopLibrary = "def total(price: int) -> int:\n    return price\n"
)

// visitor plays one short agent session after another, in a workspace of its own that has tests.
type visitor struct {
	*project

	sessions, testRuns int
}

func newVisitor(b *testing.B, r *rig) *visitor {
	b.Helper()
	p := newProject(b, tree{
		"shop.py":      shopLibrary,
		"pytest.ini":   "[pytest]\n",
		"test_shop.py": "from shop import total\n\n\ndef test_total() -> None:\n    assert total(1) == 1\n",
	})
	useOwnTools(b, r, p, "pytest")
	return &visitor{project: p}
}

// useOwnTools gives a project an environment with some programs, and trusts it.
func useOwnTools(b *testing.B, r *rig, p *project, programs ...string) {
	b.Helper()
	testenv.Must(b, os.RemoveAll(p.root+"/.venv"))
	testenv.MakeVenv(b, p.root+"/.venv", programs...)
	testenv.Must(b, r.command(p.root, "trust", "--yes").Run())
}

// visit is one session. It leaves a proposal behind, and has a turn whose edit and stop must both be told of a lost name.
func (s *soak) visit(b *testing.B) {
	v := s.visitor
	v.sessions++
	s.proposeAndLeave(b)

	path := v.root + "/shop.py"
	renamed := strings.Replace(shopLibrary, "total", fmt.Sprint("total_", v.sessions), 1)
	s.hook(b, hookEvent{Name: "UserPromptSubmit"})
	s.judgeText(b, s.hook(b, hookEvent{Name: "PreToolUse", Tool: "Write", Input: map[string]string{"file_path": path, "content": renamed}}),
		"this edit introduces 1 problem:\\ntest_shop.py:1:")
	testenv.WriteFile(b, path, renamed)
	s.judgeText(b, s.hook(b, hookEvent{Name: "Stop"}), "this turn's changes introduced 1 problem:\\ntest_shop.py:1:")
	testenv.WriteFile(b, path, shopLibrary)
	s.hook(b, hookEvent{Name: "Stop", IsBlocked: true})

	if v.sessions%testEvery == 1 {
		v.testRuns++
		wrong := strings.Replace(shopLibrary, "return price", fmt.Sprint("return price + ", v.sessions), 1)
		broken, _ := s.verifyAffected(b, v.project, diff("shop.py", shopLibrary, wrong))
		s.judgeText(b, fmt.Sprint(broken), "[test_shop.py::test_total]")
	}
}

func (s *soak) proposeAndLeave(b *testing.B) {
	v := s.visitor
	transport := &mcp.CommandTransport{Command: s.command(v.root, "mcp")}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "visitor"}, nil).Connect(b.Context(), transport, nil)
	testenv.Must(b, err)
	defer session.Close()
	mark := fmt.Sprintf("mark_%d_", v.sessions)
	patch := diff("shop.py", shopLibrary, strings.Replace(shopLibrary, "return price", "return "+mark, 1))
	result, err := session.CallTool(b.Context(), &mcp.CallToolParams{Name: "validate_patch", Arguments: map[string]any{"patch_unified_diff": patch}})
	testenv.Must(b, err)
	text := result.Content[0].(*mcp.TextContent).Text
	if result.IsError {
		s.unchecked.Add(1)
		b.Logf("could not check: %.600s", text)
		return
	}
	s.judgeText(b, text, `\"`+mark+`\" is not defined`)
}

// hookEvent is in Claude Code's dialect.
type hookEvent struct {
	Session   string            `json:"session_id"`
	Name      string            `json:"hook_event_name"`
	Tool      string            `json:"tool_name,omitempty"`
	Input     map[string]string `json:"tool_input,omitempty"`
	IsBlocked bool              `json:"stop_hook_active"`
}

func (s *soak) hook(b *testing.B, event hookEvent) string {
	event.Session = fmt.Sprint("session-", s.visitor.sessions)
	payload, err := json.Marshal(event)
	testenv.Must(b, err)
	cmd := s.command(s.visitor.root, "hook")
	cmd.Stdin = strings.NewReader(string(payload))
	answer, err := cmd.Output()
	testenv.Must(b, err)
	return string(answer)
}

// judgeText counts an answer that must hold some text, or else say that it could not check.
func (s *soak) judgeText(b *testing.B, answer, want string) {
	switch {
	case strings.Contains(answer, want):
		s.held.Add(1)
	case strings.Contains(answer, "was not fully checked"), strings.Contains(answer, `"fix_tooling"`):
		s.unchecked.Add(1)
		b.Logf("could not check: %.600s", answer)
	default:
		s.wrong.Add(1)
		b.Errorf("session %d wanted %q, and got %s", s.visitor.sessions, want, answer)
	}
}
