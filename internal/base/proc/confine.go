package proc

import "errors"

// Confinement keeps a child, and all that it starts, from writing outside some directories and from opening any socket.
// It may still read whatever this process can.
type Confinement struct {
	// Writable holds real paths of directories that exist.
	Writable []string
}

// ErrNoConfinement says that the system has no means to confine a process.
var ErrNoConfinement = errors.New("this system cannot confine a program")
