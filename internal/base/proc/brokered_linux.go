package proc

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"net/netip"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// A handler returns what a held call is to return.
type handler func(*broker, *heldCall) (int, error)

// brokeredCalls gives the handler of each call that a broker makes.
func brokeredCalls() map[string]handler {
	return map[string]handler{
		"socket":    (*broker).socket,
		"connect":   (*broker).connect,
		"chmod":     onFile(byPath(0), changeMode),
		"fchmod":    onFile(byDescriptor, changeMode),
		"fchmodat":  onFile(inDirectory(noFlags), changeMode),
		"fchmodat2": onFile(inDirectory(3), changeMode),
		"chown":     onFile(byPath(0), changeOwner),
		"lchown":    onFile(byPath(unix.AT_SYMLINK_NOFOLLOW), changeOwner),
		"fchown":    onFile(byDescriptor, changeOwner),
		"fchownat":  onFile(inDirectory(4), changeOwner),
		"utimensat": onFile(inDirectory(3), changeTimes),
	}
}

// socket makes a TCP socket that is tied to the loopback device, or a UDP socket that cannot send.
// A datagram can name a device of its own, so the tie would not hold it. Yet clients for logs and metrics make one as they are imported.
func (b *broker) socket(call *heldCall) (int, error) {
	family := int(int32(call.args[0]))
	kind := int(int32(call.args[1]))
	protocol := int(int32(call.args[2]))
	if call.args[0] == unix.AF_UNIX { // The filter, which may refuse these, compares all 64 bits too.
		return 0, errContinue
	}
	plainKind := kind &^ (unix.SOCK_CLOEXEC | unix.SOCK_NONBLOCK)
	isTCP := plainKind == unix.SOCK_STREAM && (protocol == 0 || protocol == unix.IPPROTO_TCP)
	isUDP := plainKind == unix.SOCK_DGRAM && (protocol == 0 || protocol == unix.IPPROTO_UDP)
	if family != unix.AF_INET && family != unix.AF_INET6 || !isTCP && !isUDP {
		return 0, unix.EPERM
	}
	socket, err := unix.Socket(family, kind|unix.SOCK_CLOEXEC, protocol)
	if err != nil {
		return 0, err
	}
	defer unix.Close(socket)
	if err := unix.BindToDevice(socket, "lo"); err != nil {
		return 0, err
	}
	if isUDP {
		_ = unix.Shutdown(socket, unix.SHUT_WR) // it complains that the socket has no peer, and takes effect
	}
	return b.addDescriptor(call, socket, uint32(kind&unix.SOCK_CLOEXEC))
}

// connect fails at once for another machine, as if this one were offline. That only saves a long wait: the socket's tie is the barrier.
func (*broker) connect(call *heldCall) (int, error) {
	var address netip.Addr
	switch raw := call.read(call.args[1], unix.SizeofSockaddrInet6); {
	case len(raw) >= unix.SizeofSockaddrInet4 && binary.NativeEndian.Uint16(raw) == unix.AF_INET:
		address = netip.AddrFrom4([4]byte(raw[4:]))
	case len(raw) == unix.SizeofSockaddrInet6 && binary.NativeEndian.Uint16(raw) == unix.AF_INET6:
		address = netip.AddrFrom16([16]byte(raw[8:])).Unmap()
	}
	if address.IsValid() && !address.IsLoopback() && !address.IsUnspecified() {
		return 0, unix.ENETUNREACH
	}
	return 0, errContinue
}

// A fileName is how a call names a file.
type fileName struct {
	// directory is a descriptor of the caller's, and path an address in its memory. Without a path, the descriptor is the file.
	directory int32
	path      uint64
	flags     uint64
}

// A naming splits a call's arguments into a file's name and the rest.
type naming func(args []uint64) (fileName, []uint64)

func byPath(flags uint64) naming {
	return func(args []uint64) (fileName, []uint64) {
		return fileName{directory: unix.AT_FDCWD, path: args[0], flags: flags}, args[1:]
	}
}

func byDescriptor(args []uint64) (fileName, []uint64) {
	return fileName{directory: int32(args[0])}, args[1:]
}

const noFlags = -1

// inDirectory is given the index of the argument that holds the flags.
func inDirectory(flagsAt int) naming {
	return func(args []uint64) (fileName, []uint64) {
		name := fileName{directory: int32(args[0]), path: args[1]}
		if flagsAt != noFlags {
			name.flags = args[flagsAt]
		}
		return name, args[2:]
	}
}

// onFile returns a handler that changes a file if it lies in a writable directory.
// The file is opened first, and then judged and changed through that descriptor.
func onFile(split naming, change func(call *heldCall, file string, args []uint64) error) handler {
	return func(b *broker, call *heldCall) (int, error) {
		name, rest := split(call.args[:])
		descriptor, err := call.open(name)
		if err != nil {
			return 0, err
		}
		defer unix.Close(descriptor)
		opened := fmt.Sprint("/proc/self/fd/", descriptor)
		realPath, err := os.Readlink(opened)
		holdsIt := func(dir string) bool { return strings.HasPrefix(realPath+"/", dir+"/") }
		if err != nil || !slices.ContainsFunc(b.writable, holdsIt) {
			return 0, unix.EPERM
		}
		return 0, change(call, opened, rest)
	}
}

// open returns a descriptor that only stands for the file which the caller means.
func (c *heldCall) open(name fileName) (int, error) {
	start := c.procPath("cwd")
	if name.directory != unix.AT_FDCWD {
		start = c.procPath(fmt.Sprint("fd/", name.directory))
	}
	raw, _, isWhole := bytes.Cut(c.read(name.path, unix.PathMax), []byte{0})
	path := string(raw)
	flags := unix.O_PATH | unix.O_CLOEXEC
	switch {
	case name.path == 0, isWhole && path == "" && name.flags&unix.AT_EMPTY_PATH != 0:
		return unix.Open(start, flags, 0)
	case !isWhole:
		return 0, unix.EFAULT
	case path == "":
		return 0, unix.ENOENT
	case name.flags&unix.AT_SYMLINK_NOFOLLOW != 0:
		flags |= unix.O_NOFOLLOW
	}
	if entry, isOwn := strings.CutPrefix(path, "/proc/self/"); isOwn { // The C library names an open file so.
		path = c.procPath(entry)
	} else if !strings.HasPrefix(path, "/") {
		path = start + "/" + path
	}
	return unix.Open(path, flags, 0)
}

func changeMode(_ *heldCall, file string, args []uint64) error {
	return unix.Chmod(file, uint32(args[0]))
}

func changeOwner(_ *heldCall, file string, args []uint64) error {
	return unix.Chown(file, int(int32(args[0])), int(int32(args[1])))
}

func changeTimes(call *heldCall, file string, args []uint64) error {
	times := []unix.Timespec{{Nsec: unix.UTIME_NOW}, {Nsec: unix.UTIME_NOW}}
	if args[0] != 0 {
		if _, err := binary.Decode(call.read(args[0], binary.Size(times)), binary.NativeEndian, times); err != nil {
			return unix.EFAULT
		}
	}
	return unix.UtimesNanoAt(unix.AT_FDCWD, file, times, 0)
}
