package client_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/daemon/client"
	"shadowlens/internal/daemon/wire"
)

// stuckCheck starts a check whose ruff never finishes, and returns once that runs. The second run of the ruff is real.
func (f *fixture) stuckCheck(ctx context.Context) (c frontEnd, ruffPID int, ended <-chan error) {
	ruff := f.script("ruff", fmt.Sprintf(`[ "$1" != --version ] && mkdir "$0.once" 2>/dev/null && echo $$ >"$0.pid" && exec sleep 600
exec '%s' "$@"`, f.lookPath("ruff")))
	c = f.client(newer, "SHADOWLENS_RUFF="+ruff)
	req, steps, outcome := f.request(c), wire.NewMailbox[api.Progress](), make(chan error, 1)
	go func() {
		result, err := c.Validate(ctx, req, steps.Put)
		if err == nil && result.Failure != nil {
			err = result.Failure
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
		f := newToolFixture(t)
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
		f := newToolFixture(t)
		_, ruff, ended := f.stuckCheck(t.Context())
		f.must(syscall.Kill(f.status().PID, signal))
		if err := <-ended; err != nil {
			t.Errorf("after %v: %v", signal, err)
		}
		f.await("ruff's end", func() bool { return gone(ruff) })
	}
}

func TestAPatchThatIsNotUTF8CrossesUnchanged(t *testing.T) {
	f := newToolFixture(t)
	f.must(os.WriteFile(filepath.Join(f.root, "old.py"), []byte("# coding: latin-1\nname = 'caf\xe9'\n"), 0o644))
	c := f.client(newer)
	req := f.request(c)
	req.Patch = new("--- a/old.py\n+++ b/old.py\n@@ -1,2 +1,2 @@\n # coding: latin-1\n-name = 'caf\xe9'\n+name = 'th\xe9'\n")
	result, err := c.Validate(t.Context(), req, nil)
	f.must(err)
	if result.Failure != nil {
		t.Fatal(result.Failure)
	}
	p, err := c.Proposal(t.Context(), result.Effect.ProposalID)
	f.must(err)
	if got := string(p.Changes[0].New); !strings.HasSuffix(got, "'th\xe9'\n") {
		t.Errorf("the patched file is %q", got)
	}
}

func TestAProposalIsFetchedOnceForAllStates(t *testing.T) {
	f := newFixture(t)
	editor, agent := f.client(newer), f.client(newer)
	shown := f.watch(editor)
	f.must(agent.Publish(t.Context(), f.proposal("a")))
	first := shown("a's").Proposals[0]
	f.must(agent.Publish(t.Context(), f.proposal("b")))
	if shown("a's", "b's").Proposals[0] != first {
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
	large.Sources = map[fspath.Rel][]byte{"large.py": make([]byte, 1<<20)}
	_, _ = rand.Read(large.Sources["large.py"]) // so that it still fills the socket's buffer once it is compressed
	f.must(agent.Publish(t.Context(), large))

	stuck, err := f.dir().Dial()
	f.must(err)
	defer stuck.Close()
	for i, call := range []string{`"watch","params":{"body":["/"]}`, `"proposal","params":{"body":"a's"}`} {
		body := fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":%s}`, i+1, call)
		_, err := fmt.Fprintf(stuck, "Content-Length: %d\r\n\r\n%s", len(body), body)
		f.must(err)
	}
	shown := f.watch(f.client(newer))
	f.must(agent.Publish(t.Context(), f.proposal("b")))
	shown("a's", "b's")
	f.must(client.Stop(t.Context(), f.dir().Path))
}

func TestAProposalKeepsAPathThatIsNotUTF8(t *testing.T) {
	f := newFixture(t)
	c, sent := f.client(newer), f.proposal("a")
	sent.Sources = map[fspath.Rel][]byte{"caf\xe9.py": []byte("\xff")}
	f.must(c.Publish(t.Context(), sent))
	p, err := c.Proposal(t.Context(), sent.ID)
	f.must(err)
	if string(p.Sources["caf\xe9.py"]) != "\xff" {
		t.Errorf("the sources are %q", p.Sources)
	}
}
