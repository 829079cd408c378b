package hook

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"shadowlens/internal/api"
	"shadowlens/internal/app"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/testenv"
	"shadowlens/internal/trust"
	"shadowlens/internal/verify"
)

// slowTester has no verdict until a test gives it one.
type slowTester struct {
	verdict    *verify.Verdict
	recordings int
	// expire ends the event's time.
	expire context.CancelFunc
}

func (s *slowTester) Record(context.Context, verify.TurnRequest) { s.recordings++ }

func (s *slowTester) Start(ctx context.Context, _ verify.TurnRequest) func() (verify.Verdict, error) {
	return func() (verify.Verdict, error) {
		if s.verdict != nil {
			return *s.verdict, nil
		}
		s.expire()
		return verify.Verdict{}, ctx.Err()
	}
}

func TestChangesWhoseTestsAreUnfinishedStayTheAgents(t *testing.T) {
	top := fspath.FromOS(testenv.TempDir(t))
	root := top.Child("shop")
	environ := []string{"HOME=" + top.Child("home").OS(), "SHADOWLENS_RUNTIME_DIR=" + top.Child("run").OS(), "SHADOWLENS_UNCONFINED=1"}
	testenv.WriteFile(t, root.Child("pyproject.toml").OS(), "")
	testenv.Must(t, trust.Grant(environ, root))
	tester := &slowTester{}
	expect := func(event, want string) {
		t.Helper()
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		tester.expire = cancel
		payload := fmt.Sprintf(`{"session_id": "s", "hook_event_name": %q}`, event)
		reply, err := Answer(ctx, []byte(payload), Options{Files: app.New().Core.Files(), Dir: root, Environ: environ, Tester: tester, Limit: time.Minute})
		testenv.Must(t, err)
		if got := string(reply.JSON); !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s gave %s, want %q", event, got, want)
		}
	}

	expect("UserPromptSubmit", "")
	testenv.WriteFile(t, root.Child("page.html").OS(), "broken")
	expect("Stop", "not fully checked: the tests are unfinished")
	expect("UserPromptSubmit", "")
	tester.verdict = &verify.Verdict{Tests: api.Tests{Broken: []api.TestFailure{{ID: "test_a.py::test_page", File: "test_a.py", Line: 3, Message: "no"}}}}
	expect("Stop", `test_a.py:3 broken test (test_a.py::test_page): no\nshadowlens: the tests cover all that no earlier run had judged`)
	if tester.recordings != 1 {
		t.Errorf("%d recordings were started", tester.recordings)
	}
	expect("UserPromptSubmit", "")
	expect("Stop", "")
}
