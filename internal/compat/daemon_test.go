package compat

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gofrs/flock"
	"github.com/rs/zerolog"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/jsonrpc"
	"shadowlens/internal/daemon/wire"
)

// An exchange is a call that the release's front end has made, and its daemon's answer.
type exchange struct {
	Method string          `json:"method"`
	Params json.RawMessage `json:"params"`
	Result json.RawMessage `json:"result"`
}

// recordedTime matches the times by which a proposal or a run would expire.
var recordedTime = regexp.MustCompile(`("(?:made|started|ended)": )"[^"]+"`)

// recordExchanges relays the release's `daemon status` and `daemon stop` to its daemon. A takeover makes the calls of a stop.
func (f *fixture) recordExchanges() {
	f.expectStatus(1, "check", "breaking.patch")
	f.startAgent().call("validate_patch", creation("notes.txt", "No checker reads this.\n"))
	f.expectStatus(1, "verify")

	daemon := f.dial()
	var exchanges []exchange
	stop := f.listen(f.path("relay"), func(msg jsonrpc.Message) (result json.RawMessage, err error) {
		err = daemon.Call(f.Context(), msg.Method, msg.Params, &result)
		if !slices.ContainsFunc(exchanges, func(e exchange) bool { return e.Method == msg.Method }) {
			exchanges = append(exchanges, exchange{msg.Method, msg.Params, result})
		}
		return result, err
	})
	f.expectStatus(0, "SHADOWLENS_RUNTIME_DIR="+f.path("relay"), "daemon", "status")
	f.expectStatus(0, "SHADOWLENS_RUNTIME_DIR="+f.path("relay"), "daemon", "stop")
	stop()

	encoded, err := json.MarshalIndent(exchanges, "", "  ")
	f.must(err)
	recording := recordedTime.ReplaceAllString(string(encoded), `$1"$$NOW"`)
	f.record("daemon.json", strings.NewReplacer(f.dir, "$WORK", os.Getenv("PATH"), "$PATH").Replace(recording)+"\n")
}

func (f *fixture) exchanges() (all []exchange) {
	f.Helper()
	filled := strings.NewReplacer("$WORK", f.dir, "$NOW", time.Now().Format(time.RFC3339Nano)).Replace(f.recording("daemon.json"))
	f.must(json.Unmarshal([]byte(filled), &all))
	return all
}

// dial connects to the fixture's daemon.
func (f *fixture) dial() *jsonrpc.Conn {
	f.Helper()
	socket, err := wire.Dir{Path: fspath.FromOS(f.runtimeDir)}.Dial()
	f.must(err)
	return jsonrpc.NewConn(f.Context(), socket, jsonrpc.Options{Log: zerolog.Nop()})
}

// listen plays a daemon in a runtime directory, until it is told to stop or the returned function is called. It answers one call at a time.
func (f *fixture) listen(runtimeDir string, answer func(jsonrpc.Message) (json.RawMessage, error)) (stop func()) {
	f.Helper()
	dir, err := wire.OpenDir(fspath.FromOS(runtimeDir))
	f.must(err)
	lock := flock.New(filepath.Join(runtimeDir, "daemon.lock"))
	listener, err := dir.Listen()
	f.must(err, lock.Lock())
	end := func() {
		_ = listener.Close()
		_ = lock.Close()
	}

	var answering sync.Mutex
	handler := func(_ context.Context, _ *jsonrpc.Conn, msg jsonrpc.Message) (any, error) {
		answering.Lock()
		defer answering.Unlock()
		if msg.Method == "stop" {
			end()
		}
		return answer(msg)
	}
	ctx, cancel := context.WithCancel(f.Context())
	var workers sync.WaitGroup
	workers.Go(func() {
		for {
			socket, err := listener.Accept()
			if err != nil {
				return
			}
			conn := jsonrpc.NewConn(ctx, socket, jsonrpc.Options{Handler: handler, Log: zerolog.Nop()})
			workers.Go(func() { <-conn.Done() })
		}
	})
	stop = func() {
		end()
		cancel()
		workers.Wait()
	}
	f.Cleanup(stop)
	return stop
}

// replay plays a daemon that knows only some exchanges.
func (f *fixture) replay(exchanges []exchange) {
	f.Helper()
	f.listen(f.runtimeDir, func(msg jsonrpc.Message) (json.RawMessage, error) {
		for _, e := range exchanges {
			if e.Method == msg.Method && string(f.encode(e.Params)) == string(f.encode(msg.Params)) {
				return e.Result, nil
			}
		}
		f.Errorf("the daemon was sent %s %s, which it does not know", msg.Method, msg.Params)
		return nil, fmt.Errorf("no method %s", msg.Method)
	})
}

// newReplayFixture has the release's daemon running, with a breaking proposal, one of which nothing was checked, and a failed run.
func newReplayFixture(t *testing.T) *fixture {
	t.Helper()
	skipIfRecording(t)
	f := newToolFixture(t)
	f.replay(f.exchanges())
	return f
}

func TestTheReleasesDaemonCanBeSeenAndStopped(t *testing.T) {
	f := newToolFixture(t)
	if *release != "" {
		f.recordExchanges()
	}
	f.replay(f.exchanges())
	f.expectText(f.expectStatus(0, "daemon", "status"), "version 0.1.0", "pyright", f.root)
	f.expectText(f.expectStatus(0, "daemon", "stop"), "has stopped")
}

func TestAnEditorReplacesTheReleasesDaemonAndShowsWhatItHeld(t *testing.T) {
	f := newReplayFixture(t)
	e, _ := f.startEditor()
	var state struct {
		Proposals []struct {
			Author, Decision string
			NothingChecked   bool
			Counts           struct{ Errors int }
		}
		Runs []struct {
			Status   string
			Failures []struct{ Path string }
		}
	}
	f.must(json.Unmarshal(e.await("shadowlens/stateChanged", `"ended":"`), &state))
	const want = "{[{command line revise_patch false {2}} {agent apply_patch true {0}}] [{failed [{src/shop/catalog.py}]}]}"
	if got := fmt.Sprint(state); got != want {
		t.Errorf("the editor is shown\n%s, want\n%s", got, want)
	}
	f.expectText(f.expectStatus(0, "daemon", "status"), "version 1.2.3")
}

func TestAnAgentReplacesTheReleasesDaemonAndCanUseItsProposal(t *testing.T) {
	f := newReplayFixture(t)
	var proposals []struct{ ID string }
	f.must(json.Unmarshal(resultOf(f.exchanges(), "stop"), &proposals))
	f.writeVerifySettings(`{"timeoutMs": 60000, "profiles": {"own": {"markers": ["pyproject.toml"],
		"commands": ["grep 'Book | None' src/shop/catalog.py"]}}}`)
	f.expectText(f.startAgent().call("verify", object{"proposal_id": proposals[0].ID}), "verify: PASSED")
	f.expectText(f.expectStatus(0, "daemon", "status"), "version 1.2.3")
}

func resultOf(exchanges []exchange, method string) json.RawMessage {
	return exchanges[slices.IndexFunc(exchanges, func(e exchange) bool { return e.Method == method })].Result
}

// The release's front ends leave a daemon of a higher protocol alone, and say which two versions have met.
// Its `daemon status` and `daemon stop` make these calls whatever the protocol is.
func TestTodaysDaemonAnswersTheReleasesFrontEnds(t *testing.T) {
	skipIfRecording(t)
	f := newToolFixture(t)
	f.expectStatus(1, "check", "breaking.patch")
	for _, name := range []string{"daemon.sock", "daemon.lock", "start.lock"} {
		_, err := os.Lstat(filepath.Join(f.runtimeDir, name))
		f.must(err)
	}

	recorded := f.exchanges()
	answered := slices.Clone(recorded)
	daemon := f.dial()
	for i, e := range recorded {
		answered[i].Result = nil
		f.must(daemon.Call(t.Context(), e.Method, e.Params, &answered[i].Result))
	}
	daemon.Close()

	// Only a front end that replaces a daemon reads the answers to stop and results.
	for _, method := range []string{"hello", "status"} {
		f.noteTypes(method, resultOf(answered, method))
		walk(method, f.decode(resultOf(recorded, method)), func(path string, value any) {
			if !f.facts[path+": "+typeOf(value)] {
				t.Errorf("want a %s at %s in %s", typeOf(value), path, resultOf(answered, method))
			}
		})
	}
	var theirs, ours struct{ Build struct{ Protocol int } }
	f.must(json.Unmarshal(resultOf(recorded, "hello"), &theirs), json.Unmarshal(resultOf(answered, "hello"), &ours))
	if ours.Build.Protocol <= theirs.Build.Protocol {
		t.Errorf("the daemon claims protocol %d, so the release would use it, and misread its results", ours.Build.Protocol)
	}
}

func TestBesideANewerDaemonAnAgentAndAnEditorWorkAloneAndSayWhy(t *testing.T) {
	skipIfRecording(t)
	f := newToolFixture(t)
	hello := f.exchanges()[0]
	hello.Result = f.encode(object{"build": object{"protocol": 1000, "version": "99.0.0"}, "unknown": true})
	f.replay([]exchange{hello})
	const why = "the daemon (version 99.0.0) speaks protocol 1000"

	reply := f.startAgent().call("validate_patch", object{"patch_unified_diff": f.read(f.path("shop/breaking.patch"))})
	f.expectText(reply, `"introduced_count":2`, why)
	e, _ := f.startEditor()
	e.await("window/showMessage", why)
}
