package proc

import "errors"

// Confinement keeps a child, and all that it starts, from writing outside some directories, from the network,
// and from the sockets of other programs. It may still read whatever this process can.
type Confinement struct {
	// Writable holds real paths of directories that exist.
	Writable []string
	// Relaxed also allows what test suites need: TCP over loopback, shared memory and semaphores,
	// and changes to the modes, owners and times of the files in Writable.
	Relaxed bool
}

// ErrNoConfinement says that the system has no means to confine a process.
var ErrNoConfinement = errors.New("this system cannot confine a program")
