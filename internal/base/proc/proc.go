// Package proc runs child processes that cannot outlive their parent.
//
// Each child leads its own process group, and the whole group ends when the child exits,
// when it is stopped, or when this process dies in any way.
package proc

import (
	"bytes"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"
)

const (
	// maxOutput caps each stream of a Run. Pyright's JSON for a large project can reach 100 MB.
	maxOutput = 512 << 20
	// maxKept caps each stream in a Record. It is well above what a report shows, so that the report can redact before it cuts.
	maxKept = 256 << 10
)

// Command is a program to run. No shell reads any part of it.
type Command struct {
	// Path is absolute, so that neither PATH nor Dir can choose the program.
	Path string
	Args []string
	Dir  string
	// Env is the child's whole environment. Nil means empty: nothing is inherited.
	Env []string
	// Stdin is the input of a Run. Start ignores it.
	Stdin []byte
	// Confinement, if set, restricts the child. It does not start if that cannot be done.
	Confinement *Confinement
	// Permit, if set, is asked before the child starts, and then every second. An error ends the child, and Run returns it.
	Permit func() error
}

// Record is what a report shows of a command. Its text is not redacted.
type Record struct {
	// Command is the program's base name.
	Command string
	Args    []string
	Dir     string
	// ExitCode is -1 if the program did not start or a signal ended it.
	ExitCode        int
	Duration        time.Duration
	TimedOut        bool
	StdoutTruncated bool
	StderrTruncated bool
	// Failed asks the report to show previews of Stdout and Stderr.
	Failed bool
	Stdout string
	Stderr string
}

func (c Command) record() Record {
	return Record{Command: filepath.Base(c.Path), Args: slices.Clone(c.Args), Dir: c.Dir, ExitCode: -1}
}

// Result is the outcome of a Run. Its Record holds no output, since only the caller knows which exit codes are failures.
type Result struct {
	Stdout []byte
	Stderr []byte
	Record Record
}

// Failure returns the record marked as failed, with the start of each stream.
func (r Result) Failure() Record {
	record := r.Record
	record.Failed = true
	record.Stdout, record.Stderr = head(r.Stdout), head(r.Stderr)
	record.StdoutTruncated = record.StdoutTruncated || len(r.Stdout) > maxKept
	record.StderrTruncated = record.StderrTruncated || len(r.Stderr) > maxKept
	return record
}

// Run runs a command to its end. A timeout of zero leaves only the deadline of ctx.
//
// No exit status is an error. Failing to start, a timeout (context.DeadlineExceeded) and cancellation are;
// the Result then still holds its Record and the output so far.
func Run(ctx context.Context, command Command, timeout time.Duration) (Result, error) {
	return run(ctx, command, timeout, maxOutput)
}

func run(ctx context.Context, command Command, timeout time.Duration, limit int) (Result, error) {
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	result := Result{Record: command.record()}
	interrupted := func() error {
		result.Record.TimedOut = ctx.Err() == context.DeadlineExceeded
		return fmt.Errorf("%s did not finish: %w", result.Record.Command, ctx.Err())
	}
	if ctx.Err() != nil {
		err := interrupted() // it sets TimedOut, so it must run before result is copied
		return result, err
	}

	stdout, stderr := &headBuffer{limit: limit}, &headBuffer{limit: limit}
	g, err := startGroup(command, bytes.NewReader(command.Stdin), stdout, stderr)
	if err != nil {
		return result, err
	}
	select {
	case <-g.done:
		err = g.refusal
	case <-ctx.Done():
		g.kill()
		<-g.done
		err = interrupted()
	}
	result.Stdout, result.Stderr = stdout.data, stderr.data
	result.Record.ExitCode = g.exitCode
	result.Record.Duration = g.duration
	result.Record.StdoutTruncated = stdout.truncated
	result.Record.StderrTruncated = stderr.truncated
	return result, err
}
