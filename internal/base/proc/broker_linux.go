package proc

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"
	"unsafe"

	seccomp "github.com/elastic/go-seccomp-bpf"
	"github.com/elastic/go-seccomp-bpf/arch"
	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// A broker makes the system calls of a relaxed confinement that neither Landlock nor a filter can judge.
// The kernel holds the child's call, and the broker does the work itself, so the child cannot change a path after it was judged.
type broker struct {
	writable []string
	listener int
	// names gives the name of a system call by its number.
	names map[int]string
}

// heldCall is the kernel's struct seccomp_notif.
type heldCall struct {
	id     uint64
	thread uint32
	_      uint32
	number int32
	_      uint32
	_      uint64
	args   [6]uint64
}

// callResponse is the kernel's struct seccomp_notif_resp.
type callResponse struct {
	id    uint64
	value int64
	errno int32
	flags uint32
}

// addedDescriptor is the kernel's struct seccomp_notif_addfd.
type addedDescriptor struct {
	id     uint64
	_      uint32
	source uint32
	_      uint32
	flags  uint32
}

// errContinue, from a call's handler, has the kernel make the call as the child asked.
var errContinue = errors.New("the call needs no broker")

// startBroker serves every process that the calling thread starts from now on.
// The thread keeps a filter, so its goroutine must have locked it, and must never unlock it.
func (c *Confinement) startBroker() (stop func(), err error) {
	known, err := arch.GetInfo("")
	if err != nil {
		return nil, err
	}
	listener, err := holdCalls(known)
	if err != nil {
		return nil, fmt.Errorf("%w: seccomp hands over no calls: %w", ErrNoConfinement, err)
	}
	stopped, stopper, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, unix.Close(listener))
	}
	b := &broker{writable: c.Writable, listener: listener, names: known.SyscallNumbers}
	var server sync.WaitGroup
	server.Go(func() { b.serve(stopped) })
	return func() {
		closeAll(stopper)
		server.Wait()
		closeAll(stopped)
	}, nil
}

// holdCalls has the kernel hand the calling thread's brokered calls to the descriptor that it returns.
func holdCalls(known *arch.Info) (listener int, err error) {
	held := seccomp.SyscallGroup{Action: seccomp.ActionUserNotify}
	held.Names = slices.DeleteFunc(slices.Collect(maps.Keys(brokeredCalls())), func(name string) bool {
		_, exists := known.SyscallNames[name]
		return !exists
	})
	policy := seccomp.Policy{DefaultAction: seccomp.ActionAllow, Syscalls: []seccomp.SyscallGroup{held}}
	instructions, err := policy.Assemble()
	if err != nil {
		return 0, err
	}
	raw, err := bpf.Assemble(instructions)
	if err != nil {
		return 0, err
	}
	if err := seccomp.SetNoNewPrivs(); err != nil {
		return 0, err
	}
	// The library's own loader does not return the descriptor.
	program := unix.SockFprog{Len: uint16(len(raw)), Filter: (*unix.SockFilter)(unsafe.Pointer(&raw[0]))}
	const flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
	descriptor, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return 0, errno
	}
	return int(descriptor), nil
}

// serve answers calls until the other end of stopped is closed. Any later call fails.
func (b *broker) serve(stopped *os.File) {
	defer unix.Close(b.listener)
	handlers := brokeredCalls()
	waited := []unix.PollFd{{Fd: int32(b.listener), Events: unix.POLLIN}, {Fd: int32(stopped.Fd()), Events: unix.POLLIN}}
	for {
		_, err := unix.Poll(waited, -1)
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if err != nil || waited[1].Revents != 0 {
			return
		}
		var call heldCall
		if _, err := b.control(unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&call)); err == nil { // otherwise its process has died
			value, err := handlers[b.names[int(call.number)]](b, &call)
			b.respond(&call, value, err)
		}
	}
}

func (b *broker) respond(call *heldCall, value int, err error) {
	response := callResponse{id: call.id, value: int64(value)}
	if errors.Is(err, errContinue) {
		response.flags = unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE
	} else if err != nil {
		errno := unix.EPERM
		errors.As(err, &errno)
		response.errno = -int32(errno)
	}
	_, _ = b.control(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&response)) // fails only if the process has died
}

// addDescriptor gives the caller a copy of one of our descriptors, and returns its number there.
func (b *broker) addDescriptor(call *heldCall, descriptor int, flags uint32) (int, error) {
	added := addedDescriptor{id: call.id, source: uint32(descriptor), flags: flags}
	return b.control(unix.SECCOMP_IOCTL_NOTIF_ADDFD, unsafe.Pointer(&added))
}

func (b *broker) control(request uintptr, argument unsafe.Pointer) (int, error) {
	for {
		result, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(b.listener), request, uintptr(argument))
		if errno == 0 {
			return int(result), nil
		}
		if errno != unix.EINTR {
			return 0, errno
		}
	}
}

// procPath returns the path of one of the caller's entries in /proc.
func (c *heldCall) procPath(entry string) string { return fmt.Sprintf("/proc/%d/%s", c.thread, entry) }

// read returns up to size bytes of the caller's memory. It returns none where they cannot be read.
func (c *heldCall) read(address uint64, size int) []byte {
	memory, err := os.Open(c.procPath("mem"))
	if err != nil {
		return nil
	}
	defer memory.Close()
	content := make([]byte, size)
	n, _ := memory.ReadAt(content, int64(address)) // the mapping may end sooner
	return content[:n]
}
