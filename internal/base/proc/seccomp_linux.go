package proc

import (
	"slices"

	seccomp "github.com/elastic/go-seccomp-bpf"
	"github.com/elastic/go-seccomp-bpf/arch"
	"golang.org/x/sys/unix"
)

// filterCalls closes what Landlock leaves open, for this process and all that it starts.
// Unix sockets may be allowed if Landlock keeps them from reaching other programs, such as the daemon or Docker.
// With a broker, the calls that it makes are left to it.
func filterCalls(allowUnixSockets, hasBroker bool) error {
	known, err := arch.GetInfo("")
	if err != nil {
		return err
	}
	notUnix := seccomp.Condition{Argument: 0, Operation: seccomp.NotEqual, Value: unix.AF_UNIX}
	// Each rule with conditions is a filter of its own, since the library misreads any rule that follows one.
	policies := []seccomp.Policy{
		ordinaryCalls(known, hasBroker),
		refuse("socketpair", notUnix),
		// One of a pair of datagram sockets can still send to any address.
		refuse("socketpair", seccomp.Condition{Argument: 1, Operation: seccomp.BitsSet, Value: unix.SOCK_DGRAM}),
		// Other requests can change a file's attributes, or type at the person's terminal.
		refuse("ioctl", requestIsNoneOf(unix.TCGETS, unix.TIOCGWINSZ, unix.TIOCINQ, setNonBlocking, setCloseOnExec, clearCloseOnExec)...),
	}
	if !allowUnixSockets {
		policies = append(policies, refuse("socket", seccomp.Condition{Argument: 0, Operation: seccomp.Equal, Value: unix.AF_UNIX}))
	}
	if !hasBroker {
		policies = append(policies, refuse("socket", notUnix))
	}
	for _, policy := range policies {
		if err := seccomp.LoadFilter(seccomp.Filter{NoNewPrivs: true, Flag: seccomp.FilterFlagTSync, Policy: policy}); err != nil {
			return err
		}
	}
	return nil
}

// These are FIONBIO, FIONCLEX and FIOCLEX, which package unix lacks.
const (
	setNonBlocking   = 0x5421
	clearCloseOnExec = 0x5450
	setCloseOnExec   = 0x5451
)

// refusedCalls lists the system calls that fail whatever their arguments are.
func refusedCalls() []string {
	return []string{
		// A filter sees no paths, so without a broker a file's metadata cannot be changed even in a writable directory.
		"chmod", "fchmod", "fchmodat", "fchmodat2", "chown", "fchown", "lchown", "fchownat",
		"setxattr", "lsetxattr", "fsetxattr", "setxattrat", "removexattr", "lremovexattr", "fremovexattr", "removexattrat",
		"utime", "utimes", "futimesat", "utimensat", "file_setattr",
		// These reach what other programs keep in the kernel.
		"shmat", "shmctl", "msgsnd", "msgrcv", "msgctl", "semop", "semtimedop", "semctl", "mq_unlink", "add_key", "request_key", "keyctl",
		// These make calls that a filter would not stop.
		"io_uring_setup", "ptrace",
		// These leave the process group, by which the child's owner ends it.
		"setsid", "setpgid",
	}
}

// ordinaryCalls allows the known calls that are not refused. Newer ones, and those of a 32-bit program, seem not to exist.
func ordinaryCalls(known *arch.Info, hasBroker bool) seccomp.Policy {
	allowed := seccomp.SyscallGroup{Action: seccomp.ActionAllow}
	refused := seccomp.SyscallGroup{Action: seccomp.ActionErrno}
	brokered := brokeredCalls()
	for name := range known.SyscallNames {
		isBrokered := hasBroker && brokered[name] != nil
		if slices.Contains(refusedCalls(), name) && !isBrokered {
			refused.Names = append(refused.Names, name)
		} else {
			allowed.Names = append(allowed.Names, name)
		}
	}
	// With no tracer, this action fails with ENOSYS. On that error alone, a C library falls back to an older call.
	return seccomp.Policy{DefaultAction: seccomp.ActionTrace, Syscalls: []seccomp.SyscallGroup{refused, allowed}}
}

// refuse makes a call fail if all the conditions hold.
func refuse(name string, conditions ...seccomp.Condition) seccomp.Policy {
	calls := []seccomp.NameWithConditions{{Name: name, Conditions: conditions}}
	group := seccomp.SyscallGroup{Action: seccomp.ActionErrno, NamesWithCondtions: calls}
	return seccomp.Policy{DefaultAction: seccomp.ActionAllow, Syscalls: []seccomp.SyscallGroup{group}}
}

func requestIsNoneOf(requests ...uint64) (conditions []seccomp.Condition) {
	for _, request := range requests {
		conditions = append(conditions, seccomp.Condition{Argument: 1, Operation: seccomp.NotEqual, Value: request})
	}
	return conditions
}
