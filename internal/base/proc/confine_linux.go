package proc

import (
	"fmt"
	"os"
	"slices"
	"syscall"

	seccomp "github.com/elastic/go-seccomp-bpf"
	"github.com/elastic/go-seccomp-bpf/arch"
	"github.com/landlock-lsm/go-landlock/landlock"
	landlockcall "github.com/landlock-lsm/go-landlock/landlock/syscall"
)

// confineFlag makes this program the helper that confines itself and then becomes the child.
// Landlock restricts the calling process, so the daemon cannot apply it between a fork and an exec.
const confineFlag = "-become-confined"

// CanConfine returns an error that wraps ErrNoConfinement if a confined command could not start.
func CanConfine() error {
	// Before its third version, Landlock let a process truncate any file.
	if version, err := landlockcall.LandlockGetABIVersion(); err != nil || version < 3 {
		return fmt.Errorf("%w: that takes Linux 6.2 or later, with Landlock turned on", ErrNoConfinement)
	}
	if !seccomp.Supported() {
		return fmt.Errorf("%w: the kernel has no seccomp", ErrNoConfinement)
	}
	return nil
}

// wrap returns the program and the arguments that run argv confined.
func (c *Confinement) wrap(argv []string) (path string, args []string) {
	return "/proc/self/exe", slices.Concat([]string{"shadowlens", confineFlag}, c.Writable, []string{"--"}, argv)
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
	err := landlock.V3.RestrictPaths(landlock.RODirs("/"), landlock.RWDirs(args[:end]...).WithRefer(), landlock.RWFiles(os.DevNull))
	if err != nil {
		return err
	}
	if err := landlock.V6.BestEffort().RestrictScoped(); err != nil { // no signals to other processes, where the kernel can
		return err
	}
	if err := refuseCalls(); err != nil {
		return err
	}
	return syscall.Exec(args[end+1], args[end+1:], os.Environ())
}

// refuseCalls closes what Landlock leaves open on some kernels or on all.
func refuseCalls() error {
	calls := []string{
		// The network, and local services such as the daemon or Docker.
		"socket", "io_uring_setup",
		// A file's metadata.
		"chmod", "fchmod", "fchmodat", "fchmodat2", "chown", "fchown", "lchown", "fchownat",
		"setxattr", "lsetxattr", "fsetxattr", "setxattrat", "removexattr", "lremovexattr", "fremovexattr", "removexattrat",
		"utime", "utimes", "futimesat", "utimensat",
		// Leaving the process group, by which the child's owner ends it.
		"setsid", "setpgid",
	}
	known, err := arch.GetInfo("")
	if err != nil {
		return err
	}
	calls = slices.DeleteFunc(calls, func(name string) bool {
		_, exists := known.SyscallNames[name]
		return !exists
	})
	return seccomp.LoadFilter(seccomp.Filter{NoNewPrivs: true, Flag: seccomp.FilterFlagTSync, Policy: seccomp.Policy{
		DefaultAction: seccomp.ActionAllow,
		Syscalls:      []seccomp.SyscallGroup{{Action: seccomp.ActionErrno, Names: calls}},
	}})
}
