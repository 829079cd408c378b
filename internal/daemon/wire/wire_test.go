package wire

import (
	"context"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/rs/zerolog"
	"go.uber.org/goleak"

	"shadowlens/internal/api"
	"shadowlens/internal/base/jsonrpc"
	"shadowlens/internal/patch"
	"shadowlens/internal/testenv"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestBuildsAreOrderedByProtocolThenVersionThenTime(t *testing.T) {
	early, late := time.Unix(1, 0), time.Unix(2, 0)
	for _, c := range []struct {
		a, b Build
		want int
	}{
		{Build{2, "1.0.0", early}, Build{1, "2.0.0", late}, 1},
		{Build{1, "v1.10.0", early}, Build{1, "1.9.0", late}, 1},
		{Build{1, "1.2.4-0.20260102030405-0123456789ab", early}, Build{1, "1.2.3", late}, 1},
		{Build{1, "0.1.0+0123456789ab", late}, Build{1, "0.1.0+ba9876543210", early}, 1},
		{Build{1, "1.2.3+dirty", late}, Build{1, "1.2.3", early}, 1},
		{Build{1, "devel", late}, Build{1, "9.0.0", early}, 1},
		{Build{1, "1.2.3", late}, Build{1, "1.2.3", early}, 0},
	} {
		if c.a.Compare(c.b) != c.want || c.b.Compare(c.a) != -c.want {
			t.Errorf("%v against %v gives %d, and %d in reverse; want %d", c.a, c.b, c.a.Compare(c.b), c.b.Compare(c.a), c.want)
		}
	}
}

// connectTo serves the handlers in this process, and connects to them.
func connectTo(t *testing.T, all Handlers) *Conn {
	near, far := net.Pipe()
	server := all.Serve(t.Context(), far, zerolog.Nop())
	c := &Conn{}
	c.rpc = jsonrpc.NewConn(t.Context(), near, jsonrpc.Options{Handler: c.receive, Log: zerolog.Nop()})
	t.Cleanup(func() {
		c.Close()
		<-server.Done()
	})
	return c
}

func TestAFaultCostsOneRequest(t *testing.T) {
	const panics, echo = Method[None, None]("panic"), Method[int, int]("echo")
	all := Handlers{}
	panics.Handle(all, func(context.Context, Peer, None) (None, error) { panic("a bug") })
	echo.Handle(all, func(_ context.Context, _ Peer, n int) (int, error) { return n, nil })
	c := connectTo(t, all)

	for m, want := range map[Method[None, None]]string{panics: "a bug", "unknown": "no method", "echo": "bad arguments"} {
		if _, err := m.Call(t.Context(), c, None{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", m, err, want)
		}
		if n, err := echo.Call(t.Context(), c, 7); n != 7 || err != nil {
			t.Errorf("after %s, the next call gave %d, %v", m, n, err)
		}
	}
}

func TestARequestKeepsItsBytesAndItsEmptyArguments(t *testing.T) {
	received := make(chan api.Request, 1)
	all := Handlers{}
	Validate.Handle(all, func(_ context.Context, _ Peer, packed Request) (*api.Result, error) {
		req, err := packed.Unpack()
		received <- req
		return nil, err
	})
	c := connectTo(t, all)

	for _, req := range []api.Request{
		{},
		{Patch: new(""), Edits: []patch.Edit{}, MaxFindings: new(0)},
		{Patch: new("caf\xe9\x00")},
		{Changes: []patch.Change{}},
		{Changes: []patch.Change{{OldPath: "caf\xe9.py", NewPath: "th\xe9.py", Old: []byte("\xff\x00"), New: []byte("\xfe")}}},
		{Edits: []patch.Edit{{Path: "a.py", OldString: new(""), NewString: new("")}}},
	} {
		packed, err := PackRequest(req)
		testenv.Must(t, err)
		_, err = Validate.Call(t.Context(), c, packed)
		testenv.Must(t, err)
		if diff := cmp.Diff(req, <-received); diff != "" {
			t.Errorf("the request changed on its way (-sent +received):\n%s", diff)
		}
	}
}
