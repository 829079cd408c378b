package proc

import (
	"fmt"
	"os"
	"slices"
)

const sandboxExec = "/usr/bin/sandbox-exec"

// CanConfine returns an error that wraps ErrNoConfinement if a confined command could not start.
func CanConfine() error {
	if _, err := os.Stat(sandboxExec); err != nil {
		return fmt.Errorf("%w: %w", ErrNoConfinement, err)
	}
	return nil
}

// wrap returns the program and the arguments that run argv confined. Paths are parameters, so none is read as part of the profile.
func (c *Confinement) wrap(argv []string) (path string, args []string) {
	profile := `(version 1) (allow default) (deny network*) (deny file-write*) (allow file-write-data (literal "/dev/null"))`
	if c.Relaxed {
		profile += ` (allow network-outbound (remote tcp "localhost:*")) (allow network-bind network-inbound (local tcp "localhost:*"))`
	}
	args = []string{sandboxExec}
	for i, dir := range c.Writable {
		profile += fmt.Sprintf(` (allow file-write* (subpath (param "DIR%d")))`, i)
		args = append(args, "-D", fmt.Sprintf("DIR%d=%s", i, dir))
	}
	return sandboxExec, slices.Concat(args, []string{"-p", profile}, argv)
}

// startBroker does nothing, since the system judges paths and addresses itself.
func (*Confinement) startBroker() (stop func(), err error) { return func() {}, nil }

// BecomeConfined does nothing, since the system has a helper of its own.
func BecomeConfined() {}
