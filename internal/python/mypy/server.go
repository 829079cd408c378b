package mypy

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/proc"
	"shadowlens/internal/base/text"
	"shadowlens/internal/check"
	"shadowlens/internal/python"
	"shadowlens/internal/vfs"
	"shadowlens/internal/vfs/mirror"
)

// errRefused says that only a plain run can judge a change.
var errRefused = errors.New("the server refuses the change")

// server is a process that holds one checked state in memory. It has a mirror of its own, since it reads while plain runs go on.
// After any error but a refused trial or an ended context it is of no more use.
type server struct {
	workDir *workDir
	child   *proc.Child
	replies chan reply

	// base is the state that it holds, and found is what it says of that. found is nil until the reply has been read.
	base  *side
	found *outcome
	// isBuilding says that its first reply is still due. hasUnreadTrial says the same of the reply to an abandoned trial.
	isBuilding, hasUnreadTrial bool
}

// startServer returns at once, while the server checks the whole side.
func startServer(host check.Host, s *side) (_ *server, err error) {
	host.Mirror = mirror.New(host.RuntimeDir)
	defer func() {
		if err != nil {
			err = errors.Join(err, host.Mirror.Remove())
		}
	}()
	v := &server{workDir: newWorkDir(host), replies: make(chan reply, 1), base: s, isBuilding: true}
	if err := v.workDir.write(s); err != nil {
		return nil, err
	}
	command, err := v.workDir.command(serveScript, s, s.runs[0], os.DevNull)
	if err != nil {
		return nil, err
	}
	if v.child, err = proc.Start(command); err != nil {
		return nil, err
	}
	go v.readReplies()
	_, _ = v.child.Stdin.Write(command.Stdin) // a server that has died gives no reply, which tells more
	return v, nil
}

func (v *server) readReplies() {
	defer close(v.replies)
	for decoder := json.NewDecoder(v.child.Stdout); ; {
		var r reply
		if decoder.Decode(&r) != nil {
			return
		}
		v.replies <- r
	}
}

func (v *server) stop() error {
	v.child.Stop()
	for range v.replies { //nolint:revive // this lets the reader end
	}
	return v.workDir.host.Mirror.Remove()
}

// isReady reports, without waiting, whether the server has been through the project once.
func (v *server) isReady() bool { return !v.isBuilding || len(v.replies) > 0 }

// moveTo makes a side the server's state, and returns what it says of that.
func (v *server) moveTo(ctx context.Context, s *side) (*outcome, error) {
	if err := v.settle(ctx); err != nil || v.found.holdsFor(s) {
		return v.found, err
	}
	if err := v.send(s, true); err != nil {
		return nil, err
	}
	v.base = s
	v.found = nil
	err := v.settle(ctx)
	return v.found, err
}

// try returns what the server says of a side, and leaves its state as it is. That must be settled.
func (v *server) try(ctx context.Context, s *side) (*outcome, error) {
	if err := v.send(s, false); err != nil {
		return nil, err
	}
	found, err := v.receive(ctx, s)
	v.hasUnreadTrial = err != nil && errors.Is(err, ctx.Err())
	return found, err
}

// settle waits for any reply that is due.
func (v *server) settle(ctx context.Context) (err error) {
	if v.hasUnreadTrial {
		if _, err := v.receive(ctx, v.base); err != nil && !errors.Is(err, errRefused) {
			return err
		}
		v.hasUnreadTrial = false
	}
	if v.found == nil {
		v.found, err = v.receive(ctx, v.base)
		v.isBuilding = v.isBuilding && err != nil
	}
	return err
}

// send writes a side, and names the files in which it differs from the server's state.
func (v *server) send(s *side, keep bool) error {
	changed, ok := v.editsTo(s)
	if !ok {
		return fmt.Errorf("%w: it is more than an edit to some sources", errRefused)
	}
	if err := v.workDir.write(s); err != nil {
		return err
	}
	return json.NewEncoder(v.child.Stdin).Encode(struct {
		Changed []fspath.Abs `json:"changed"`
		Keep    bool         `json:"keep"`
	}{lists.Map(changed, v.workDir.layout.Path), keep})
}

// editsTo returns the sources that a side has edited. It reports false if the side differs in anything else that mypy reads.
func (v *server) editsTo(s *side) (edited []fspath.Abs, ok bool) {
	for _, change := range vfs.Diff(v.base.Files(), s.Files()) {
		switch {
		case change.Kind == vfs.Modified && python.IsSource(change.Path):
			edited = append(edited, change.Path)
		case change.IsDir || python.IsImportable(change.Path) || change.Path == s.runs[0].Settings || change.Path.Base() == ".gitignore":
			return nil, false
		}
	}
	return edited, s.setup() == v.base.setup() && v.found.linksHold()
}

func (v *server) receive(ctx context.Context, s *side) (*outcome, error) {
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case r, ok := <-v.replies:
		if !ok {
			return nil, fmt.Errorf("the server has ended: %s", text.LastLine(v.child.Record().Stderr))
		}
		if err := v.workDir.host.Mirror.Verify(); err != nil {
			return nil, err
		}
		if r.Refusal != "" {
			return nil, fmt.Errorf("%w: %s", errRefused, r.Refusal)
		}
		found := newOutcome(s)
		found.add(r, s, s.runs[0], v.workDir.layout)
		return found, nil
	}
}

// suitsServer reports whether a server can stand in for the plain run that had this outcome.
// It would never run a plugin's imports again, and an early mypy's fine-grained mode overlooks too much.
func suitsServer(s *side, plain *outcome) bool {
	var major, minor int
	_, _ = fmt.Sscanf(plain.version, "%d.%d", &major, &minor) // an odd version counts as an early one
	return len(s.runs) == 1 && !plain.stopped && !plain.runsProject && slices.Compare([]int{major, minor}, []int{1, 15}) >= 0
}
