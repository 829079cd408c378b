package proc

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"syscall"

	seccomp "github.com/elastic/go-seccomp-bpf"
	"github.com/landlock-lsm/go-landlock/landlock"
	landlockcall "github.com/landlock-lsm/go-landlock/landlock/syscall"
)

// confineFlag makes this program the helper that confines itself and then becomes the child.
// Landlock restricts the calling process, so the daemon cannot apply it between a fork and an exec.
const confineFlag = "-become-confined"

// relaxedFlag follows confineFlag for a relaxed confinement.
const relaxedFlag = "-relaxed"

// sharedMemory is where the C library keeps semaphores. Some containers lack it.
const sharedMemory = "/dev/shm"

// The versions of Landlock that first guard something.
const (
	guardsTruncation  = 3
	guardsUnixSockets = 9
)

// landlockVersion is 0 for a kernel without Landlock.
func landlockVersion() int {
	version, err := landlockcall.LandlockGetABIVersion()
	if err != nil {
		return 0
	}
	return version
}

// CanConfine returns an error that wraps ErrNoConfinement if a confined command could not start.
func CanConfine() error {
	if landlockVersion() < guardsTruncation {
		return fmt.Errorf("%w: that takes Linux 6.2 or later, with Landlock turned on", ErrNoConfinement)
	}
	if !seccomp.Supported() {
		return fmt.Errorf("%w: the kernel has no seccomp", ErrNoConfinement)
	}
	return nil
}

// wrap returns the program and the arguments that run argv confined.
func (c *Confinement) wrap(argv []string) (path string, args []string) {
	args = []string{"shadowlens", confineFlag}
	if c.Relaxed {
		args = append(args, relaxedFlag)
	}
	return "/proc/self/exe", slices.Concat(args, c.Writable, []string{"--"}, argv)
}

// BecomeConfined never returns in a process that was started as the helper of a confined command, and otherwise does nothing.
// A program that starts such commands must call it first of all, and so must its tests.
func BecomeConfined() {
	if len(os.Args) < 2 || os.Args[1] != confineFlag {
		return
	}
	fmt.Fprintln(os.Stderr, "shadowlens could not start a confined program:", execConfined(os.Args[2:]))
	os.Exit(126)
}

func execConfined(args []string) error {
	end := slices.Index(args, "--")
	if end < 0 || end == len(args)-1 {
		return fmt.Errorf("%q names no program", args)
	}
	writable, argv := args[:end], args[end+1:]
	// Without this check, the best effort below could be none at all.
	if err := CanConfine(); err != nil {
		return err
	}
	rules := []landlock.Rule{landlock.RODirs("/"), landlock.RWFiles(os.DevNull)}
	isRelaxed := args[0] == relaxedFlag
	if isRelaxed {
		writable = writable[1:]
		rules = append(rules, landlock.RWDirs(sharedMemory).IgnoreIfMissing())
	}
	rules = append(rules, landlock.RWDirs(writable...).WithRefer())

	runtime.LockOSThread() // the kernel keeps restrictions for each thread
	config := landlock.V9.BestEffort()
	if isRelaxed {
		config.HandledAccessNet = 0 // Landlock knows ports and no addresses, so the broker guards TCP.
	}
	if err := config.Restrict(rules...); err != nil {
		return err
	}
	if err := filterCalls(landlockVersion() >= guardsUnixSockets, isRelaxed); err != nil {
		return err
	}
	return fmt.Errorf("%s: %w", argv[0], syscall.Exec(argv[0], argv, os.Environ()))
}
