package proc

import (
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"syscall"
	"time"
)

// A group is a child and all that it starts. One goroutine owns it, from the fork until done is closed.
type group struct {
	pid     int
	started time.Time

	mu sync.Mutex // guards ended
	// ended says that the group has been killed. Its id may since have gone to another.
	ended bool

	// done is closed when the child is reaped and its output is drained. The fields below it are set by then.
	done     chan struct{}
	exitCode int
	duration time.Duration
	// refusal is the error of the command's Permit, if that has ended the child.
	refusal error
}

// permitInterval is how often a command's Permit is asked.
const permitInterval = time.Second

// startGroup starts the command on the given streams. It hands a file to the child, and copies any other stream.
func startGroup(command Command, stdin io.Reader, stdout, stderr io.Writer) (*group, error) {
	if !filepath.IsAbs(command.Path) {
		return nil, fmt.Errorf("cannot start %q: its path is not absolute", command.Path)
	}
	if command.Permit != nil {
		if err := command.Permit(); err != nil {
			return nil, err
		}
	}
	cmd := &exec.Cmd{
		Path:        command.Path,
		Args:        append([]string{command.Path}, command.Args...),
		Dir:         command.Dir,
		Env:         append([]string{}, command.Env...), // os/exec takes nil to mean our own environment
		Stdin:       stdin,
		Stdout:      stdout,
		Stderr:      stderr,
		SysProcAttr: leaderAttributes(),
	}
	if command.Confinement != nil {
		cmd.Path, cmd.Args = command.Confinement.wrap(cmd.Args)
	}
	g := &group{started: time.Now(), done: make(chan struct{})}
	started := make(chan error)
	go g.supervise(cmd, command, started)
	if err := <-started; err != nil {
		<-g.done
		return nil, fmt.Errorf("cannot start %s: %w", filepath.Base(command.Path), err)
	}
	return g, nil
}

func (g *group) supervise(cmd *exec.Cmd, command Command, started chan<- error) {
	defer close(g.done)
	// Linux sends the parent-death signal when the forking thread ends, and Go ends a thread that a goroutine
	// exits on while locked. Holding this thread for the child's life keeps it from any such goroutine.
	runtime.LockOSThread()
	if c := command.Confinement; c != nil && c.Relaxed {
		stop, err := c.startBroker() // The thread stays locked, so it ends with this goroutine.
		if err != nil {
			started <- err
			return
		}
		defer stop()
	} else {
		defer runtime.UnlockOSThread()
	}

	var pipes streamCopier
	defer pipes.drain()
	if err := pipes.start(cmd); err != nil {
		started <- err
		return
	}
	g.pid = cmd.Process.Pid
	release := guard(g.pid)
	started <- nil

	if command.Permit != nil {
		exited := make(chan struct{})
		var watcher sync.WaitGroup
		watcher.Go(func() { g.killIfRefused(command.Permit, exited) })
		defer watcher.Wait()
		defer close(exited)
	}
	_ = cmd.Wait() // with only files for streams, its error says no more than ProcessState
	g.exitCode = cmd.ProcessState.ExitCode()
	g.duration = time.Since(g.started)
	g.kill()
	release()
}

func (g *group) killIfRefused(permit func() error, exited <-chan struct{}) {
	for g.refusal == nil {
		select {
		case <-exited:
			return
		case <-time.After(permitInterval):
			g.refusal = permit()
		}
	}
	g.kill()
}

func (g *group) kill() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !g.ended {
		g.ended = true
		_ = syscall.Kill(-g.pid, syscall.SIGKILL) // fails only if the group is gone
	}
}

// guard adds a member to the group that kills it when this process dies, which it sees as the end of its input.
// The parent-death signal is not enough: it misses what a wrapper forks, and macOS lacks it. Until release reaps
// the member, it also keeps the group's id from being reused. Where there is no /bin/sh the group goes unguarded.
func guard(pgid int) (release func()) {
	cmd := exec.Command("/bin/sh", "-c", "trap '' HUP INT TERM; read -r line; kill -s KILL 0")
	cmd.Dir = "/"
	cmd.Env = []string{}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: pgid}
	input, err := cmd.StdinPipe()
	if err != nil || cmd.Start() != nil {
		return func() {}
	}
	return func() {
		_ = input.Close()
		_ = cmd.Wait() // it always dies of SIGKILL
	}
}
