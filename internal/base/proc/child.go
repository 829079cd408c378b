package proc

import (
	"fmt"
	"io"
	"os"
	"sync/atomic"
	"time"
)

// Child is a long-lived process. Its owner must call Stop, even if it has exited. Its methods are safe for concurrent use.
type Child struct {
	Stdin io.WriteCloser
	// Stdout can be read to its end after the child exits, until Stop.
	Stdout io.ReadCloser

	command Command
	group   *group
	stderr  *tailBuffer
	stopped atomic.Bool // Stop found the child running
}

// Start starts a command with pipes for its input and output.
func Start(command Command) (*Child, error) {
	theirIn, stdin, err := os.Pipe()
	if err != nil {
		return nil, fmt.Errorf("cannot make an input for %s: %w", command.Path, err)
	}
	defer closeAll(theirIn)
	stdout, theirOut, err := os.Pipe()
	if err != nil {
		closeAll(stdin)
		return nil, fmt.Errorf("cannot make an output for %s: %w", command.Path, err)
	}
	defer closeAll(theirOut)

	child := &Child{Stdin: stdin, Stdout: stdout, command: command, stderr: &tailBuffer{}}
	if child.group, err = startGroup(command, theirIn, theirOut, child.stderr); err != nil {
		closeAll(stdin, stdout)
		return nil, err
	}
	return child, nil
}

// PID returns the child's process id, which is also its group's.
func (c *Child) PID() int { return c.group.pid }

// Done is closed once the child has exited and the rest of its group has been killed.
func (c *Child) Done() <-chan struct{} { return c.group.done }

// Stop kills the child's group, waits for it, and closes Stdin and Stdout. It may be called more than once.
func (c *Child) Stop() {
	if !c.exited() {
		c.stopped.Store(true)
		c.group.kill()
	}
	<-c.group.done
	closeAll(c.Stdin, c.Stdout)
}

// RSS returns the resident bytes of the whole group, since a wrapper may fork the real program. It is 0 after Done.
func (c *Child) RSS() int64 {
	if c.exited() {
		return 0
	}
	return residentBytes(c.group.pid)
}

// Record describes the child so far, with the tail of its standard error. While it runs, ExitCode is 0.
// Failed is set if it exited with an error, or if a signal ended it before Stop was called.
func (c *Child) Record() Record {
	record := c.command.record()
	if c.exited() {
		record.ExitCode = c.group.exitCode
		record.Duration = c.group.duration
		record.Failed = record.ExitCode > 0 || record.ExitCode < 0 && !c.stopped.Load()
	} else {
		record.ExitCode = 0
		record.Duration = time.Since(c.group.started)
	}
	record.Stderr, record.StderrTruncated = c.stderr.tail()
	return record
}

func (c *Child) exited() bool {
	select {
	case <-c.group.done:
		return true
	default:
		return false
	}
}
