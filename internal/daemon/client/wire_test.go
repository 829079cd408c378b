package client

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/rs/zerolog"

	"shadowlens/internal/api"
	"shadowlens/internal/base/jsonrpc"
)

// stuckCheck starts a check whose ruff never finishes, and returns once that runs. The second run of the ruff is real.
func (f *fixture) stuckCheck(ctx context.Context) (c *Client, ruffPID int, ended <-chan error) {
	ruff := f.script("ruff", fmt.Sprintf(`[ "$1" != --version ] && mkdir "$0.once" 2>/dev/null && echo $$ >"$0.pid" && exec sleep 600
exec '%s' "$@"`, f.lookPath("ruff")))
	c = f.client(newer, "SHADOWLENS_RUFF="+ruff)
	req, steps, outcome := f.request(c), newMailbox[api.Progress](), make(chan error, 1)
	go func() {
		result, err := c.Validate(ctx, req, steps.put)
		if err == nil && result.Report.Impact == nil {
			err = errors.New(result.Report.Summary.Detail)
		}
		outcome <- err
	}()
	f.await("ruff and a step of progress", func() bool {
		text, _ := os.ReadFile(ruff + ".pid")
		ruffPID, _ = strconv.Atoi(strings.TrimSpace(string(text)))
		return ruffPID != 0 && len(steps) > 0
	})
	return c, ruffPID, outcome
}

func TestACheckEndsWhenItsCallerCancelsOrVanishes(t *testing.T) {
	for _, vanish := range []bool{false, true} {
		f := newFixture(t)
		ctx, cancel := context.WithCancel(t.Context())
		c, ruff, ended := f.stuckCheck(ctx)
		if vanish {
			c.Close()
		} else {
			cancel()
		}
		if err := <-ended; err == nil {
			t.Error("the check gave an answer")
		}
		f.await("ruff's end", func() bool { return gone(ruff) })
		cancel()
	}
}

func TestACheckOutlivesTheDaemonThatBeganIt(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		f := newFixture(t)
		_, ruff, ended := f.stuckCheck(t.Context())
		f.must(syscall.Kill(f.status().PID, signal))
		if err := <-ended; err != nil {
			t.Errorf("after %v: %v", signal, err)
		}
		f.await("ruff's end", func() bool { return gone(ruff) })
	}
}

func TestAPatchThatIsNotUTF8CrossesUnchanged(t *testing.T) {
	f := newFixture(t)
	f.must(os.WriteFile(filepath.Join(f.root, "old.py"), []byte("# coding: latin-1\nname = 'caf\xe9'\n"), 0o644))
	c := f.client(newer)
	req := f.request(c)
	req.Patch = new("--- a/old.py\n+++ b/old.py\n@@ -1,2 +1,2 @@\n # coding: latin-1\n-name = 'caf\xe9'\n+name = 'th\xe9'\n")
	result, err := c.Validate(t.Context(), req, nil)
	f.must(err)
	if result.Report.Impact == nil {
		t.Fatalf("got %s", result.Report.JSON())
	}
	p, err := c.Proposal(t.Context(), *result.Report.Impact.ProposalID)
	f.must(err)
	if got := string(p.Changes[0].New); !strings.HasSuffix(got, "'th\xe9'\n") {
		t.Errorf("the patched file is %q", got)
	}
}

func TestAProposalIsFetchedOnceForAllStatesAndWatchers(t *testing.T) {
	f := newFixture(t)
	editor, agent := f.client(newer), f.client(newer)
	shown := f.watch(editor)
	f.must(agent.Publish(t.Context(), f.proposal("a")))
	first := shown("a's").Proposals[0]
	f.must(agent.Publish(t.Context(), f.proposal("b")))
	if shown("a's", "b's").Proposals[0] != first || f.watch(editor)("a's", "b's").Proposals[0] != first {
		t.Error("the proposal was decoded again")
	}
	f.must(editor.Dismiss(t.Context(), "a's"))
	shown("b's")
	if p, err := agent.Proposal(t.Context(), "a's"); p != nil || err != nil {
		t.Errorf("a dismissed proposal is %v, %v", p, err)
	}
}

func TestAClientThatStopsReadingHoldsUpNobody(t *testing.T) {
	f := newFixture(t)
	agent, large := f.client(newer), f.proposal("a")
	large.Sources = map[string][]byte{"large.py": make([]byte, 4<<20)}
	f.must(agent.Publish(t.Context(), large))

	deaf, err := place(f.runtimeDir).dial()
	f.must(err)
	defer deaf.Close()
	for i, call := range []string{`"watch","params":{"body":["/"]}`, `"proposal","params":{"body":"a's"}`} {
		body := fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":%s}`, i+1, call)
		_, err := fmt.Fprintf(deaf, "Content-Length: %d\r\n\r\n%s", len(body), body)
		f.must(err)
	}
	shown := f.watch(f.client(newer))
	f.must(agent.Publish(t.Context(), f.proposal("b")))
	shown("a's", "b's")
	f.must(Stop(t.Context(), f.runtimeDir))
}

func TestAFaultCostsOneRequest(t *testing.T) {
	const panics, unknown, echo = method[none, none]("panic"), method[none, none]("unknown"), method[int, int]("echo")
	all := handlers{}
	panics.serve(all, func(context.Context, exchange, none) (none, error) { panic("a bug") })
	echo.serve(all, func(_ context.Context, _ exchange, n int) (int, error) { return n, nil })
	near, far := net.Pipe()
	server := jsonrpc.NewConn(t.Context(), far, jsonrpc.Options{Handler: all.handle, Log: zerolog.Nop()})
	l := &link{conn: jsonrpc.NewConn(t.Context(), near, jsonrpc.Options{Log: zerolog.Nop()})}
	defer func() {
		l.close()
		<-server.Done()
	}()

	for m, want := range map[method[none, none]]string{panics: "a bug", unknown: "no method", "echo": "bad arguments"} {
		if _, err := m.call(t.Context(), l, none{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", m, err, want)
		}
		if n, err := echo.call(t.Context(), l, 7); n != 7 || err != nil {
			t.Errorf("after %s, the next call gave %d, %v", m, n, err)
		}
	}
}
