package verify

import (
	"context"
	"encoding/json"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"shadowlens/internal/api"
	"shadowlens/internal/app"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/proc"
	"shadowlens/internal/testenv"
)

func TestMain(m *testing.M) {
	proc.BecomeConfined()
	goleak.VerifyTestMain(m)
}

// fixture is a project with one profile. Its commands find a directory outside the project in $OUT.
type fixture struct {
	*Runner
	t         *testing.T
	root, out string

	mu        sync.Mutex // guards published
	published []*api.Run
}

func newFixture(t *testing.T, commands ...string) *fixture {
	t.Helper()
	s := &fixture{t: t, out: t.TempDir()}
	s.root = testenv.TempDir(t)
	s.Runner = NewRunner(Options{
		Language:   app.New().Language,
		RuntimeDir: fspath.Abs(s.out + "/run"),
		Environ:    []string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.out, "OUT=" + s.out, "VERIFY_MCP_CONFIG=~/verify.json"},
		Publish: func(_ context.Context, run *api.Run) error {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.published = append(s.published, run)
			return os.ErrClosed // which must harm no run
		},
	})
	t.Cleanup(s.Close)
	testenv.WriteFile(t, s.root+"/marker", "")
	s.configure(time.Minute, commands...)
	return s
}

func (s *fixture) configure(timeout time.Duration, commands ...string) {
	text, _ := json.Marshal(map[string]any{
		"timeoutMs": timeout.Milliseconds(),
		"profiles":  map[string]any{"demo": map[string]any{"markers": []string{"absent", "marker"}, "commands": append([]string{}, commands...)}},
	})
	testenv.WriteFile(s.t, s.out+"/verify.json", string(text))
}

func (s *fixture) verify(req Request) *api.Run {
	s.t.Helper()
	req.Base = s.root
	run, err := s.Verify(s.t.Context(), req, nil)
	if err != nil {
		s.t.Fatal(err)
	}
	return run
}

func (s *fixture) last() *api.Run {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.published[len(s.published)-1]
}

// read returns "" for a missing file.
func read(path string) string {
	content, _ := os.ReadFile(path)
	return string(content)
}

func await(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never happened: %s", what)
		}
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%.3000s", part, text)
		}
	}
}
