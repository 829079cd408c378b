package daemon

import (
	"encoding/json"
	"time"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
)

// A method ties a name to the types of its arguments and its result, for both ends.
// A new one takes a line here, an entry in server.methods and a method of Client.
type method[A, R any] string

type none struct{}

// These three are understood by every build, whatever its protocol: fields may be added, and nothing else may change.
const (
	helloMethod  method[none, hello]  = "hello"
	statusMethod method[none, Status] = "status"
	// stopMethod answers when the pyrights are gone, with the proposals that a successor may want.
	stopMethod method[none, []json.RawMessage] = "stop"
)

const (
	toolsMethod    method[api.Target, toolset]         = "tools"
	validateMethod method[wireRequest, *api.Result]    = "validate"
	inspectMethod  method[api.Target, *api.Inspection] = "inspect"
	warmMethod     method[api.Target, none]            = "warm"
	watchMethod    method[[]fspath.Abs, none]          = "watch"
	publishMethod  method[*api.Proposal, none]         = "publish"
	proposalMethod method[string, parcel]              = "proposal"
	dismissMethod  method[string, none]                = "dismiss"
	runMethod      method[*api.Run, none]              = "publishRun"
	// resultsMethod lists the runs that have ended. It still answers whoever has stopped the daemon.
	resultsMethod method[none, []*api.Run] = "results"
)

const (
	// eventMethod is the one notification: news of a call that is under way. Each event outdates the one before.
	eventMethod = "event"
	// codeGone fails a call that the daemon's end cut short, and that its successor can answer.
	codeGone = -32001
	// writeTimeout is how long a peer may leave a message unread before it is dropped.
	writeTimeout = 30 * time.Second
)

// An envelope wraps a call's arguments, or one of its events. Stream, which the caller picks, says which belong together.
type envelope[T any] struct {
	Stream uint64 `json:"stream"`
	Body   T      `json:"body"`
}

type hello struct {
	Build Build `json:"build"`
	// ToolEnviron holds the variables by which the daemon finds its tools.
	ToolEnviron []string `json:"tool_environ"`
}

// Status describes a running daemon.
type Status struct {
	PID      int           `json:"pid"`
	Version  string        `json:"version"`
	Backends []api.Backend `json:"backends"`
}

// wireRequest carries the patch as bytes, since JSON would mend text that is not UTF-8.
// Edits need no such care: they reach a front end as JSON.
type wireRequest struct {
	Request api.Request `json:"request"`
	Patch   *[]byte     `json:"patch"`
}

func packRequest(req api.Request) wireRequest {
	packed := wireRequest{Request: req}
	if req.Patch != nil {
		packed.Patch, packed.Request.Patch = new([]byte(*req.Patch)), nil
	}
	return packed
}

func (w wireRequest) unpack() api.Request {
	if w.Patch != nil {
		w.Request.Patch = new(string(*w.Patch))
	}
	return w.Request
}

// wireState names its proposals. A watcher asks for those that it has not seen.
type wireState struct {
	Rest      api.State `json:"rest"`
	Proposals []string  `json:"proposals"`
}

func packState(state api.State) wireState {
	packed := wireState{Rest: state}
	packed.Rest.Proposals = nil
	for _, p := range state.Proposals {
		packed.Proposals = append(packed.Proposals, p.ID)
	}
	return packed
}

// A mailbox holds the latest value that has not been taken.
type mailbox[T any] chan T

func newMailbox[T any]() mailbox[T] { return make(chan T, 1) }

// put never waits for the reader.
func (m mailbox[T]) put(value T) {
	for {
		select {
		case m <- value:
			return
		case <-m:
		}
	}
}

// during runs work, and hands what arrives meanwhile to take, on the calling goroutine.
func (m mailbox[T]) during(work func(), take func(T)) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		work()
	}()
	for {
		select {
		case value := <-m:
			take(value)
		case <-done:
			return
		}
	}
}
