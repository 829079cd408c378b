// Package daemon shares one session manager between the front ends of a user, over a unix socket.
//
// Two locks keep it single. The daemon holds one for as long as it lives, and only that holder binds the socket.
// A front end holds the other while it starts, replaces or stops a daemon, so that nobody starts one in between.
package daemon

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/rundir"
)

const (
	socketName    = "daemon.sock"
	lifeLockName  = "daemon.lock"
	startLockName = "start.lock"
	logName       = "daemon.log"

	// maxSocketPath is what macOS allows. Linux allows four bytes more.
	maxSocketPath = 103
	// retryInterval paces the short waits for a lock or a starting daemon.
	retryInterval = 5 * time.Millisecond
)

// ErrNotRunning says that no daemon listens in the runtime directory.
var ErrNotRunning = errors.New("no daemon is running")

// A place is the real path of a runtime directory that only its user can enter.
type place string

func makePlace(runtimeDir string) (place, error) {
	dir, err := rundir.Ensure(fspath.Abs(runtimeDir))
	return place(dir), err
}

// findPlace is makePlace for those who would only look.
func findPlace(runtimeDir string) (place, error) {
	if _, err := os.Lstat(runtimeDir); errors.Is(err, fs.ErrNotExist) {
		return "", ErrNotRunning
	}
	return makePlace(runtimeDir)
}

func (p place) path(name string) string { return filepath.Join(string(p), name) }

// hasSocket reports whether a daemon runs or has crashed: one that ends in good order removes its socket.
func (p place) hasSocket() bool {
	_, err := os.Lstat(p.path(socketName))
	return err == nil
}

// withAddress lends use a name for the socket that fits the system's limit, through a passing symlink if need be.
func (p place) withAddress(use func(*net.UnixAddr) error) error {
	name := p.path(socketName)
	if len(name) > maxSocketPath {
		short, err := os.MkdirTemp("/tmp", "shadowlens-link-")
		if err != nil {
			return fmt.Errorf("%s is too long for a socket, and no shorter name can be made: %w", name, err)
		}
		defer os.RemoveAll(short)
		if err := os.Symlink(string(p), filepath.Join(short, "run")); err != nil {
			return err
		}
		name = filepath.Join(short, "run", socketName)
	}
	return use(&net.UnixAddr{Name: name, Net: "unix"})
}

func (p place) dial() (socket net.Conn, err error) {
	if !p.hasSocket() {
		return nil, ErrNotRunning
	}
	err = p.withAddress(func(address *net.UnixAddr) error {
		socket, err = net.DialUnix("unix", nil, address)
		return err
	})
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, syscall.ENOTSOCK) {
		return nil, ErrNotRunning
	}
	return socket, err
}

func (p place) answers() bool {
	socket, err := p.dial()
	if err == nil {
		_ = socket.Close()
	}
	return err == nil
}

// listen replaces whatever a dead daemon left. The caller holds the life lock.
func (p place) listen() (listener *net.UnixListener, err error) {
	if err := p.removeSocket(); err != nil {
		return nil, err
	}
	err = p.withAddress(func(address *net.UnixAddr) error {
		if listener, err = net.ListenUnix("unix", address); err == nil {
			listener.SetUnlinkOnClose(false) // by then the name may be a successor's
		}
		return err
	})
	return listener, err
}

func (p place) removeSocket() error {
	if err := os.Remove(p.path(socketName)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// lock waits for one of the two locks until ctx ends.
func (p place) lock(ctx context.Context, name string) (*flock.Flock, error) {
	lock := flock.New(p.path(name))
	if _, err := lock.TryLockContext(ctx, retryInterval); err != nil {
		if ctx.Err() != nil {
			return nil, fmt.Errorf("another process still holds %s", lock.Path())
		}
		return nil, fmt.Errorf("lock %s: %w", lock.Path(), err)
	}
	return lock, nil
}

// pause sleeps, unless ctx ends first.
func pause(ctx context.Context, length time.Duration) error {
	select {
	case <-time.After(length):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
