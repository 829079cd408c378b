package proc

import (
	"cmp"
	"context"
	"io"
	"os"
)

// Stream runs a command without input, and writes both of its outputs to sink, which must be a pointer, as they come.
// The exit code is -1 if a signal ended the command.
// The error is that of a failed start, or that of ctx or the Permit if it ended the command.
func Stream(ctx context.Context, command Command, sink io.Writer) (exitCode int, err error) {
	if err := ctx.Err(); err != nil {
		return -1, err
	}
	devNull, err := os.Open(os.DevNull)
	if err != nil {
		return -1, err
	}
	defer devNull.Close()
	g, err := startGroup(command, devNull, sink, sink)
	if err != nil {
		return -1, err
	}
	defer context.AfterFunc(ctx, g.kill)()
	<-g.done
	if g.exitCode < 0 {
		return -1, cmp.Or(g.refusal, ctx.Err())
	}
	return g.exitCode, nil
}
