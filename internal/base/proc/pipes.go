package proc

import (
	"io"
	"os"
	"os/exec"
	"sync"
	"time"
)

// drainTimeout bounds the wait for a dead group's output. Only a descendant that left the group and kept a pipe makes it run out.
const drainTimeout = 5 * time.Second

// streamCopier copies a child's streams. os/exec would do so too, but its Wait then returns only when every
// descendant has let go of the pipes, and it is after Wait that we kill the descendants.
type streamCopier struct {
	// ours holds this process's end of each pipe.
	ours    []*os.File
	copiers sync.WaitGroup
}

// start puts a pipe in place of each of cmd's streams that is not a file, and starts cmd.
func (p *streamCopier) start(cmd *exec.Cmd) error {
	if source := cmd.Stdin; !isFile(source) {
		theirs, ours, err := os.Pipe()
		if err != nil {
			return err
		}
		defer closeAll(theirs)
		cmd.Stdin = theirs
		p.copy(ours, source, ours)
	}
	merged := cmd.Stdout == cmd.Stderr
	for _, stream := range []*io.Writer{&cmd.Stdout, &cmd.Stderr} {
		if sink := *stream; !isFile(sink) {
			ours, theirs, err := os.Pipe()
			if err != nil {
				return err
			}
			defer closeAll(theirs)
			*stream = theirs
			if merged {
				cmd.Stderr = theirs // one pipe keeps the two in the order in which they were written
			}
			p.copy(sink, ours, ours)
		}
	}
	return cmd.Start()
}

func (p *streamCopier) copy(sink io.Writer, source io.Reader, ours *os.File) {
	p.ours = append(p.ours, ours)
	p.copiers.Go(func() {
		defer closeAll(ours)
		_, _ = io.Copy(sink, source) // a child need not read its input, and drain ends a copy by a deadline
	})
}

// drain waits for the copies to end.
func (p *streamCopier) drain() {
	for _, pipe := range p.ours {
		_ = pipe.SetDeadline(time.Now().Add(drainTimeout)) // fails only if the copy has ended
	}
	p.copiers.Wait()
}

func isFile(stream any) bool {
	_, ok := stream.(*os.File)
	return ok
}

// closeAll closes pipes, which hold nothing that a failed close could lose.
func closeAll(pipes ...io.Closer) {
	for _, pipe := range pipes {
		_ = pipe.Close()
	}
}
