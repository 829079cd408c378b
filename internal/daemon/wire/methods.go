// Package wire holds what the daemon and its clients must agree on: the files in the runtime directory,
// the methods and their types, and the way in which a call crosses the socket.
package wire

import (
	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
)

// A Method ties a name to the types of its arguments and its result, for both ends.
type Method[A, R any] string

// None stands for no arguments, or no result.
type None struct{}

// Every build understands these methods, whatever its protocol. Their types may gain fields, and nothing else may change.
const (
	Hello Method[None, Greeting] = "hello"
	Query Method[None, Status]   = "status"
	// Stop answers once the checkers are gone, with the proposals that the next daemon may want.
	Stop Method[None, []*api.Proposal] = "stop"
	// Results lists the runs that have ended. It still answers the client that has called Stop.
	Results Method[None, []*api.Run] = "results"
)

// These methods are called only between builds of one protocol.
const (
	Tools    Method[api.Target, Toolset]          = "tools"
	Validate Method[Request, *api.Result]         = "validate"
	Inspect  Method[api.Target, *api.Inspection]  = "inspect"
	Warm     Method[api.Target, None]             = "warm"
	Watch    Method[[]fspath.Abs, None]           = "watch"
	Publish  Method[Packed[api.Proposal], None]   = "publish"
	Proposal Method[string, Packed[api.Proposal]] = "proposal"
	// Shown is Proposal for a watcher. It gives the proposal as the board has it, and does not look at the disk.
	Shown      Method[string, Packed[api.Proposal]] = "shown"
	Saved      Method[None, None]                   = "saved"
	Supersede  Method[api.Ending, None]             = "supersede"
	Dismiss    Method[string, None]                 = "dismiss"
	Withdraw   Method[string, None]                 = "withdraw"
	PublishRun Method[*api.Run, None]               = "publishRun"
	Measure    Method[None, Usage]                  = "measure"
)

// Greeting is what a client learns of a daemon when it connects.
type Greeting struct {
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

// Usage is what the daemon itself holds. The soak tells a leak by it.
type Usage struct {
	HeapBytes   uint64 `json:"heap_bytes"`
	Goroutines  int    `json:"goroutines"`
	Descriptors int    `json:"descriptors"`
	// HeapProfile is for `go tool pprof`.
	HeapProfile []byte `json:"heap_profile"`
}

// State is an event of Watch. It names its proposals, and a watcher fetches those that it has not seen.
type State struct {
	Proposals []string `json:"proposals"`
	// Versions is keyed by id. A watcher fetches again a proposal of which it holds an earlier version.
	Versions map[string]int `json:"versions"`
	Ended    []api.Ending   `json:"ended"`
	Checks   []api.Check    `json:"checks"`
	Runs     []*api.Run     `json:"runs"`
}

// NewState replaces each proposal of a state with its id.
func NewState(state api.State) State {
	event := State{Checks: state.Checks, Runs: state.Runs, Ended: state.Ended, Versions: map[string]int{}}
	for _, p := range state.Proposals {
		event.Proposals = append(event.Proposals, p.ID)
		event.Versions[p.ID] = p.Version
	}
	return event
}
