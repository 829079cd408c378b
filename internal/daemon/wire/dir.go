package wire

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/base/rundir"
	"shadowlens/internal/base/text"
)

// Two locks keep the daemon single.
const (
	// LifeLock is held by the daemon for as long as it lives. Only its holder binds the socket.
	LifeLock = "daemon.lock"
	// StartLock is held by a client while it starts, replaces or stops a daemon, so that nobody starts one in between.
	StartLock = "start.lock"
)

const (
	// CloseTimeout is how long a daemon that is ending waits for its work to end.
	CloseTimeout = 5 * time.Second
	// KillTimeout is how long one that is told to stop may stay, before it is killed.
	KillTimeout = CloseTimeout + 2*time.Second
	// StopTimeout is how long a daemon may take to end.
	StopTimeout = 15 * time.Second
	// StartTimeout is how long one may take to start. It covers the wait for the last one to end.
	StartTimeout = StopTimeout + 5*time.Second
	// RetryInterval paces the short waits for a lock or a starting daemon.
	RetryInterval = 5 * time.Millisecond

	socketName = "daemon.sock"
	// maxSocketPath is what macOS allows. Linux allows four bytes more.
	maxSocketPath = 103
)

// ErrNotRunning says that no daemon listens in the runtime directory.
var ErrNotRunning = errors.New("no daemon is running")

// ErrHeld says that the wait for a lock was in vain.
var ErrHeld = errors.New("another process still holds")

// Dir is a runtime directory, where a daemon and its clients meet.
type Dir struct{ Path fspath.Abs }

// OpenDir makes the directory if need be, and sees that only its user can enter it.
func OpenDir(runtimeDir fspath.Abs) (Dir, error) {
	path, err := rundir.Ensure(runtimeDir)
	return Dir{path}, err
}

// LogPath returns the path of the daemon's log.
func LogPath(runtimeDir fspath.Abs) fspath.Abs { return runtimeDir.Child("daemon.log") }

// Socket returns the path of the daemon's socket.
func (d Dir) Socket() fspath.Abs { return d.Path.Child(socketName) }

// OwnerFile returns the path of the file that the daemon owns, so that its process can be found when it does not answer.
func (d Dir) OwnerFile() fspath.Abs { return d.Path.Child("daemon.owner") }

// HasSocket reports whether a daemon runs or has crashed. One that ends in good order removes its socket.
func (d Dir) HasSocket() bool { return osutil.Exists(d.Socket()) }

// RemoveSocket removes the socket, if there is one. The caller holds LifeLock.
func (d Dir) RemoveSocket() error {
	if err := os.Remove(d.Socket().OS()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Listen makes the socket, in place of whatever a dead daemon left. The caller holds LifeLock.
func (d Dir) Listen() (net.Listener, error) {
	if err := d.RemoveSocket(); err != nil {
		return nil, err
	}
	address, release, err := d.address()
	if err != nil {
		return nil, err
	}
	defer release()
	listener, err := net.ListenUnix("unix", address)
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false) // by then the name may be the next daemon's
	return listener, nil
}

// Dial connects to the socket. If no daemon listens, the error is ErrNotRunning.
func (d Dir) Dial() (net.Conn, error) {
	if !d.HasSocket() {
		return nil, ErrNotRunning
	}
	address, release, err := d.address()
	if err != nil {
		return nil, err
	}
	defer release()
	socket, err := net.DialUnix("unix", nil, address)
	if osutil.IsNotListening(err) {
		return nil, ErrNotRunning
	}
	return socket, err
}

// IsListening reports whether a daemon accepts connections.
func (d Dir) IsListening() bool {
	socket, err := d.Dial()
	if err == nil {
		_ = socket.Close()
	}
	return err == nil
}

// address returns a name for the socket that fits the system's limit. A long path gets a symlink, which release removes.
func (d Dir) address() (address *net.UnixAddr, release func(), err error) {
	name := d.Socket().OS()
	if len(name) <= maxSocketPath {
		return &net.UnixAddr{Name: name, Net: "unix"}, func() {}, nil
	}
	short, err := os.MkdirTemp("/tmp", "shadowlens-link-")
	if err != nil {
		return nil, nil, fmt.Errorf("%s is too long for a socket, and no shorter name can be made: %w", name, err)
	}
	release = func() { _ = os.RemoveAll(short) }
	if err := os.Symlink(d.Path.OS(), filepath.Join(short, "run")); err != nil {
		release()
		return nil, nil, err
	}
	return &net.UnixAddr{Name: filepath.Join(short, "run", socketName), Net: "unix"}, release, nil
}

// Lock waits for LifeLock or StartLock until ctx ends.
func (d Dir) Lock(ctx context.Context, name string) (*flock.Flock, error) {
	lock := flock.New(d.Path.Child(name).OS())
	if _, err := lock.TryLockContext(ctx, RetryInterval); err != nil {
		if ctx.Err() != nil {
			return nil, fmt.Errorf("%w %s", ErrHeld, lock.Path())
		}
		return nil, fmt.Errorf("lock %s: %w", lock.Path(), err)
	}
	return lock, nil
}

// LastError returns the last line that a daemon which failed to start has written, without the program's name.
func LastError(output []byte) string {
	return strings.TrimPrefix(text.LastLine(string(output)), "shadowlens: ")
}
